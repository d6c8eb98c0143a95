"""Methods that shift, or shift and scale, each gene in each batch."""

import numpy as np

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.stats.arrays import Floats, has_spread, ratio, zero_filled


def none(values: Floats, batches: Batches) -> Adjusted:
    return Adjusted(values)


def mean_center(values: Floats, batches: Batches) -> Adjusted:
    """Give each gene the mean zero in every batch (Sims et al. 2008)."""
    batches.require(2)
    return Adjusted(batches.moved(values, None, -batches.means(values)))


def standardize(values: Floats, batches: Batches) -> Adjusted:
    """Give each gene the mean zero and the SD one in every batch; a constant gene becomes zero."""
    batches.require(2)
    n, mean, squares = batches.moments(values).transpose(0, 2, 1)
    gain = zero_filled(ratio(1.0, np.sqrt(ratio(squares * has_spread(n, mean, squares), n - 1))))
    return Adjusted(batches.moved(values, gain, -mean * gain), is_log2=False, is_equalised=True)
