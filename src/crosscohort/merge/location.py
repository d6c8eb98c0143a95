"""Methods that shift, or shift and scale, each gene in each batch."""

import numpy as np

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.stats.arrays import Floats, has_spread, ratio, row_moments, zero_filled


def none(values: Floats, batches: Batches) -> Adjusted:
    return Adjusted(values)


def mean_center(values: Floats, batches: Batches) -> Adjusted:
    """Give each gene the mean zero in every batch (Sims et al. 2008)."""
    return Adjusted(_centred(values, batches, scale=False))


def standardize(values: Floats, batches: Batches) -> Adjusted:
    """Give each gene the mean zero and the SD one in every batch; a constant gene becomes zero."""
    return Adjusted(_centred(values, batches, scale=True), is_log2=False, is_equalised=True)


def _centred(values: Floats, batches: Batches, scale: bool) -> Floats:
    batches.require(2)
    n, mean, squares = np.stack([row_moments(values.take(m, axis=1)) for m in batches.members], -1)
    centred = values - mean.take(batches.codes, axis=1)
    if scale:
        sd = np.sqrt(ratio(squares * has_spread(n, mean, squares), n - 1))
        centred *= zero_filled(ratio(1.0, sd)).take(batches.codes, axis=1)
    return np.asarray(centred)
