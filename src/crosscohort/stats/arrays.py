"""Array types, and summaries that skip missing values without warnings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]


def ratio(numerator: Any, denominator: Any) -> Floats:
    """Divide; NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def zero_filled(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def row_means(values: Floats) -> Floats:
    return ratio(np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1))


def row_variances(values: Floats) -> Floats:
    deviations = zero_filled(values - row_means(values)[:, None])
    return ratio(np.einsum("ij,ij->i", deviations, deviations), (~np.isnan(values)).sum(axis=1) - 1)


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


def spaced_rows(values: Floats, most: int) -> Floats:
    """At most `most` evenly spaced rows, for summaries that gain nothing from more."""
    return values[:: -(-len(values) // most) or 1]


def codes(labels: Any) -> Integers:
    """Number the distinct labels from zero."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)


def indicators(labels: Integers) -> Floats:
    """Samples by levels, with a one at each sample's level."""
    return np.asarray(labels[:, None] == np.unique(labels), dtype=np.float64)
