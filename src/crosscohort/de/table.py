"""A study's test as a table."""

import numpy as np
import polars as pl

from crosscohort.de.methods import METHODS
from crosscohort.de.model import Tested, check_design
from crosscohort.errors import InputError, concerning
from crosscohort.method import Choice
from crosscohort.results import ranked
from crosscohort.stats.arrays import row_means, row_variances
from crosscohort.study import Study

PUBLISHED = (
    *("gene", "symbol", "log2fc", "effect", "se", "statistic", "p", "fdr"),
    *("log10_p", "df", "mean", "cases", "controls"),
)


def differential(study: Study, method: Choice) -> pl.DataFrame:
    """Test every gene of a study. The table is sorted by p."""
    with concerning(study.name):
        check_design(study.design)
        tested: Tested = METHODS.load(method)(study.values, study.design)
        if np.isnan(tested.effect).all():
            raise InputError(
                "no gene can be tested: each is constant, or missing in a whole group. "
                "Check that the table holds expression values."
            )
    seen = ~np.isnan(study.values)
    columns = vars(tested) | {
        "mean": row_means(study.values),
        "variance": row_variances(study.values),
        "cases": seen[:, study.design.case].sum(axis=1),
        "controls": seen[:, ~study.design.case].sum(axis=1),
    }
    if not study.is_log2:
        columns["log2fc"] = np.full(len(seen), np.nan)
    return ranked(study.genes.hstack(pl.DataFrame(columns)))


def published(table: pl.DataFrame) -> pl.DataFrame:
    """The columns that users see."""
    return table.select(*PUBLISHED, *(["probe"] if "probe" in table.columns else []))
