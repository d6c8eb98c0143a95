"""Adjustment for testing many genes."""

import numpy as np

from crosscohort.stats.arrays import Floats


def benjamini_hochberg(log_p: Floats) -> Floats:
    """Adjusted p-values (Benjamini and Hochberg 1995). NaN marks a gene that was not tested."""
    tested = int((~np.isnan(log_p)).sum())
    order = np.argsort(log_p)[:tested]
    scaled = log_p[order] + np.log(tested / np.arange(1, tested + 1))
    adjusted = np.full(log_p.shape, np.nan)
    adjusted[order] = np.exp(np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 0))
    return adjusted
