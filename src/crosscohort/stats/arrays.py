"""Array types, and summaries that skip missing values without warnings."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
_WORTH_SPARSE = 200_000


def ratio(numerator: Any, denominator: Any) -> Floats:
    """Divide; NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def zero_filled(values: Floats) -> Floats:
    return gaps_as(0.0, values)


def gaps_as(stand_in: float, values: Floats) -> Floats:
    filled = np.array(values, dtype=np.result_type(values, stand_in))
    np.copyto(filled, stand_in, where=np.isnan(filled))
    return filled


def _counts_and_means(values: Floats) -> tuple[Integers, Floats, Integers]:
    """Of each row; and the places of the gaps, counted along the rows."""
    sums = np.einsum("ij->i", values, dtype=np.float64)
    count, gaps = np.full(len(values), values.shape[1]), np.empty(0, np.int64)
    if np.isnan(sums).any():
        filled = values.astype(np.float64, order="C")
        gaps = np.flatnonzero(np.isnan(filled))
        filled.ravel()[gaps] = 0
        count -= np.bincount(gaps // values.shape[1], minlength=len(values))
        sums = np.einsum("ij->i", filled)
    return count, ratio(sums, count), gaps


def row_deviations(values: Floats) -> tuple[Integers, Floats, Floats]:
    """Each row's count and mean, and the values less that mean, with zero for a gap."""
    count, mean, gaps = _counts_and_means(values)
    deviations = np.subtract(values, mean[:, None], order="C")
    deviations.ravel()[gaps] = 0
    return count, mean, deviations


def centred_rows(values: Floats, kind: type = np.float64) -> Floats:
    """Each value less its row's mean, with zero for a gap."""
    centred: Floats = np.empty(values.shape, kind)
    for rows in in_slices(len(values), values.shape[1], 100_000):
        centred[rows] = row_deviations(values[rows])[2]
    return centred


def row_moments(values: Floats) -> Floats:
    """Each row's count, mean and sum of squared deviations."""
    moments = np.empty((3, len(values)))
    for rows in in_slices(len(values), values.shape[1], 100_000):
        moments[0, rows], moments[1, rows], deviations = row_deviations(values[rows])
        moments[2, rows] = np.vecdot(deviations, deviations)
    return moments


def row_means(values: Floats) -> Floats:
    means = np.empty(len(values))
    for rows in in_slices(len(values), values.shape[1], 100_000):
        means[rows] = _counts_and_means(values[rows])[1]
    return means


def row_variances(values: Floats) -> Floats:
    count, _, squares = row_moments(values)
    return ratio(squares, count - 1)


def has_spread(count: Floats, mean: Floats, squares: Floats) -> Flags:
    """Whether these moments show more spread than rounding leaves of a constant."""
    return squares > 1e-24 * count * mean**2


def standardised(values: Floats) -> Floats:
    """Rows of mean 0 and SD 1; a constant row becomes NaN."""
    count, mean, squares = row_moments(values)
    squares[~has_spread(count, mean, squares)] = np.nan
    return np.asarray((values - mean[:, None]) / np.sqrt(ratio(squares, count - 1))[:, None])


def row_quantiles(values: Floats, shares: Sequence[float]) -> Floats:
    """Linearly interpolated quantiles, shares by rows; one sort, where numpy loops over rows."""
    ordered = np.array(values, order="C")
    ordered.sort(axis=1)
    last = np.full(len(ordered), ordered.shape[1] - 1)
    gaps = np.isnan(ordered[:, -1])
    last[gaps] = np.maximum(last[gaps] - np.isnan(ordered[gaps]).sum(axis=1), 0)
    position = np.outer(shares, last)
    below, rows = position.astype(np.int64), np.arange(len(ordered))
    low, high = ordered[rows, below], ordered[rows, np.minimum(below + 1, last)]
    return np.asarray(low + (position - below) * (high - low))


def row_ranks(values: Floats) -> Floats:
    """Ranks from 1 within each row, averaged over ties; NaN stays NaN."""
    ranks, width = np.empty(values.shape), values.shape[1]
    for rows in in_slices(len(values), width, 50_000, least=1):
        some = values[rows]
        # Sorting is four times as slow with NaN, whose place only true infinity could dispute.
        gaps = np.isnan(some)
        some = gaps_as(np.inf, some) if gaps.any() and not np.isinf(some).any() else some
        order = (np.argsort(some, axis=1) + width * np.arange(len(some))[:, None]).ravel()
        ordered, places = some.ravel()[order], np.tile(np.arange(1.0, width + 1), len(some))
        # Ties are mostly few, so only the places that have one are gone over.
        is_repeat = np.append(False, ordered[1:] == ordered[:-1])[: places.size] & (places > 1)
        tied = np.flatnonzero(is_repeat | np.roll(is_repeat, -1))
        first = np.flatnonzero(~is_repeat[tied])
        lengths = np.diff(first, append=tied.size)
        places[tied] = np.repeat(places[tied[first]] + (lengths - 1) / 2, lengths)
        ranks[rows].ravel()[order] = places
        ranks[rows][gaps] = np.nan
    return ranks


def stable_order(values: Floats) -> Integers:
    """Without ties any order is the stable one, and is found four times as fast."""
    order = np.argsort(values)
    return order if (np.diff(values[order]) > 0).all() else np.argsort(values, kind="stable")


def in_slices(count: int, cells_each: int, cells: int = 250_000, least: int = 16) -> list[slice]:
    """Cut genes into runs whose working arrays stay in the processor's cache."""
    step = max(least, cells // max(cells_each, 1))
    return [slice(start, start + step) for start in range(0, count, step)]


def transposed(values: Floats) -> Floats:
    """A copy. In one go, NumPy would fetch each row from memory once for each column."""
    turned = np.empty(values.shape[::-1])
    for start in range(0, len(values), 512):
        turned[:, start : start + 512] = values[start : start + 512].T
    return turned


def spaced_rows(values: Floats, most: int) -> Floats:
    """At most `most` evenly spaced rows, for summaries that gain nothing from more."""
    return values[:: -(-len(values) // most) or 1]


def codes(labels: Any) -> Integers:
    """Number the distinct labels from zero."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)


def indicators(labels: Integers, is_sparse: bool = False) -> Floats:
    """Samples by levels, with a one at each sample's level.

    With `is_sparse`, a large one is stored sparsely, and serves only for sums and products.
    """
    levels = np.unique(labels)
    if not is_sparse or labels.size * levels.size < _WORTH_SPARSE:
        return np.asarray(labels[:, None] == levels, dtype=np.float64)
    from scipy.sparse import csr_array  # too dear an import for small studies

    places = np.arange(labels.size), codes(labels)
    return cast(Floats, csr_array((np.ones(labels.size), places)))
