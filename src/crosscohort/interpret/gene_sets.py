"""Gene sets as tables: in each study, pooled, and among the findings."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from crosscohort.de.surrogates import with_surrogates
from crosscohort.errors import InputError, concerning, listing
from crosscohort.interpret import set_tests
from crosscohort.interpret.samples import testable
from crosscohort.meta.methods import METHODS
from crosscohort.meta.summaries import Summaries
from crosscohort.method import Choice, generator
from crosscohort.prepare.gene_names import resolve
from crosscohort.prepare.naming import label, own_index
from crosscohort.results import direction
from crosscohort.stats import fdr
from crosscohort.stats.arrays import Flags
from crosscohort.stats.tails import log_overlap_tail
from crosscohort.study import rows_of

TESTS = {"competitive": set_tests.competitive, "self-contained": set_tests.self_contained}
_MOST_NAMED = 30
_STUDY_COLUMNS = {"collection": pl.String, "set": pl.String, "test": pl.String, "study": pl.String}


@dataclass(frozen=True)
class Sets:
    """Collections of gene sets, matched to the genes of an analysis."""

    names: pl.DataFrame  # `collection` and `set`
    genes: pl.Series
    members: Any  # sparse, sets by genes; kept by columns, since genes are picked out of it
    unknown: pl.DataFrame  # each `collection` and `name` that means no single gene
    min_size: int
    max_size: int

    @classmethod
    def of(
        cls,
        collections: Mapping[str, Mapping[str, Collection[str]]],
        genes: pl.DataFrame,
        index: pl.DataFrame | None = None,
        min_size: int = 10,
        max_size: int = 500,
    ) -> Self:
        """`index` resolves old symbols and other IDs. Sizes count the measured genes."""
        keys = [(source, name) for source, sets in collections.items() for name in sets]
        names = pl.DataFrame(keys, {"collection": pl.String, "set": pl.String}, orient="row")
        lists = [collections[source][name] for source, name in keys]
        owner = np.repeat(np.arange(len(keys)), [len(each) for each in lists])
        numbers: dict[str, int] = defaultdict(count().__next__)
        place = np.fromiter(map(numbers.__getitem__, chain.from_iterable(lists)), np.int32)
        distinct = pl.Series("name", list(numbers), pl.String)
        resolved = resolve(distinct, own_index(genes) if index is None else index)["gene"]
        column = rows_of(resolved, genes["gene"]).cast(pl.Int32).fill_null(-1).to_numpy()[place]
        cells = owner[column >= 0], column[column >= 0]
        members = sparse.csc_array((np.ones(cells[0].size), cells), (len(keys), genes.height))
        members.data[:] = 1  # a gene may be listed under two names
        lost = resolved.is_null().to_numpy()[place]
        unknown = pl.DataFrame([names["collection"][owner[lost]], distinct[place[lost]]])
        sets = cls(
            names, genes["gene"], members, unknown.unique().sort(pl.all()), min_size, max_size
        )
        fitting = set(names["collection"].filter(sets._fitting(members)))
        for source in collections:
            if source not in fitting:
                strange = listing(sets.unknown.filter(collection=source)["name"], 4) or "none"
                raise InputError(
                    f"{source}: no set has from {min_size} to {max_size} of the measured genes. "
                    f"Change `min_size` or `max_size`, or check its names; unknown are: {strange}."
                )
        return sets

    def among(self, genes: pl.Series) -> tuple[Any, Flags]:
        """The members among these genes of the sets whose size then fits, and which those are."""
        members = self.members[:, rows_of(genes, self.genes).to_numpy()]
        fits = self._fitting(members)
        return (members if fits.all() else members[fits]), fits

    def _fitting(self, members: Any) -> Flags:
        sizes, others = members.sum(axis=1), members.shape[1] - 1
        return np.asarray((sizes >= self.min_size) & (sizes <= min(self.max_size, others)))


def in_each_study(
    summaries: Summaries,
    sets: Sets,
    tests: Sequence[str] = tuple(TESTS),
    adjust: str = "bh",
    seed: int = 1,
) -> pl.DataFrame:
    """A row for each test, study and set. A study without samples, or with too few, has none."""
    if not summaries.is_signed:
        raise InputError(
            f"these tests need a direction, which a {summaries.outcome} outcome lacks."
        )
    tables = []
    for study in testable(summaries):
        tested = summaries.genes["gene"].filter(
            summaries.present[summaries.studies.index(study.name)]
        )
        keep = study.genes["gene"].is_in(tested.implode()).to_numpy()
        keep = keep & (np.isnan(study.values).mean(axis=1) <= 0.5)
        members, fits = sets.among(study.genes["gene"].filter(keep))
        with concerning(study.name):
            design = with_surrogates(study.values, study.design, generator(seed, study.name))
        effects = set_tests.effects_of(study.values[keep], design) if fits.any() else None
        if effects is None:
            continue
        for test in tests:
            found = TESTS[test](effects, members)
            # As a normal score per degree of freedom, the effect has a known null variance.
            z = set_tests.normal_scores(found.statistic, found.log_p)
            table = sets.names.filter(fits).with_columns(
                test=pl.lit(test),
                study=pl.lit(study.name),
                genes=members.sum(axis=1).astype(np.int64),
                direction=direction(pl.lit(z)),
                log_p=found.log_p,
                statistic=found.statistic,
                effect=z / np.sqrt(effects.df),
                se=effects.df**-0.5,
                correlation=pl.lit(found.correlation, pl.Float64),
            )
            tables.append(_adjusted(table, adjust))
    return pl.concat(tables) if tables else pl.DataFrame(schema=_STUDY_COLUMNS)


def pooled(each: pl.DataFrame, pooling: str = "random-effects", adjust: str = "bh") -> pl.DataFrame:
    """Combine the rows of `in_each_study`. A set that only one study can test keeps its result."""
    tables = []
    for (test, source), rows in each.group_by("test", "collection", maintain_order=True):
        rows = rows.drop_nulls("effect").with_columns(
            gene="set",
            symbol="set",
            usable=True,
            sign=pl.col("effect").sign(),
            log_p=pl.col("log10_p") * np.log(10),
            plain_effect="effect",
            plain_se="se",
        )
        by_study = {
            str(name): part for (name,), part in rows.group_by("study", maintain_order=True)
        }
        studies = Summaries.of(by_study, "continuous")
        log_p, sign, effect = (np.fmax.reduce(studies[key]) for key in ("log_p", "sign", "effect"))
        if (several := studies.counts > 1).any():
            combined = METHODS.load(Choice(pooling))(studies.for_genes(several))
            log_p[several], sign[several] = combined.log_p, combined.sign
            effect[several] = np.nan if combined.effect is None else combined.effect
        table = studies.genes.select(
            collection=pl.lit(source),
            set="gene",
            test=pl.lit(test),
            studies=studies.counts,
            genes=np.nanmax(studies["genes"], axis=0).astype(np.int64),
            direction=direction(pl.lit(sign)),
            log_p=log_p,
            effect=effect,
            agreeing=(studies["sign"] == sign).sum(axis=0),
        )
        tables.append(_adjusted(table, adjust))
    return pl.concat(tables) if tables else pl.DataFrame(schema=_STUDY_COLUMNS).drop("study")


def over_representation(
    tested: pl.DataFrame, found: pl.DataFrame, sets: Sets, adjust: str = "bh"
) -> pl.DataFrame:
    """Whether a set holds more of the findings than its share of the genes that were tested.

    Findings with a `direction` are also counted up and down, and all counts are adjusted together.
    """
    members, fits = sets.among(tested["gene"])
    sizes, tables = members.sum(axis=1).astype(np.int64), []
    sides = {"any": found}
    if "direction" in found.columns and found["direction"].count():
        sides |= {side: found.filter(direction=side) for side in ("up", "down")}
    for side, some in sides.items():
        hits = members[:, rows_of(some["gene"], tested["gene"]).to_numpy()].tocsr()
        counts = np.diff(hits.indptr).astype(np.int64)
        # Columns are in the findings' order, so each set's strongest come first.
        labels = some.select(label())["label"].gather(hits.indices)
        named = pl.DataFrame({"row": np.arange(counts.size).repeat(counts), "label": labels})
        named = named.group_by("row").agg(pl.col("label").head(_MOST_NAMED).str.join(" "))
        table = sets.names.filter(fits).with_columns(
            direction=pl.lit(side),
            genes=sizes,
            findings=counts,
            expected=sizes * some.height / max(tested.height, 1),
            log_p=log_overlap_tail(counts, sizes, some.height, tested.height),
            strongest=pl.Series([None] * counts.size, dtype=pl.String).scatter(
                named["row"], named["label"]
            ),
        )
        tables.append(table)
    return _adjusted(pl.concat(tables), adjust)


def _adjusted(table: pl.DataFrame, adjust: str) -> pl.DataFrame:
    """`p` and `fdr` in place of `log_p`, adjusted within each collection, the strongest first."""
    log_p, adjusted = table["log_p"].to_numpy(), np.empty(table.height)
    for source in table["collection"].unique():
        rows = (table["collection"] == source).to_numpy()
        adjusted[rows] = fdr.adjust(log_p[rows], adjust)
    place = table.columns.index("log_p")
    table = table.with_columns(p=np.exp(log_p), fdr=adjusted, log10_p=log_p / np.log(10))
    order = [*table.columns[:place], "p", "fdr", *table.columns[place + 1 : -3], "log10_p"]
    return (
        table.select(order)
        .fill_nan(None)
        .sort("log10_p", "set", nulls_last=True, maintain_order=True)
    )
