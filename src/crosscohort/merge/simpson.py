"""Find the genes that a merge turns round."""

import numpy as np
import polars as pl

from crosscohort.de.model import terms_of
from crosscohort.merge.merged import Merged
from crosscohort.method import SIGNED
from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats
from crosscohort.study import values_of


def marked(table: pl.DataFrame, merged: Merged) -> pl.DataFrame:
    """The merge's table of genes, with those that show Simpson's paradox marked."""
    return table.with_columns(simpson=pl.col("gene").is_in(contradicted(merged).implode()))


def contradicted(merged: Merged) -> pl.Series:
    """Simpson's paradox: genes that go one way in every study, and the other when pooled."""
    after, own, start = merged.after, [], 0
    if after.design.outcome not in SIGNED:
        return after.genes["gene"].clear()
    tested = terms_of(after.design).tested

    def sign(values: Floats, outcome: Floats) -> Floats:
        terms = linear.Terms(outcome, np.zeros(len(outcome), int))
        return np.sign(linear.fit(values, terms).coefficient)

    for study in merged.studies:
        end = start + len(study.samples)
        own.append(sign(values_of(study, after.genes["gene"]), tested[start:end]))
        start = end
    against = np.array(own) * sign(after.values, tested)
    return after.genes["gene"].filter(np.fmax.reduce(against, axis=0) < 0)
