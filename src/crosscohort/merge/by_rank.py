"""Methods that keep only each sample's order of the genes."""

from dataclasses import replace

import numpy as np

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.stats.arrays import Floats, in_slices, row_quantiles
from crosscohort.stats.quantiles import sorted_samples, to_common_distribution, to_distribution


def quantile(values: Floats, batches: Batches) -> Adjusted:
    """Give every sample the mean of the samples' distributions (Bolstad et al. 2003)."""
    return Adjusted(to_common_distribution(values, batches.room(values)))


def mrs(values: Floats, batches: Batches, reference: str | None = None) -> Adjusted:
    """Median rank scores (Warnat et al. 2005): others take the reference's sorted gene medians."""
    kept = batches.codes == batches.largest(reference)
    medians = np.sort(row_quantiles(values.compress(kept, axis=1), [0.5])[0])
    return Adjusted(
        to_distribution(values, medians[~np.isnan(medians)], batches.room(values), kept)
    )


def gq(values: Floats, batches: Batches, reference: str | None = None) -> Adjusted:
    """Gene quantiles (Xia et al. 2009): `mrs`, then each gene gets the reference's median."""
    batches.require(2)
    scores = mrs(values, batches, reference).values
    medians = np.column_stack([row_quantiles(part, [0.5])[0] for part in batches.parts(scores)])
    shifts = np.nan_to_num(medians[:, [batches.largest(reference)]] - medians)
    return Adjusted(replace(batches, may_overwrite=True).moved(scores, None, shifts))


def qd(values: Floats, batches: Batches, bins: int = 8) -> Adjusted:
    """Quantile discretisation (Warnat et al. 2005): equal bins, the middle two of them zero."""
    edges = np.column_stack([_edges(ordered, bins) for ordered in sorted_samples(values)])
    edges, levels = np.delete(edges, bins // 2 - 1, axis=0), batches.room(values)
    for genes in in_slices(len(values), values.shape[1], 50_000, least=4):
        passed = (values[genes] >= edges[:, None]).sum(axis=0, dtype=np.min_scalar_type(-bins))
        levels[genes] = 0 * values[genes] + (passed - (bins // 2 - 1))
    return Adjusted(levels, is_log2=False, is_discrete=True)


def _edges(ordered: Floats, bins: int) -> Floats:
    """The least value of each bin but the first. Ties go where their mean rank does."""
    if not ordered.size:
        return np.zeros(bins - 1)
    ranks = np.arange(1, bins) * ordered.size // bins + 1
    edges = ordered[ranks - 1]
    shared = (ordered.searchsorted(edges) + 1 + ordered.searchsorted(edges, "right")) / 2
    return np.where(shared >= ranks, edges, np.nextafter(edges, np.inf))
