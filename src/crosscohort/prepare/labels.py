"""Put the samples into their groups, and say why the others are left out."""

import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np

from crosscohort.config.section import Label, Matches
from crosscohort.config.study import StudySettings
from crosscohort.errors import InputError, listing
from crosscohort.sources.samples import Column, Samples, loose_value
from crosscohort.stats.arrays import Flags
from crosscohort.study import Note


@dataclass
class Selection:
    """One entry a sample. A sample is included for as long as it has no reason against it."""

    groups: list[str]
    reasons: list[str]
    notes: list[Note] = field(default_factory=list)

    @property
    def included(self) -> Flags:
        return np.array([not reason for reason in self.reasons])

    def leave_out(self, which: Flags, reason: str) -> None:
        for index in np.flatnonzero(which & self.included):
            self.reasons[index] = reason


def select(samples: Samples, settings: StudySettings) -> Selection:
    """Apply `exclude`, `where` and the groups' labels. A value that matches nothing is an error."""
    selection = Selection([settings.ratio or ""] * len(samples.names), [""] * len(samples.names))
    rows = samples.rows_for(list(settings.exclude))
    for row, (name, reason) in zip(rows, settings.exclude.items(), strict=True):
        if row is None:
            raise InputError(
                f'`exclude` names "{name}", which is not one of its samples '
                f"({listing(samples.names, 4)}). Correct the name."
            )
        selection.reasons[row] = f"excluded: {reason}"
    for name, label in settings.where.items():
        kept = matching(samples, name, label, "where")
        selection.leave_out(~kept, f"where: {name} is not {_shown(label)}")
    if settings.column and settings.groups:
        _assign_groups(samples, settings.column, settings, selection)
    return selection


def matching(samples: Samples, name: str, label: Label, key: str) -> Flags:
    """The samples whose attribute has this label. `key` is the setting that gives both."""
    column = samples.column(name, key)
    if problem := _unmatched(column, label, name, key):
        raise InputError(problem)
    return _matching(column, label)


def _assign_groups(
    samples: Samples, name: str, settings: StudySettings, selection: Selection
) -> None:
    column, labels = samples.column(name, "column"), settings.groups
    members = {group: _matching(column, label) for group, label in labels.items()}
    for group, label in labels.items():
        if problem := _unmatched(column, label, name, "classes" if settings.classes else group):
            raise InputError(problem + _one_group(members, labels))
    channels = sorted(samples.find(name), key=lambda key: key.endswith("(ch2)"))
    if settings.ratio:
        members = _orientations(samples, channels, settings)
    claims = np.sum(list(members.values()), axis=0)
    selection.groups = np.select(list(members.values()), list(members), "").tolist()

    others = {
        v for index in np.flatnonzero((claims == 0) & selection.included) for v in column[index]
    }
    selection.leave_out(claims == 0, "in neither group")
    meant = [
        v for label in labels.values() if not isinstance(label, Matches) for v in _values(label)
    ]
    if slips := sorted(value for value in others if any(_is_slip(value, v) for v in meant)):
        text = f"Left out, though nearly a group's label: {listing(slips)}. List it if it is meant."
        selection.notes.append(Note(text, doubt=True))
    if (torn := np.flatnonzero((claims > 1) & selection.included)).size:
        first, second, *_ = (group for group, flags in members.items() if flags[torn[0]])
        examples = (f'{samples.names[i]} ("{" | ".join(column[i])}")' for i in torn)
        shared = " If case and control share each array, set `ratio`." * (len(channels) > 1)
        raise InputError(
            f"both `{first}` and `{second}` match {listing(examples, 3)}. "
            f"Narrow one of them.{shared}"
        )


def _orientations(
    samples: Samples, channels: list[str], settings: StudySettings
) -> dict[str, Flags]:
    """The arrays that hold a case over a control, and those that hold the reverse."""
    if len(channels) < 2:
        raise InputError(
            f"`ratio: {settings.ratio}` needs {settings.column} for both channels. If every array "
            "has the same orientation, set `ratio: case/control` and no labels."
        )
    above, below = (
        samples.attributes[key] for key in channels[:: 1 if settings.ratio == "ch1/ch2" else -1]
    )
    case, control = settings.groups.values()
    return {
        "case/control": _matching(above, case) & _matching(below, control),
        "control/case": _matching(above, control) & _matching(below, case),
    }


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


def _one_group(members: dict[str, Flags], labels: dict[str, Label]) -> str:
    """Say so where the study seems to hold one group, since no label can mend that."""
    if not any(flags.all() for flags in members.values()):
        return ""
    sizes = listing(
        f"{members[group].sum()} {_shown(label, '')}" for group, label in labels.items()
    )
    return (
        f" If it holds one group only ({sizes}), remove it: group cannot be separated from study."
    )


def _values(label: str | list[str]) -> list[str]:
    return [label] if isinstance(label, str) else label


def _shown(label: Label, quote: str = '"') -> str:
    if isinstance(label, Matches):
        return f"/{label.matches}/"
    return " or ".join(f"{quote}{value}{quote}" for value in _values(label))
