"""Correlation with missing values."""

import numpy as np

from crosscohort.stats.arrays import Floats, ratio, zero_filled


def correlations(values: Floats, fewest: int = 3) -> Floats:
    """Pearson's r for each pair of columns over the rows both have; NaN below `fewest` rows."""
    missing, x = np.isnan(values), zero_filled(values)
    # Without gaps all pairs share their rows, and one column of sums broadcasts.
    seen = 1.0 - missing if missing.any() else np.ones((len(x), 1))
    n = np.maximum(seen.T @ seen, 1)
    sums, squares = x.T @ seen, (x * x).T @ seen
    spread = np.maximum(squares - sums**2 / n, 0) * (n >= fewest)
    return ratio(x.T @ x - sums * sums.T / n, np.sqrt(spread * spread.T))
