"""Decide which samples are cases, which are controls, and why the others are left out."""

import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np

from crosscohort.config.model import Label, Matches, StudySettings
from crosscohort.errors import InputError, listing
from crosscohort.sources.samples import Column, Samples, loose_value
from crosscohort.stats.arrays import Flags
from crosscohort.study import Note


@dataclass
class Selection:
    """One entry a sample. A sample is included for as long as it has no reason against it."""

    case: Flags
    control: Flags
    reasons: list[str]
    notes: list[Note] = field(default_factory=list)

    @property
    def included(self) -> Flags:
        return np.array([not reason for reason in self.reasons])

    def leave_out(self, which: Flags, reason: str) -> None:
        for index in np.flatnonzero(which & self.included):
            self.reasons[index] = reason


def select(samples: Samples, settings: StudySettings) -> Selection:
    """Apply `exclude`, `where`, `case` and `control`. A value that matches nothing is an error."""
    column = samples.column(settings.column, "column")
    case, control = _matching(column, settings.case), _matching(column, settings.control)
    for key, label in (("case", settings.case), ("control", settings.control)):
        if problem := _unmatched(column, label, settings.column, key):
            raise InputError(problem + _one_group(case, control, settings))
    selection = Selection(case, control, [""] * len(column))

    rows = samples.rows_for(list(settings.exclude))
    for row, (name, reason) in zip(rows, settings.exclude.items(), strict=True):
        if row is None:
            raise InputError(
                f'`exclude` names "{name}", which is not one of its samples '
                f"({listing(samples.names, 4)}). Correct the name."
            )
        selection.reasons[row] = f"excluded: {reason}"
    for name, label in settings.where.items():
        values = samples.column(name, "where")
        if problem := _unmatched(values, label, name, "where"):
            raise InputError(problem)
        selection.leave_out(~_matching(values, label), f"where: {name} is not {_shown(label)}")
    neither = ~case & ~control & selection.included
    selection.leave_out(neither, "in neither group")
    others = {value for index in np.flatnonzero(neither) for value in column[index]}
    labels = [
        v
        for each in (settings.case, settings.control)
        if not isinstance(each, Matches)
        for v in _values(each)
    ]
    if slips := sorted(value for value in others if any(_is_slip(value, v) for v in labels)):
        text = f"Left out, though nearly a group's label: {listing(slips)}. List it if it is meant."
        selection.notes.append(Note(text, doubt=True))

    both = np.flatnonzero(case & control & selection.included)
    if both.size:
        examples = (f'{samples.names[i]} ("{" | ".join(column[i])}")' for i in both)
        raise InputError(
            f"both `case` and `control` match {listing(examples, 3)}. Narrow one of them."
        )
    return selection


def _matching(column: Column, label: Label) -> Flags:
    if isinstance(label, Matches):
        pattern = re.compile(label.matches, re.IGNORECASE)
        return np.array([any(map(pattern.search, values)) for values in column])
    wanted = {_comparable(value) for value in _values(label)}
    return np.array([not wanted.isdisjoint(map(_comparable, values)) for values in column])


def _comparable(value: str) -> str:
    # Spreadsheets and data frames write the label 1 as 1.0.
    return re.sub(r"^(\d+)\.0$", r"\1", loose_value(value)).removesuffix(".")


def _is_slip(value: str, label: str) -> bool:
    """Another spelling, as tumour is of tumor; not another grade, nor a negation."""
    words, meant = (re.findall(r"[\w+]+", loose_value(text)) for text in (value, label))
    if len(words) != len(meant) or (words == meant and value[-1:] in "+-"):
        return False
    return all(
        a == b
        or (
            a[0] == b[0]
            and (a + b).isalpha()
            and len(a) > 3
            and SequenceMatcher(None, a, b).ratio() > 0.8
        )
        for a, b in zip(words, meant, strict=True)
    )


def _unmatched(column: Column, label: Label, name: str, key: str) -> str:
    for part in [label] if isinstance(label, Matches) else _values(label):
        if not _matching(column, part).any():
            counts = Counter(value for values in column for value in values)
            seen = listing((f"{value} ({n})" for value, n in counts.most_common()), most=20)
            return (
                f"no sample has {name} = {_shown(part)}. Values seen: {seen or 'none'}. "
                f"Change `{key}`."
            )
    return ""


def _one_group(case: Flags, control: Flags, settings: StudySettings) -> str:
    """Say so where the study seems to hold one group, since no label can mend that."""
    if not (case.all() or control.all()):
        return ""
    return (
        f" If it holds one group only ({case.sum()} {_shown(settings.case, '')}, {control.sum()} "
        f"{_shown(settings.control, '')}), remove it: group cannot be separated from study."
    )


def _values(label: str | list[str]) -> list[str]:
    return [label] if isinstance(label, str) else label


def _shown(label: Label, quote: str = '"') -> str:
    if isinstance(label, Matches):
        return f"/{label.matches}/"
    return " or ".join(f"{quote}{value}{quote}" for value in _values(label))
