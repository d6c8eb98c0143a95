"""Which findings one analysis has and another lacks."""

import hashlib
from collections.abc import Iterator
from pathlib import PurePosixPath

import polars as pl

from crosscohort.appraise.findings import findings, sized
from crosscohort.config.model import Significance
from crosscohort.errors import InputError
from crosscohort.meta.summaries import Summaries
from crosscohort.reproduce.finished import Finished
from crosscohort.reproduce.lock import LOCK
from crosscohort.reproduce.tables import read_cells
from crosscohort.results import with_direction

_NUMBERS = ("fdr", "effect", "se", "log2fc", "studies")


def compare_findings(a: Finished, b: Finished) -> dict[str, pl.DataFrame]:
    """For each pair of tables, the genes that either calls a finding, by its own thresholds.

    `change` is gained, lost, reversed or kept, in going from `a` to `b`.
    """
    try:
        # Without a gene table, genes have no Entrez IDs.
        has_ids = {each.lock.config["genes"]["reference"] != "none" for each in (a, b)}
        key = "gene" if len(has_ids) == 1 else "symbol"
        return {
            (old if old == new else f"{old} -> {new}"): _changes(
                _judged(a, old, key), _judged(b, new, key)
            )
            for old, new in _pairs(_answers(a), _answers(b))
        }
    except (KeyError, TypeError, AttributeError, pl.exceptions.PolarsError):
        raise InputError(
            f"{a.path} or {b.path}: its {LOCK} or its tables are not as a run writes them."
        ) from None


def _answers(analysis: Finished) -> dict[str, list[str]]:
    """By contrast's folder: the combined tables, headline first, or else the studies' own."""
    config, tables = analysis.lock.config, analysis.lock.tables
    combined = [f"meta/{each['name']}.tsv" for each in config["meta"].get("methods", [])]
    combined += [f"merge/{each['name']}/de.tsv" for each in config["merge"].get("methods", [])]
    tops = {PurePosixPath(name).parts[0] + "/" for name in tables}
    found = {}
    for folder in sorted(tops) if config.get("contrasts") else [""]:
        names = [folder + name for name in combined if folder + name in tables]
        if names := names or _study_tables(analysis, folder):
            found[folder] = names
    return found


def _study_tables(analysis: Finished, folder: str) -> list[str]:
    studies = analysis.lock.config["studies"].items()
    names = (f"{folder}studies/{n}/de.tsv" for n, each in studies if each["role"] == "discovery")
    return [name for name in names if name in analysis.lock.tables]


def _pairs(a: dict[str, list[str]], b: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """The two headlines, and then the other tables that both have."""
    folders = [(folder, folder) for folder in a if folder in b]
    if not folders and len(a) == len(b) == 1:
        folders = [(min(a), min(b))]
    for old, new in ((a[first], b[second]) for first, second in folders):
        yield from dict.fromkeys([(old[0], new[0]), *((n, n) for n in old if n in new)])


def _read(analysis: Finished, name: str) -> pl.DataFrame:
    text = analysis.read(name)
    if hashlib.sha256(text).hexdigest() != analysis.lock.tables[name]:
        raise InputError(
            f"{analysis.path}: {name} is newer than its lock. Run the analysis to its end."
        )
    table = read_cells(text)
    return table.cast({column: pl.Float64 for column in _NUMBERS if column in table.columns})


def _judged(analysis: Finished, name: str, key: str) -> pl.DataFrame:
    table, significance = (
        _read(analysis, name),
        Significance(**analysis.lock.config["significance"]),
    )
    if "effect" not in table.columns and (significance.min_effect or significance.min_log2fc):
        usable = pl.col("fdr").is_not_null()
        names = _study_tables(analysis, name.rpartition("meta/")[0])
        studies = {each: _read(analysis, each).with_columns(usable=usable) for each in names}
        table = sized(table, Summaries.of(studies))
    table = with_direction(table)
    found = pl.col("gene").is_in(findings(table, significance)["gene"].implode())
    table = table.select(pl.col(key).alias("gene"), "symbol", "direction", "fdr", found=found)
    return table.unique("gene", keep="first", maintain_order=True)


def _changes(a: pl.DataFrame, b: pl.DataFrame) -> pl.DataFrame:
    a, b = (t.rename({c: f"{c}_{side}" for c in t.columns[1:]}) for t, side in ((a, "a"), (b, "b")))
    before, after = (pl.col(f"found_{side}").fill_null(False) for side in "ab")
    change = (
        pl.when(~before)
        .then(pl.lit("gained"))
        .when(~after)
        .then(pl.lit("lost"))
        .when(pl.col("direction_a") != pl.col("direction_b"))
        .then(pl.lit("reversed"))
        .otherwise(pl.lit("kept"))
    )
    return (
        a.join(b, on="gene", how="full", coalesce=True)
        .filter(before | after)
        .sort(pl.min_horizontal("fdr_a", "fdr_b"), "gene")
        .select(
            "gene",
            pl.coalesce("symbol_b", "symbol_a").alias("symbol"),
            change.alias("change"),
            *("direction_a", "direction_b", "fdr_a", "fdr_b"),
        )
    )
