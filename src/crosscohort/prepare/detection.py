"""How reliably each gene is detected, from its detection p-values."""

import numpy as np
import polars as pl

from crosscohort.errors import InputError
from crosscohort.sources.measured import Measured
from crosscohort.stats.arrays import ratio, row_means

_DETECTED = 0.05


def with_detection(genes: pl.DataFrame, detection: Measured) -> pl.DataFrame:
    """Add `detected`: the chance of p at most 0.05, if the probe's -log p is exponential.

    This follows Hu, Greenwood and Beyene (2005), but over all samples rather than by group, so
    that the weights cannot depend on the outcome.
    """
    p = detection.values
    if ((p < 0) | (p > 1)).any():
        raise InputError("`detection` must hold p-values, from 0 to 1. Check the file.")
    rate = ratio(1.0, row_means(-np.log(p.clip(1e-16, 1 - 1e-16))))
    each = pl.DataFrame({"probe": detection.probes, "detected": _DETECTED**rate})
    joined = genes.join(each.unique("probe", keep="first"), "probe", "left", maintain_order="left")
    if joined["detected"].count() < genes.height / 2:
        raise InputError("`detection` lacks most of its probes. Name the rows as in its values.")
    return joined
