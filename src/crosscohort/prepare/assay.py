"""Refuse samples that do not measure what the analysis compares."""

import numpy as np

from crosscohort.config.model import StudySettings
from crosscohort.errors import InputError, listing
from crosscohort.sources.measured import Measured
from crosscohort.sources.samples import Column, Samples, loose_value
from crosscohort.stats.arrays import Flags, Floats
from crosscohort.study import Note


def check_assay(
    measured: Measured, settings: StudySettings, included: Flags, organism: str | None
) -> list[Note]:
    """Check GEO's record of the included samples. `organism` is the Latin name, if one is set."""
    samples = measured.samples.take(np.array(measured.samples.names)[included].tolist())
    molecules = _distinct(samples, "molecule")
    if other := [name for name in molecules if name in ("genomic DNA", "protein")]:
        raise InputError(
            f"its samples are {listing(other)}, not expression. Change `platform` or the series."
        )
    others = [name for name in _distinct(samples, "organism") if name != organism]
    if organism and others:
        raise InputError(
            f"it has samples of {listing(others)}, but the genes are those of {organism}. "
            "Set `genes.organism`, or keep one organism with `where`."
        )
    if measured.channels == 1 or settings.ratio:
        return []
    _refuse_dye_swaps(samples, settings.column or "source")
    text = (
        "Two-colour arrays: the values are taken as specimen over reference. If they are the "
        "reverse, every sign is wrong: swap `case` and `control`."
    )
    return [Note(text, doubt=True)]


def check_ratios(medians: Floats) -> list[Note]:
    """Tested as ratios, intensities would make every gene a finding."""
    if np.nanmedian(np.abs(medians)) > 2:
        raise InputError(
            "`ratio` is set, but its values are not log ratios around zero. Remove `ratio`, or set "
            "`scale`."
        )
    text = (
        "Ratios hide the spread between subjects, so g takes an array's two samples as "
        "independent. If they are of one person, it is too large."
    )
    return [Note(text)]


def _field(samples: Samples, name: str) -> Column:
    # A characteristic of the same name displaces GEO's field.
    column = samples.attributes.get(f"sample_{name}") or samples.attributes.get(name)
    return column or [()] * len(samples.names)


def _distinct(samples: Samples, name: str) -> list[str]:
    return sorted({value for values in _field(samples, name) for value in values})


def _refuse_dye_swaps(samples: Samples, column: str) -> None:
    """The sign of a ratio flips with the channel that holds the specimen."""
    arrangements = [list(_field(samples, "label"))]
    for name in ("source", *samples.find(column)[:1]):
        name = name.removesuffix(" (ch2)")
        first, second = (
            [loose_value(" ".join(values)) for values in _field(samples, key)]
            for key in (name, f"{name} (ch2)")
        )
        # A value that changes channel: the common reference, or the blank opposite a specimen.
        apart = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
        moved = {a for a, _ in apart} & {b for _, b in apart}
        arrangements.append([(min(moved),) if moved and a == min(moved) else () for a in first])
    for arrangement in arrangements:
        usual = max(sorted(set(arrangement)), key=arrangement.count)
        swapped = [n for n, each in zip(samples.names, arrangement, strict=True) if each != usual]
        if swapped:
            raise InputError(
                f"{listing(swapped)} have the specimen in the other channel or dye (a dye swap), "
                "so their signs may be reversed. Leave them out with `exclude`."
            )
