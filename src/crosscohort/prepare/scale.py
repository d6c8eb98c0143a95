"""Tell the scale of a study's values, and bring them to log2.

The numbers decide, because submitters' descriptions are often wrong. The text only chooses among
the bases of log ratios, and raises doubts.
"""

import re
from dataclasses import dataclass

import numpy as np

from crosscohort.config.study import Scale
from crosscohort.errors import InputError, counted, listing
from crosscohort.sources.measured import Measured
from crosscohort.stats.arrays import (
    Flags,
    Floats,
    row_means,
    row_quantiles,
    row_variances,
    spaced_rows,
)
from crosscohort.study import Note

_TO_LOG2 = {"log10": np.log2(10), "ln": np.log2(np.e)}
_SAYS_LOG2 = re.compile(r"log\s*[-_(]?(base\s*)?2", re.IGNORECASE)
_SAYS_LOG10 = re.compile(r"log\s*[-_(]?(base\s*)?10", re.IGNORECASE)
_SAYS_LN = re.compile(r"natural log|\bln\b", re.IGNORECASE)
_SAYS_ZSCORE = re.compile(r"\bz[\s_-]?(score|transform)", re.IGNORECASE)
_SAYS_CT = re.compile(r"(\b|d|[Dd]elta|\u0394|\u2206)C[tq]s?\b")
_VALUES_TO_JUDGE = 400_000


@dataclass(frozen=True)
class Scaled:
    values: Floats
    scale: Scale
    has_level: bool  # false for ratios and z-scores, where a low value is not a weak signal
    notes: list[Note]


@dataclass(frozen=True)
class _Spread:
    low: float
    q1: float
    median: float
    q99: float
    high: float
    negative: float

    def is_centred(self, channels: int) -> bool:
        about_zero = abs(self.median) <= 1 and 0.25 <= self.negative <= 0.75
        return (
            self.q1 >= -10 and self.q99 <= 10 and (about_zero or (channels == 2 and self.low < 0))
        )


