"""The linear model of a design, and the record that every per-study test returns."""

from dataclasses import dataclass

import numpy as np

from crosscohort.errors import InputError
from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats, indicators
from crosscohort.study import Design


@dataclass(frozen=True)
class Tested:
    """One entry a gene, case minus control; NaN where the data give no answer."""

    log2fc: Floats
    effect: Floats
    se: Floats
    statistic: Floats
    df: Floats
    log_p: Floats
    # The effect from the gene's own variance alone, for panels too small to share information.
    plain_effect: Floats
    plain_se: Floats


def fit_design(values: Floats, design: Design) -> linear.Fit:
    """Fit group, pair, batch and covariates to each gene."""
    nuisance = [] if design.covariates is None else [design.covariates]
    blocks = np.zeros(design.case.size, np.int64) if design.batch is None else design.batch
    if design.pair is not None:
        # Only a batch that splits a pair adds anything to the pairs.
        if len(set(zip(design.pair, blocks, strict=True))) > len(set(design.pair)):
            nuisance.append(indicators(blocks))
        blocks = design.pair
    columns = np.hstack(nuisance) if nuisance else None
    return linear.fit(values, design.case.astype(np.float64), blocks, columns)


def check_design(design: Design) -> None:
    """Refuse a design in which no gene could be tested."""
    cases, controls = int(design.case.sum()), int((~design.case).sum())
    if min(cases, controls) < 2:
        raise InputError(
            f"{cases} case and {controls} control samples are left, and a test needs 2 of each. "
            "Check `case`, `control`, `where`, `exclude` and `pair`, or remove the study."
        )
    fit = fit_design(np.zeros((1, design.case.size)), design)
    if np.isnan(fit.coefficient[0]):
        raise InputError(
            "the groups are confounded with `batch` or `covariates`: no difference between cases "
            "and controls can be told from them. If that setting only restates the groups, remove "
            "it; if it is a real batch, remove the study."
        )
    if fit.df[0] < 1:
        raise InputError(
            f"its {cases + controls} samples leave no degree of freedom after `pair`, `batch` and "
            "`covariates`. Adjust for less."
        )
