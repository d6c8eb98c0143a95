"""Apply the thresholds that make a tested gene a finding."""

from collections.abc import Mapping

import polars as pl

from crosscohort.config.model import Significance
from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import typical_sizes


def sized(table: pl.DataFrame, summaries: Summaries) -> pl.DataFrame:
    """The table with `effect` and `log2fc`: the studies' mean, if its method estimates neither."""
    if "effect" in table.columns:
        return table
    return table.join(typical_sizes(summaries), on="gene", how="left", maintain_order="left")


def findings(table: pl.DataFrame, significance: Significance) -> pl.DataFrame:
    """The rows of a sized table that pass."""
    rules = [pl.col("fdr") <= significance.fdr]
    if "studies" in table.columns:
        rules.append(pl.col("studies") >= significance.min_studies)
    for column, least in (("effect", significance.min_effect), ("log2fc", significance.min_log2fc)):
        if least:
            rules.append(pl.col(column).abs() >= least)
    return table.filter(rules)


def membership(found: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A row for each gene that any table holds, and for each table its direction there or null."""
    genes = pl.concat(table.select("gene", "symbol") for table in found.values())
    genes = genes.unique("gene", keep="first").sort("gene")
    for name, table in found.items():
        marks = table.select("gene", pl.col("direction").fill_null("changed").alias(name))
        genes = genes.join(marks, on="gene", how="left", maintain_order="left")
    return genes
