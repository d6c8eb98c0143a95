"""Give samples one distribution, keeping their order of the genes."""

from collections.abc import Iterator

import numpy as np

from crosscohort.stats.arrays import Flags, Floats, in_slices, row_ranks, transposed


def by_samples(values: Floats) -> Iterator[tuple[slice, Floats]]:
    """A few samples at a time: their columns, and a copy with a row for each."""
    for columns in in_slices(values.shape[1], len(values), 500_000, least=8):
        yield columns, transposed(values[:, columns])


def sorted_samples(values: Floats) -> Iterator[Floats]:
    """Each sample's values in rising order, without its gaps."""
    for _, rows in by_samples(values):
        rows.sort(axis=1)
        yield from (row[: row.searchsorted(np.nan)] for row in rows)


def to_common_distribution(values: Floats, out: Floats | None = None) -> Floats:
    """Quantile normalisation of genes by samples (Bolstad et al. 2003)."""
    total, count = np.zeros(len(values)), 0
    for seen in filter(len, sorted_samples(values)):
        total += (
            seen
            if seen.size == total.size
            else _at(seen, np.linspace(0, seen.size - 1, total.size))
        )
        count += 1
    return to_distribution(values, total / max(count, 1), out)


def to_distribution(
    values: Floats, target: Floats, out: Floats | None = None, kept: Flags | None = None
) -> Floats:
    """Tied ranks fall between the target's values. The samples that are `kept` stay as they are."""
    out = np.empty(values.shape) if out is None else out
    for columns, rows in by_samples(values):
        wanted = np.arange(len(rows)) if kept is None else np.flatnonzero(~kept[columns])
        for run in in_slices(wanted.size, len(values), 20_000, least=1):
            ranks = row_ranks(rows[wanted[run]])
            seen = np.count_nonzero(~np.isnan(ranks), axis=1, keepdims=True)
            rows[wanted[run]] = _at(
                target, (ranks - 1) * ((target.size - 1) / np.maximum(seen - 1, 1))
            )
        out[:, columns] = rows.T
    return out


def _at(ordered: Floats, places: Floats) -> Floats:
    """As `np.interp` on whole numbers, which would search for each place."""
    below = np.fmin(places, ordered.size - 1).astype(np.intp)
    low = ordered.take(below)
    return np.asarray(low + (places - below) * (ordered.take(below + 1, mode="clip") - low))
