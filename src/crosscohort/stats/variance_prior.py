"""Empirical Bayes shrinkage of gene variances (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, zero_filled


@dataclass(frozen=True)
class VariancePrior:
    variance: float
    df: float  # infinite when the genes vary no more than sampling explains

    def posterior(self, variances: Floats, df: Floats) -> Floats:
        if np.isinf(self.df):
            return np.full(variances.shape, self.variance)
        if self.df == 0:
            return variances
        return (self.df * self.variance + df * zero_filled(variances)) / (self.df + df)


def fit_prior(variances: Floats, df: Floats) -> VariancePrior:
    """Match the moments of the log variances to a scaled F distribution, as limma 3.54 does.

    With fewer than three genes there is no prior, and variances stay as they are.
    """
    usable = df > 0
    if usable.sum() < 3:
        return VariancePrior(np.nan, 0.0)
    variances, half_df = variances[usable], df[usable] / 2
    # A zero variance has no logarithm.
    variances = np.maximum(variances, 1e-5 * (float(np.median(variances)) or 1.0))
    levels, level_of, counts = np.unique(half_df, return_inverse=True, return_counts=True)
    logs = np.log(variances) + (np.log(levels) - special.digamma(levels))[level_of]
    excess = logs.var(ddof=1) - np.average(special.polygamma(1, levels), weights=counts)
    if excess <= 0:
        return VariancePrior(float(variances.mean()), np.inf)
    half = _inverse_trigamma(excess)
    return VariancePrior(float(np.exp(logs.mean() + special.digamma(half)) / half), 2 * half)


def _inverse_trigamma(target: float) -> float:
    """Newton's method on 1/trigamma, which is almost a straight line."""
    x = 0.5 + 1 / target
    for _ in range(50):
        value = special.polygamma(1, x)
        step = value * (1 - value / target) / special.polygamma(2, x)
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)