def to_log2(measured: Measured, included: Flags, setting: Scale | None) -> Scaled:
    """The included samples in log2, unless they are counts. `measured` may be overwritten."""
    values = measured.values if included.all() else measured.values.compress(included, axis=1)
    if measured.is_processed:
        return Scaled(values, "log2", measured.channels == 1, [])
    judged = spaced_rows(values, max(2000, _VALUES_TO_JUDGE // values.shape[1]))
    finite = judged[~np.isnan(judged)]
    if not finite.size:
        raise InputError("its included samples have no values. Check the file.")
    q1, median, q99 = row_quantiles(finite[None], [0.01, 0.5, 0.99])[:, 0]
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    spread = _Spread(low, q1, median, q99, high, float((finite < 0).mean()))

    if setting in (None, "counts") and high < 1000:
        _refuse_thousands_points(finite)
    if setting == "counts" or (setting is None and _looks_like_counts(finite, measured)):
        return Scaled(values, "counts", True, [])
    if setting == "ct":
        return Scaled(-values, "ct", False, [Note("Ct values: a lower one means more.")])
    _refuse_mixed_scales(judged, np.array(measured.samples.names)[included].tolist())
    detected = _detect(measured, spread)
    scale = setting or detected
    if scale is None:
        text = f' Its processing is described as: "{measured.processing[:300]}".'
        raise InputError(
            f"the scale of its values cannot be told. They run from {low:.3g} to {high:.3g} "
            f"(1st, 50th and 99th percentile: {q1:.3g}, {median:.3g}, {q99:.3g})."
            f"{text if measured.processing else ''} Set `scale` to linear, log2, log10, ln, counts "
            "or ct, or to zscore to take them as they are."
        )
    notes = _doubts(measured, spread, detected, setting)
    if scale == "linear":
        notes += _take_log2(values, spread)
    elif scale in _TO_LOG2:
        values *= _TO_LOG2[scale]
    elif scale == "zscore":
        notes.append(
            Note("Its values have no unit, so it adds to effects but not to fold changes.")
        )
    has_level = scale != "zscore" and not spread.is_centred(measured.channels)
    return Scaled(values, scale, has_level and measured.channels == 1, notes)


def _detect(measured: Measured, spread: _Spread) -> Scale | None:
    if spread.q99 > 100:
        return "linear"
    # Ct values, and their differences, would pass for log2 with every sign reversed.
    may_be_ct = _SAYS_CT.search(measured.processing) or (spread.low >= 13 and spread.high <= 45)
    if may_be_ct or (spread.low >= 0 and spread.high <= 1):
        return None
    if _is_standardised(measured.values):
        return "zscore"
    if spread.is_centred(measured.channels):
        if _SAYS_ZSCORE.search(measured.processing):
            return "zscore"
        return _base_named(measured.processing) or "log2"
    if 8 <= spread.q99 <= min(22, 5 * spread.median) and spread.high <= 30 and spread.median >= 2:
        return "log2"
    return None


def _is_standardised(values: Floats) -> bool:
    """Judged on all the file's samples, as those are what was standardised."""

    def mostly(rows: Floats, tolerance: float) -> bool:
        centred = np.abs(row_means(rows)) <= 0.05
        if centred.mean() < 0.9:
            return False
        return bool(
            (centred & (np.abs(np.sqrt(row_variances(rows)) - 1) <= tolerance)).mean() >= 0.9
        )

    return mostly(spaced_rows(values, 500), 0.1) or mostly(spaced_rows(values.T, 10), 0.02)


def _base_named(text: str) -> Scale | None:
    if _SAYS_LOG2.search(text):
        return "log2"
    return "log10" if _SAYS_LOG10.search(text) else "ln" if _SAYS_LN.search(text) else None


def _looks_like_counts(finite: Floats, measured: Measured) -> bool:
    """Whole numbers from an array are linear. Unless it says so, zeros or genes as rows tell."""
    if measured.is_array or finite.min() < 0 or finite.max() <= 30 or (finite % 1).any():
        return False
    return not measured.is_by_probe or bool((finite == 0).mean() > 0.02)


def _refuse_thousands_points(finite: Floats) -> None:
    """Counts written as 2.175 leave many whole numbers, and no fraction below 1."""
    parts = finite[finite % 1 != 0]
    is_mixed = parts.size >= 10 and np.count_nonzero(finite > 30) > finite.size / 20
    is_mixed &= (finite[finite > 30] % 1 == 0).sum() > (parts > 30).sum() + 10
    if is_mixed and parts.min() > 1 and (parts.round(3) == parts).all():
        raise InputError(
            f"values such as {parts[0]:.3f} stand among whole numbers, so the point seems to mark "
            "thousands. Save the table without thousands marks, or set `scale: linear`."
        )


def _refuse_mixed_scales(values: Floats, names: list[str]) -> None:
    top = row_quantiles(values.T, [0.99])[0]
    linear, logged = top > 100, top <= 22
    if linear.any() and logged.any() and len(values) >= 50:
        odd, kinds = (
            (linear, "linear among logged")
            if linear.sum() < logged.sum()
            else (logged, "logged among linear")
        )
        raise InputError(
            f"its samples are on different scales: {listing(np.array(names)[odd])} look {kinds} "
            "values. Convert them, or leave them out with `exclude`."
        )


def _doubts(
    measured: Measured, spread: _Spread, detected: Scale | None, setting: Scale | None
) -> list[Note]:
    named = _base_named(measured.processing)
    if setting:
        clash = detected and setting != "zscore" and (detected == "linear") != (setting == "linear")
        text = f"`scale` is {setting}, but the values look {detected}."
        return [Note(text, doubt=True)] if clash else []
    if detected == "linear" and named:
        return [Note(f"Its description says {named}, but the values are linear.")]
    if detected == "log2" and named in ("ln", "log10"):
        text = f"Its values were taken as log2, but its description says {named}. Check `scale`."
        return [Note(text, doubt=True)]
    if detected == "log2" and not named and spread.is_centred(measured.channels):
        text = "Log ratios of unstated base, taken as log2. Another `scale` changes only log2fc."
        return [Note(text)]
    return []


def _take_log2(values: Floats, spread: _Spread) -> list[Note]:
    if spread.high <= 0:
        raise InputError("none of its values is positive, so they are not linear. Change `scale`.")
    # Among small values, a floor of 1 would erase half the data.
    floor = 1.0 if spread.q99 > 100 else values[values > 0].min()
    raised = int((values < floor).sum()) if spread.low < floor else 0
    if raised:
        np.maximum(values, floor, out=values)
    np.log2(values, out=values)
    text = f"{counted(raised, 'value')} below {floor:g} raised to it before taking logarithms."
    return [Note(text)] if raised else []
