"""Turn the samples' attributes into a design."""

import re
from typing import Any

import numpy as np

from crosscohort.config.section import Extract
from crosscohort.config.study import Event, StudySettings
from crosscohort.design import Design
from crosscohort.errors import InputError, listing
from crosscohort.prepare.labels import Selection, matching
from crosscohort.sources.samples import MISSING, Samples, loose_name, loose_value
from crosscohort.stats.arrays import Flags, Floats, Integers, codes, indicators

NO_PARTNER = "its partner is missing or left out"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")
_YES, _NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")


def build_design(
    samples: Samples, settings: StudySettings, selection: Selection, spline_df: int = 3
) -> Design:
    """The design of the included samples, after leaving out those that it cannot describe."""

    def required(source: str | Extract, key: str) -> Any:
        values = np.array(single_values(samples, source, key))
        if selection.included.any() and (values[selection.included] == "").all():
            raise InputError(f"none of its included samples has a value for `{key}`. Change it.")
        selection.leave_out(
            values == "", f"no value for {source if isinstance(source, str) else key}"
        )
        return values

    event = settings.event
    sources = {key: getattr(settings, key) for key in ("time", "batch", "subject")}
    sources["event"] = event.column if isinstance(event, Event) else event
    sources["column"] = None if settings.groups else settings.column
    texts = {key: required(source, key) for key, source in sources.items() if source}
    adjusters = {
        key: {name: required(name, key) for name in getattr(settings, key)}
        for key in ("covariates", "confounders")
    }
    if settings.has_series_as_batch:
        series = required("series", "series")
        texts["batch"] = np.char.add(series, np.char.add(" ", texts.get("batch", "")))
    if settings.pair:
        texts["pair"] = required(settings.pair, "pair")
        _leave_out_unpaired(samples.names, texts["pair"].tolist(), selection)

    keep = selection.included
    if not keep.any():
        raise InputError("no sample is left. Check its labels, `where` and `exclude`.")
    kept = {key: values[keep].tolist() for key, values in texts.items()}
    parts: dict[str, Any] = {k: codes(kept[k]) for k in ("batch", "pair", "subject") if k in kept}
    if len(set(kept.get("subject", []))) == keep.sum():  # none is repeated
        del parts["subject"]
    for key, attributes in adjusters.items():
        columns = {
            name: _columns(name, values[keep].tolist()) for name, values in attributes.items()
        }
        parts |= {key: np.hstack(list(columns.values()))} if columns else {}
    names = tuple(name for name, part in columns.items() for _ in part.T)
    parts |= _outcome(samples, settings, selection, kept)
    return Design(
        **parts, confounder_names=names, surrogates=settings.surrogates, spline_df=spline_df
    )


def complete_pairs(pair: Integers, included: Flags) -> Flags:
    """The included samples whose partner is included too."""
    return np.asarray(included & (np.bincount(pair, included)[pair] == 2))


def _outcome(
    samples: Samples, settings: StudySettings, selection: Selection, texts: dict[str, list[str]]
) -> dict[str, Any]:
    keep = selection.included
    groups = np.array(selection.groups)[keep]
    if settings.ratio:
        return {"ratio": np.where(groups == "case/control", 1.0, -1.0)}
    if settings.classes:
        return {"classes": groups}
    if "column" in texts:
        return {"measure": _numbers(texts["column"], "`column`")}
    parts: dict[str, Any] = {"case": groups == "case"} if settings.groups else {}
    if "time" in texts:
        parts["time"] = _numbers(texts["time"], "`time`")
    if settings.event is None:
        return parts
    if (parts["time"] < 0).any():
        raise InputError(f"`time` has the negative value {parts['time'].min():g}. Mend it.")
    if isinstance(settings.event, Event):
        event = matching(samples, settings.event.column, settings.event.value, "event")[keep]
    elif odd := sorted(set(texts["event"]) - {*_YES, *_NO}):
        raise InputError(
            f"`event` must be 0 or 1, but has: {listing(odd)}. Say which value is the event, as in "
            f"{{column: {settings.event}, is: {odd[0]}}}."
        )
    else:
        event = np.isin(texts["event"], _YES)
    limit = settings.censor_at or np.inf
    event &= parts["time"] <= limit
    for index, happened in zip(np.flatnonzero(keep), event, strict=True):
        selection.groups[index] = "event" if happened else "censored"
    return {"time": np.minimum(parts["time"], limit), "event": event}


def single_values(samples: Samples, source: str | Extract, key: str) -> list[str]:
    column = samples.column(source if isinstance(source, str) else source.column, key)
    texts = [" | ".join(values) for values in column]
    if isinstance(source, Extract):
        found = (re.search(source.matches, text, re.IGNORECASE) for text in texts)
        texts = [(match[1 if match.re.groups else 0] or "") if match else "" for match in found]
    return [
        "" if text in MISSING or text == "unknown" else text for text in map(loose_value, texts)
    ]


def _leave_out_unpaired(names: list[str], pair: list[str], selection: Selection) -> None:
    members: dict[tuple[str, str], list[str]] = {}
    for index in np.flatnonzero(selection.included):
        members.setdefault((pair[index], selection.groups[index]), []).append(names[index])
    for (value, group), crowd in members.items():
        if len(crowd) > 1:
            raise InputError(
                f'pair "{value}" has {len(crowd)} {group}s ({listing(crowd, 4)}), and repeats of '
                "one subject are not independent. Use `subject` in place of `pair`."
            )
    lonely = ~complete_pairs(codes(pair), selection.included)
    if selection.included.any() and lonely[selection.included].all():
        raise InputError(
            f"no case shares its `pair` value with a control (values: {listing(pair, 4)}). "
            "Use {column: ..., matches: regex} to cut out the part that they share."
        )
    selection.leave_out(lonely, NO_PARTNER)


def _numbers(values: list[str], key: str) -> Floats:
    """Plain numbers, or numbers that all have one unit, as in "6 h"."""
    found = [_NUMBER.match(value) for value in values]
    units = [
        match and value[match.end() :].strip() for value, match in zip(values, found, strict=True)
    ]
    usual = max(units, key=units.count)
    odd = [
        v
        for v, unit in zip(values, units, strict=True)
        if unit != usual or not re.fullmatch(r"[^\d,.]*", unit or "") or unit is None
    ]
    marked = [value for value in values if "," in value]
    if (
        not odd
        and marked
        and all(re.match(r"-?[1-9]\d{0,2},\d{3}(?!\d)", value) for value in marked)
    ):
        odd = marked  # a thousand, or three decimals
    if odd:
        raise InputError(
            f'{key} must be numbers in one unit, but has the value "{odd[0]}". '
            "Give plain numbers in a `samples` table."
        )
    return np.array([float(match[0].replace(",", ".")) for match in found if match])


def attribute_columns(attributes: dict[str, list[str]], name: str) -> Floats:
    """One attribute, by its loose name, as columns of a model."""
    values = [loose_value(text) for text in attributes.get(loose_name(name), [""])]
    if not MISSING.isdisjoint(values):
        raise InputError(f'some samples have no "{name}". Give all one, or remove that covariate.')
    return _columns(name, values)


def _columns(name: str, values: list[str]) -> Floats:
    # Ages with one stray word would otherwise become dozens of categories.
    numeric = {value for value in values if _NUMBER.match(value)}
    if all(map(_NUMBER.fullmatch, values)) or len(numeric) > max(5, len(values) / 4):
        return _numbers(values, f"the covariate {name} looks numeric, so it")[:, None]
    return indicators(codes(values))[:, 1:]
