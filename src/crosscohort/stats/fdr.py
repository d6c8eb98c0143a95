"""Adjustment for testing many genes."""

import numpy as np

from crosscohort.stats.arrays import Floats


def adjust(log_p: Floats, method: str = "bh") -> Floats:
    """Adjusted p-values; NaN marks a gene that was not tested.

    `bh` is Benjamini and Hochberg (1995), `by` Benjamini and Yekutieli (2001), `holm` Holm (1979).
    """
    tested = int((~np.isnan(log_p)).sum())
    order, ranks = np.argsort(log_p)[:tested], np.arange(1, tested + 1)
    if method == "holm":
        scaled = np.maximum.accumulate(log_p[order] + np.log(ranks[::-1]))
    else:
        dependence = {"bh": 1.0, "by": (1 / ranks).sum()}[method]
        scaled = log_p[order] + np.log(dependence * tested / ranks)
        scaled = np.minimum.accumulate(scaled[::-1])[::-1]
    adjusted = np.full(log_p.shape, np.nan)
    adjusted[order] = np.exp(np.minimum(scaled, 0))
    return adjusted
