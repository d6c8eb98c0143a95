"""The whole analysis in memory: studies in, tables out."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from crosscohort.config.model import Meta
from crosscohort.de.table import differential, published
from crosscohort.errors import InputError
from crosscohort.merge.merged import adjust, stack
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


def analyse(
    studies: Sequence[Study],
    *,
    de: str | Choice = "limma",
    meta: Sequence[str | Choice] = tuple(Meta().methods),
    merge: Sequence[str | Choice] = (),
) -> Analysis:
    """Test each study, then combine them. With one study nothing is combined.

    A GEO accession that names a sample in two studies counts once.
    """
    if len({study.name for study in studies}) < len(studies):
        raise InputError("two studies have the same name. Name each once.")
    repeats = repeated_samples({study.name: study.samples for study in studies}, {})
    studies = [
        study.take(remaining(study.samples, study.design, lost))
        if (lost := repeats[study.name])
        else study
        for study in studies
    ]
    test = _choice(de)
    tables = {study.name: differential(study, test) for study in studies}
    result = Analysis({name: published(table) for name, table in tables.items()}, {}, {})
    if len(studies) > 1 and meta:
        summaries = Summaries.of(tables)
        for method in map(_choice, meta):
            result.meta[method.name] = meta_analyse(summaries, method)
    if len(studies) > 1 and merge:
        stacked = stack(studies)
        for method in map(_choice, merge):
            result.merge[method.name] = published(differential(adjust(stacked, method), test))
    return result


def _choice(method: str | Choice) -> Choice:
    return Choice(method) if isinstance(method, str) else method
