"""Turn two-colour arrays so that every ratio is the specimen over the common reference."""

import numpy as np

from crosscohort.config.study import StudySettings
from crosscohort.errors import InputError, listing
from crosscohort.prepare.assay import field_of
from crosscohort.sources.samples import Samples, loose_value
from crosscohort.stats.arrays import Flags, Floats, row_means
from crosscohort.stats.correlation import correlations
from crosscohort.study import Note

# Specimens differ from a common reference much alike, so swapped arrays mirror the others.
_CLEAR_CORRELATION = 0.4


def orient(values: Floats, samples: Samples, settings: StudySettings) -> list[Note]:
    """Change the signs of `values` in place: as `flip` says, or else as dye swaps need."""
    if settings.flip is not None:
        return _flip_as_told(values, samples, settings.flip)
    text = (
        "Two-colour arrays: the values are taken as specimen over reference. If they are the "
        "reverse, every sign is wrong: set `flip: all`. If they are right, `flip: none` says so."
    )
    notes, swapped = [Note(text, doubt=True)], _dye_swaps(samples, settings.column or "source")
    if not swapped.any():
        return notes
    names = listing(np.array(samples.names)[swapped])
    # Some submitters have already undone the swap, so only the values can tell.
    profiles = np.column_stack([row_means(values[:, which]) for which in (swapped, ~swapped)])
    likeness = correlations(profiles)[0, 1]
    if not abs(likeness) > _CLEAR_CORRELATION:
        raise InputError(
            f"{names} have the specimen in the other channel or dye (a dye swap), and their values "
            "do not tell whether their signs are reversed. List them under `flip` if they are, and "
            "else set `flip: none`. If case and control share each array, set `ratio`."
        )
    values[:, swapped] *= np.sign(likeness)
    verdict = "were reversed" if likeness < 0 else "had been set right already"
    return [*notes, Note(f"Dye swaps: the signs of {names} {verdict} (r = {likeness:.2f}).")]


def _flip_as_told(values: Floats, samples: Samples, flip: str | list[str]) -> list[Note]:
    names = samples.names if flip == "all" else [] if flip == "none" else flip
    rows = samples.rows_for(list(names))
    if odd := [name for name, row in zip(names, rows, strict=True) if row is None]:
        raise InputError(f"`flip` names {listing(odd)}, which it does not include. Remove them.")
    values[:, [row for row in rows if row is not None]] *= -1
    return [Note(f"Signs reversed, as `flip` says: {listing(names)}.")] if names else []


def _dye_swaps(samples: Samples, column: str) -> Flags:
    """The arrays that are laid out unlike most."""
    arrangements = []
    for name in ("source", *samples.find(column)[:1]):
        name = name.removesuffix(" (ch2)")
        first, second = (
            [loose_value(" ".join(values)) for values in field_of(samples, key)]
            for key in (name, f"{name} (ch2)")
        )
        # A value that changes channel: the common reference, or the blank opposite a specimen.
        apart = [(a, b) for a, b in zip(first, second, strict=True) if a != b]
        moved = {a for a, _ in apart} & {b for _, b in apart}
        arrangements.append([str(bool(moved) and a == min(moved)) for a in first])
    arrangements.append([loose_value(" ".join(dyes)) for dyes in field_of(samples, "label")])
    for arrangement in arrangements:
        # On a tie, the first array is the usual one.
        swapped = np.array(arrangement) != max(arrangement, key=arrangement.count)
        if swapped.any():
            break
    return np.asarray(swapped)
