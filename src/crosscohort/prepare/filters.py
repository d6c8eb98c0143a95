"""Leave genes out after the test, so that the variance prior has seen them all."""

from collections.abc import Collection

import polars as pl

from crosscohort.config.model import Genes
from crosscohort.errors import counted
from crosscohort.results import ranked
from crosscohort.study import Note


def filter_genes(
    table: pl.DataFrame, settings: Genes, excluded: Collection[str], has_level: bool, adjust: str
) -> tuple[pl.DataFrame, list[Note]]:
    """Apply the filters to a study's test, and adjust its p-values over the genes that remain."""
    rules = {"listed in `genes.exclude`": pl.col("gene").is_in(list(excluded))}
    notes = []
    if "variance" not in table.columns:  # published results have no values to filter by
        settings = Genes()
    if settings.drop_low_expression and has_level:
        rules["of low expression"] = _lowest("mean", settings.drop_low_expression)
    elif settings.drop_low_expression:
        notes.append(Note("It has no expression level, so `drop_low_expression` does not apply."))
    if settings.drop_low_variance:
        rules["of low variance"] = _lowest("variance", settings.drop_low_variance)
    hit = table.select(**rules)
    notes += [Note(f"Left out: {counted(int(c.sum()), 'gene')} {c.name}.") for c in hit if c.any()]
    dropped = hit.select(pl.any_horizontal(pl.all())).to_series()
    kept = table.filter(~dropped)
    unchanged = "universe" in table.columns or (adjust == "bh" and not dropped.any())
    return (kept if unchanged else ranked(kept, adjust)), notes


def _lowest(column: str, share: float) -> pl.Expr:
    # Ranking ties together keeps the cut from depending on the table's order, which is by p.
    return (pl.col(column).rank("average") <= share * pl.col(column).count()).fill_null(True)
