"""Turn `pair`, `batch` and `covariates` into a design."""

import re

import numpy as np

from crosscohort.config.model import Extract, StudySettings
from crosscohort.errors import InputError, listing
from crosscohort.prepare.labels import Selection
from crosscohort.sources.samples import MISSING, Samples, loose_value
from crosscohort.stats.arrays import Flags, Floats, Integers, codes, indicators
from crosscohort.study import Design

NO_PARTNER = "its partner is missing or left out"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")


def build_design(samples: Samples, settings: StudySettings, selection: Selection) -> Design:
    """The design of the included samples, after leaving out those that it cannot describe."""

    def required(source: str | Extract, key: str) -> list[str]:
        values = _single_values(samples, source, key)
        name = source if isinstance(source, str) else "pair"
        absent = np.array([not value for value in values])
        if selection.included.any() and absent[selection.included].all():
            raise InputError(f"none of its cases and controls has a value for `{key}`. Change it.")
        selection.leave_out(absent, f"no value for {name}")
        return values

    batch = required(settings.batch, "batch") if settings.batch else None
    covariates = {name: required(name, "covariates") for name in settings.covariates}
    pair = required(settings.pair, "pair") if settings.pair else None
    if pair:
        _refuse_crowded_pairs(samples.names, pair, selection)
        lonely = ~complete_pairs(codes(pair), selection.included)
        if selection.included.any() and lonely[selection.included].all():
            raise InputError(
                f"no case shares its `pair` value with a control (values: {listing(pair, 4)}). "
                "Use {column: ..., matches: regex} to cut out the part that they share."
            )
        selection.leave_out(lonely, NO_PARTNER)

    keep = selection.included
    columns = [
        _columns(name, np.array(values)[keep].tolist()) for name, values in covariates.items()
    ]
    return Design(
        selection.case[keep],
        batch=codes(np.array(batch)[keep]) if batch else None,
        pair=codes(np.array(pair)[keep]) if pair else None,
        covariates=np.hstack(columns) if columns else None,
    )


def complete_pairs(pair: Integers, included: Flags) -> Flags:
    """The included samples whose partner is included too."""
    return np.asarray(included & (np.bincount(pair, included)[pair] == 2))


def _single_values(samples: Samples, source: str | Extract, key: str) -> list[str]:
    column = samples.column(source if isinstance(source, str) else source.column, key)
    texts = [" | ".join(values) for values in column]
    if isinstance(source, Extract):
        found = (re.search(source.matches, text, re.IGNORECASE) for text in texts)
        texts = [(match[1 if match.re.groups else 0] or "") if match else "" for match in found]
    return [
        "" if text in MISSING or text == "unknown" else text for text in map(loose_value, texts)
    ]


def _refuse_crowded_pairs(names: list[str], pair: list[str], selection: Selection) -> None:
    members: dict[tuple[str, bool], list[str]] = {}
    for index in np.flatnonzero(selection.included):
        members.setdefault((pair[index], bool(selection.case[index])), []).append(names[index])
    for (value, is_case), crowd in members.items():
        if len(crowd) > 1:
            raise InputError(
                f'pair "{value}" has {len(crowd)} {"cases" if is_case else "controls"} '
                f"({listing(crowd, 4)}), and repeats of one subject are not independent. "
                "Keep one with `exclude` or `where`, or change `pair`."
            )


def _columns(name: str, values: list[str]) -> Floats:
    is_number = [bool(_NUMBER.fullmatch(value)) for value in values]
    if all(is_number):
        return np.array([float(value.replace(",", ".")) for value in values])[:, None]
    # Ages with a unit, or one stray word, would otherwise become dozens of categories.
    if len({value for value in values if _NUMBER.match(value)}) > max(5, len(values) / 4):
        odd = values[is_number.index(False)]
        raise InputError(
            f'the covariate {name} looks numeric, but has the value "{odd}". '
            "Give plain numbers in a `samples` table, or use `batch` if these are categories."
        )
    return indicators(codes(values))[:, 1:]
