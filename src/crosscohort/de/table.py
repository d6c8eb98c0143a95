"""A study's test as a table."""

import numpy as np
import polars as pl

from crosscohort.de.methods import METHODS
from crosscohort.de.model import Tested, check_design
from crosscohort.de.surrogates import with_surrogates
from crosscohort.errors import InputError, concerning
from crosscohort.method import Choice, generator
from crosscohort.results import completed, ranked
from crosscohort.stats.arrays import in_slices, ratio, row_means, row_moments
from crosscohort.study import Study

_FIRST = ("gene", "symbol", "log2fc", "effect", "se", "statistic", "p", "fdr", "log10_p", "df")
_INTERNAL = r"^(log_p|usable|sign|variance|universe|(plain|moderated)_.*)$"


def differential(study: Study, method: Choice, adjust: str = "bh") -> pl.DataFrame:
    """Test every gene of a study. The table is sorted by p."""
    values, design = study.values, study.design
    with concerning(study.name):
        METHODS.check(method, design.outcome, design.features)
        check_design(design)
        design = with_surrogates(values, design, generator(method.seed, study.name))
        tested: Tested = METHODS.load(method, study.name)(values, design)
        if not tested.usable.any():
            raise InputError(
                "no gene can be tested: each is constant, or has too few values. "
                "Check that the table holds expression values."
            )
    return tabulate(study, tested, adjust)


def untested(study: Study) -> pl.DataFrame:
    """The table of a study with one group, which only a merge can test."""
    nothing = np.full(study.genes.height, np.nan)
    return tabulate(study, Tested(nothing, nothing, nothing, nothing > 0), "bh")


def tabulate(study: Study, tested: Tested, adjust: str) -> pl.DataFrame:
    values, design = study.values, study.design
    count, mean, squares = row_moments(values)
    columns = {name: part for name, part in vars(tested).items() if name != "estimates"}
    columns |= {"mean": mean, "variance": ratio(squares, count - 1), "n": count.astype(np.int64)}
    if design.case is not None:
        cases = np.full(count.size, design.case.sum())
        for genes in in_slices(len(values), design.size):
            if (count[genes] < design.size).any():
                cases[genes] -= (np.isnan(values[genes]) & design.case).sum(axis=1)
        columns |= {"cases": cases, "controls": columns["n"] - cases}
    if design.classes is not None:
        names = np.unique(design.classes)
        columns |= {f"mean_{name}": row_means(values[:, design.classes == name]) for name in names}
    with_unit = () if study.is_log2 else ("log2fc", "log2fc_se")
    columns |= {name: part for name, part in tested.estimates.items() if name not in with_unit}
    table = pl.DataFrame(columns).hstack(study.genes)
    return ranked(completed(table, ("log2fc", "effect", "se")), adjust)


def published(table: pl.DataFrame) -> pl.DataFrame:
    """The columns that users see."""
    return table.select(*_FIRST, pl.exclude(*_FIRST, _INTERNAL))
