"""Apply the thresholds that make a tested gene a finding."""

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
