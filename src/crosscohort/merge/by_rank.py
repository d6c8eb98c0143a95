"""Methods that keep only each sample's order of the genes."""

import numpy as np

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.stats.arrays import Floats, row_quantiles, row_ranks


def quantile(values: Floats, batches: Batches) -> Adjusted:
    """Give every sample the mean of the samples' distributions (Bolstad et al. 2003)."""
    rows = np.ascontiguousarray(values.T)
    ordered = np.sort(rows, axis=1)
    for row in ordered[np.isnan(ordered[:, -1]).nonzero()[0].min(initial=len(ordered)) :]:
        seen = row[~np.isnan(row)]
        if 0 < seen.size < row.size:
            row[:] = np.interp(np.linspace(0, seen.size - 1, row.size), np.arange(seen.size), seen)
    target = ordered.mean(axis=0, where=~np.isnan(ordered[:, :1]))
    return Adjusted(_to_distribution(rows, target))


def mrs(values: Floats, batches: Batches, reference: str | None = None) -> Adjusted:
    """Median rank scores (Warnat et al. 2005): others take the reference's sorted gene medians."""
    kept = batches.codes == batches.largest(reference)
    medians = np.sort(row_quantiles(values[:, kept], [0.5])[0])
    scores = values.copy()
    scores[:, ~kept] = _to_distribution(values.T[~kept], medians[~np.isnan(medians)])
    return Adjusted(scores)


def gq(values: Floats, batches: Batches, reference: str | None = None) -> Adjusted:
    """Gene quantiles (Xia et al. 2009): `mrs`, then each gene gets the reference's median."""
    batches.require(2)
    scores = mrs(values, batches, reference).values
    medians = np.column_stack([row_quantiles(scores[:, m], [0.5])[0] for m in batches.members])
    shifts = np.nan_to_num(medians[:, [batches.largest(reference)]] - medians)
    return Adjusted(scores + shifts.take(batches.codes, axis=1))


def qd(values: Floats, batches: Batches, bins: int = 8) -> Adjusted:
    """Quantile discretisation (Warnat et al. 2005): equal bins, the middle two of them zero."""
    ranks = np.floor(row_ranks(np.ascontiguousarray(values.T))).T
    level = np.ceil(ranks * bins / np.maximum((~np.isnan(values)).sum(axis=0), 1)) - bins // 2
    return Adjusted(level - (level > 0), is_log2=False, is_discrete=True)


def _to_distribution(rows: Floats, target: Floats) -> Floats:
    """From samples by genes to genes by samples. Tied ranks fall between the target's values."""
    result, places = np.full(rows.shape, np.nan), np.arange(target.size, dtype=np.float64)
    for row, out in zip(rows, result, strict=True):
        order = np.argsort(row)[: np.count_nonzero(~np.isnan(row))]
        ordered = row[order]
        first = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
        lengths = np.diff(first, append=order.size)
        middle = (first + (lengths - 1) / 2) * ((target.size - 1) / max(order.size - 1, 1))
        out[order] = np.repeat(np.interp(middle, places, target), lengths)
    return np.ascontiguousarray(result.T)
