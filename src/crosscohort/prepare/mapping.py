"""Give each row of a study its gene."""

from dataclasses import dataclass

import polars as pl

from crosscohort.errors import InputError, counted, listing
from crosscohort.prepare.gene_names import DATE, resolve
from crosscohort.sources.samples import loose_name
from crosscohort.study import Note

_ADVICE = "If its rows are probes, set `platform` or `probes`"


@dataclass(frozen=True)
class Mapped:
    rows: pl.DataFrame  # probe, gene, symbol and status, in the order of the study's rows
    notes: list[Note]


def map_probes(listed: pl.DataFrame, index: pl.DataFrame | None) -> pl.DataFrame:
    """From the `symbols` and `ids` listed for each probe to its `gene`, `symbol` and `status`.

    The Entrez ID decides; if it is absent or retired, the symbol does. A probe of several genes
    gets none. Without an index, the symbol itself is the gene.
    """
    if listed["probe"].is_duplicated().any():
        # A map may give a probe's genes in rows of their own.
        merged = pl.col("symbols", "ids").list.explode().drop_nulls().unique(maintain_order=True)
        listed = listed.group_by("probe", maintain_order=True).agg(merged)
    symbol, entrez = listed["symbols"].list.first(), listed["ids"].list.first()
    is_date = symbol.str.contains(DATE).fill_null(False)
    symbol = symbol.set(is_date, None)
    if index is None:
        given = symbol if symbol.count() else entrez
        genes = pl.DataFrame({"gene": given, "symbol": symbol})
    else:
        by_id, by_symbol = resolve(entrez, index), resolve(symbol, index)
        genes = pl.DataFrame([by_id[key].fill_null(by_symbol[key]) for key in ("gene", "symbol")])
    several = (listed["symbols"].list.len() > 1) | (listed["ids"].list.len() > 1)
    status = (
        pl.when(several)
        .then(pl.lit("several"))
        .when(pl.col("gene").is_not_null())
        .then(pl.lit("mapped"))
        .when(is_date)
        .then(pl.lit("date"))
        .otherwise(pl.lit("none"))
    )
    return genes.select(
        listed["probe"], pl.when(~several).then(pl.col("gene", "symbol")), status=status
    )


def map_by_platform(names: pl.Series, platform: pl.DataFrame, source: str) -> Mapped:
    """Look the rows up in a mapped platform: exactly, then ignoring letter case."""
    probes = names.to_frame()
    rows = probes.join(platform, on="probe", how="left", maintain_order="left")
    if rows["status"].has_nulls():
        folded = pl.col("probe").str.to_lowercase()
        others = platform.with_columns(folded).filter(pl.col("probe").is_unique())
        loose = probes.select(folded).join(others, on="probe", how="left", maintain_order="left")
        rows = rows.with_columns(
            pl.when(pl.col("status").is_null()).then(loose[key]).otherwise(key).alias(key)
            for key in ("gene", "symbol", "status")
        )
    if rows["status"].count() < rows.height / 2:
        raise InputError(
            f"only {rows['status'].count():,} of its {rows.height:,} rows "
            f"({listing(names.head(3))}) are in {source} "
            f"({listing(platform['probe'].head(3))}). Check `platform` and `probes`."
        )
    if not rows["gene"].count():
        raise InputError(
            f"no gene of {source} is in the gene table. "
            "Check `genes.organism` and `genes.reference`."
        )
    return _counted(rows.with_columns(pl.col("status").fill_null("unlisted")))


def map_by_name(
    names: pl.Series, header: str, index: pl.DataFrame | None, organism: str | None
) -> Mapped:
    """Take the rows' own names as genes: symbols of any age, Entrez IDs or Ensembl IDs."""

    is_number = names.str.contains(r"^\d+$")
    numbers = names.filter(is_number).cast(pl.Float64).sort()
    if numbers.len() > names.len() / 2 and index is not None:
        # Feature numbers would pass for Entrez IDs.
        in_a_run = (numbers.diff() == 1).sum() > 0.9 * numbers.len() and numbers[0] < 100
        if in_a_run or loose_name(header) in ("probe", "probeid", "idref"):
            raise InputError(
                f"its rows ({listing(names.head(3))}) look like probe or row numbers. {_ADVICE}; "
                "if they are Entrez IDs, call the first column entrez."
            )
    if organism == "human" and names.str.contains(r"^[A-Z][a-z][a-z0-9]+$").sum() > names.len() / 2:
        raise InputError(
            f"its symbols ({listing(names.head(3))}) are written like a mouse's or rat's. "
            "Set `genes.organism`; if they are human, write them in capitals."
        )
    parts = pl.col("probe").str.split("///").list.eval(pl.element().str.strip_chars())
    listed = (
        names.to_frame()
        .unique(maintain_order=True)
        .with_columns(
            symbols=parts.list.filter(~pl.element().is_in(["", "---", "NA"])).list.unique(),
            ids=pl.lit([], pl.List(pl.String)),
        )
    )
    mapped = map_probes(listed, index)
    rows = names.to_frame().join(mapped, on="probe", how="left", maintain_order="left")
    if rows["gene"].count() < rows.height / 4:
        unknown = rows.filter(pl.col("gene").is_null())["probe"]
        raise InputError(
            f"only {rows['gene'].count():,} of its {rows.height:,} rows name a known gene; others "
            f"are {listing(unknown.head(3))}. {_ADVICE}; otherwise check `genes.organism`, or set "
            "`genes.reference: none`."
        )
    return _counted(rows)


def _counted(rows: pl.DataFrame) -> Mapped:
    counts = dict(rows["status"].value_counts().iter_rows())
    losses = {
        "none": "with no known gene",
        "several": "with several genes",
        "unlisted": "not on the platform",
        "date": "whose symbol a spreadsheet turned into a date",
    }
    lost = [f"{counts[key]:,} {text}" for key, text in losses.items() if key in counts]
    text = (
        f"{counts['mapped']:,} of {counted(rows.height, 'row')} map, to "
        f"{counted(rows['gene'].drop_nulls().n_unique(), 'gene')}."
    )
    return Mapped(rows, [Note(f"{text} Left out: {', '.join(lost)}." if lost else text)])
