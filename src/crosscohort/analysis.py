"""The whole analysis in memory: studies in, tables out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from crosscohort.config.model import default_combinations, default_test
from crosscohort.de.table import differential, published, untested
from crosscohort.errors import InputError, concerning, listing
from crosscohort.merge import merged
from crosscohort.merge.simpson import marked
from crosscohort.merge.transform import Transform
from crosscohort.meta.methods import METHODS
from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import meta_analyse
from crosscohort.method import Choice
from crosscohort.qc.duplicates import remaining, repeated_samples
from crosscohort.study import Study


@dataclass(frozen=True)
class Analysis:
    """The tables that the workflow writes, by study or by method."""

    studies: dict[str, pl.DataFrame]
    meta: dict[str, pl.DataFrame]
    merge: dict[str, pl.DataFrame]
    summaries: Summaries
    matrices: dict[str, Study]  # the merged samples, by method


def analyse(
    studies: Sequence[Study],
    *,
    de: str | Choice | None = None,
    meta: Sequence[str | Choice] | None = None,
    merge: Sequence[str | Choice] = (),
    results: Mapping[str, pl.DataFrame] | None = None,
    transform: Transform | None = None,
    adjust: str = "bh",
    details: bool = True,
) -> Analysis:
    """Test each study, then combine them. One study is merged only across its batches.

    The methods default to the outcome's own. A GEO accession that names a sample in two studies
    counts once. Without `details`, the combined tables have just what is needed to count findings.
    """
    outcome = _outcome_of(studies)
    test = _choice(de or default_test(outcome))
    methods = [*map(_choice, default_combinations(outcome) if meta is None else meta)]
    repeats = repeated_samples({study.name: study.samples for study in studies}, {})
    studies = [
        study.take(remaining(study.samples, study.design, lost))
        if (lost := repeats[study.name])
        else study
        for study in studies
    ]
    for study in studies:
        with concerning(study.name):
            if np.isinf(study.values).any():
                raise InputError("some of its values are infinite. Give NaN for a missing value.")
            for method in methods:
                METHODS.check(method, outcome, study.design.features)

    tables = {
        study.name: untested(study)
        if transform and study.design.has_one_group
        else differential(study, test, adjust)
        for study in studies
    } | dict(results or {})
    summaries = Summaries.of(tables, outcome, {s.name: partial(replace, s) for s in studies})
    result = Analysis(
        {name: published(table) for name, table in tables.items()}, {}, {}, summaries, {}
    )
    if len(tables) > 1:
        for method in methods:
            result.meta[method.name] = meta_analyse(summaries, method, adjust, details)
    if len(studies) > 1 or studies[0].design.batch is not None:
        for method in map(_choice, merge):
            made = merged.merge(studies, method, test, adjust, transform)
            table = published(made.table)
            result.merge[method.name] = marked(table, made) if details else table
            result.matrices[method.name] = made.after
    return result


def _outcome_of(studies: Sequence[Study]) -> str:
    outcomes = {study.design.outcome for study in studies}
    if len(outcomes) != 1:
        raise InputError(
            f"the studies need one kind of outcome, but have: {listing(sorted(outcomes))}."
        )
    if len({study.name for study in studies}) < len(studies):
        raise InputError("two studies have the same name. Name each once.")
    return outcomes.pop()


def _choice(method: str | Choice) -> Choice:
    return Choice(method) if isinstance(method, str) else method
