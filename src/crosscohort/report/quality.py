"""The chapter on arrays, duplicates, labels and studies."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from crosscohort.appraise.influence import holds_back
from crosscohort.appraise.quality import MEASURES, Quality
from crosscohort.config.study import StudySettings
from crosscohort.errors import counted, listing
from crosscohort.record import StudyRecord
from crosscohort.report.chapter import Chapter
from crosscohort.report.quality_plots import array_panels, biplot
from crosscohort.report.templating import template
from crosscohort.stats.arrays import Floats

_LARGEST_MATRIX = 25
_NAMES = dict(zip(MEASURES, ("IQC", "EQC", "CQCg", "CQCp", "AQCg", "AQCp"), strict=True))
_ORDER = ("direction", "sex", "group", "confounding", "subject", "agreement")


@dataclass(frozen=True)
class Checked:
    """`arrays` follows `records`, and `pairs` follows `compared`."""

    records: list[StudyRecord]
    settings: dict[str, StudySettings]
    arrays: list[pl.DataFrame]
    tests: dict[str, pl.DataFrame]
    compared: list[str]
    pairs: Floats
    quality: Quality | None
    influence: pl.DataFrame | None


def chapter(checked: Checked) -> Chapter:
    quality, records = checked.quality, checked.records
    html = template("quality.html").render(
        checked=checked,
        flags=[(record.name, flag) for record in records for flag in record.flags],
        repeats=[repeat for record in records for repeat in record.repeats],
        measures={
            key: name for key, name in _NAMES.items() if quality and quality.table[key].count()
        },
        biplot=quality and biplot(quality, _NAMES),
        shows_matrix=1 < len(checked.compared) <= _LARGEST_MATRIX,
        studies=[_study(checked, index) for index in range(len(records))],
    )
    doubts = list(_doubts(checked))
    return Chapter("quality", "Quality checks", html, _summary(checked), doubts, _methods(checked))


def page(title: str, made: Chapter) -> str:
    """The chapter on its own, for deciding before the analysis."""
    return template("quality_page.html").render(title=title, chapter=made)


def _doubts(checked: Checked) -> Iterator[tuple[str, str]]:
    """Labels first. Flagged arrays are common, so they share the last one."""
    for check in _ORDER:
        for record in checked.records:
            by_text = defaultdict(list)
            for flag in record.flags:
                if flag.check == check:
                    by_text[flag.text].append(flag.sample)
            parts = [
                f"{listing(names, 5)}: {text}." if names[0] else text
                for text, names in by_text.items()
            ]
            yield from [(record.name, " ".join(parts))] * bool(parts)
    for record in checked.records:
        yield from ((record.name, note.text) for note in record.notes if note.doubt)
    if checked.influence is not None:
        yield from holds_back(checked.influence).items()
    flagged = [
        f"{record.name} ({listing(names, 2)})"
        for record, arrays in zip(checked.records, checked.arrays, strict=True)
        if (names := sorted(set(arrays.filter("flagged")["sample"]) & set(record.included())))
    ]
    if flagged:
        yield "QC", f"outlying arrays were kept in {listing(flagged, 8)}. `exclude` leaves any out."


def _counts(checked: Checked) -> tuple[int, int]:
    reasons = [reason for record in checked.records for reason in record.reasons]
    return sum(r.startswith("failed") for r in reasons), sum(
        r.startswith("duplicate") for r in reasons
    )


def _summary(checked: Checked) -> list[str]:
    failed, repeated = _counts(checked)
    doubted = {(r.name, flag.sample) for r in checked.records for flag in r.flags if flag.sample}
    line = (
        f"Left out: {counted(failed, 'failed array')} and {counted(repeated, 'duplicate')}. "
        f"In doubt, but unchanged: {counted(len(doubted), 'label')}."
    )
    if checked.quality and (table := checked.quality.table.drop_nulls("mean_rank")).height:
        line += f" Lowest of the studies by quality: {table.sort('mean_rank')['study'][-1]}."
    return [line]


def _methods(checked: Checked) -> str:
    failed, repeated = _counts(checked)
    text = (
        "Without regard to the outcome, each array was compared with the others of its study by "
        "relative log expression, correlation, distribution and the noise that no other array "
        f"shares; {counted(failed, 'array')} plainly failed and left the analysis. Duplicates were "
        "sought by accession, by subject and by the partial correlation of centred profiles; "
        f"{counted(repeated, 'sample')} thus counted once. Labels were checked against sex-linked "
        "genes and the groups' expression, and never changed."
    )
    ranked = " Studies were ranked by the measures of MetaQC (Kang et al. 2012)."
    return text + ranked * bool(checked.quality)


def _study(checked: Checked, index: int) -> dict[str, Any]:
    record, arrays = checked.records[index], checked.arrays[index]
    test, left_out = checked.tests[record.name], defaultdict(list)
    for name, reason in zip(record.samples, record.reasons, strict=True):
        if reason:
            left_out["duplicate" if reason.startswith("duplicate") else reason].append(name)
    is_list = "universe" in test and test["universe"].count()
    return {
        "record": record,
        "settings": checked.settings[record.name],
        "untestable": 0 if is_list or not record.included() else (~test["usable"]).sum(),
        "left_out": left_out,
        "flagged": arrays.filter("flagged").rows(named=True),
        "figure": arrays.height and array_panels(arrays, record),
    }
