"""Empirical Bayes shrinkage of gene variances (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, zero_filled
from crosscohort.stats.smooth import natural_spline


@dataclass(frozen=True)
class VariancePrior:
    """One entry a gene. The df are infinite when genes vary no more than sampling explains."""

    variance: Floats
    df: Floats

    def posterior(self, variances: Floats, df: Floats) -> Floats:
        if not self.df.any():
            return variances
        own_share = df / (df + self.df)
        return own_share * zero_filled(variances) + (1 - own_share) * self.variance


def no_prior(genes: int) -> VariancePrior:
    return VariancePrior(np.full(genes, np.nan), np.zeros(genes))


def fit_prior(variances: Floats, df: Floats, level: Floats | None = None) -> VariancePrior:
    """Match the moments of the log variances to a scaled F distribution, as limma 3.54 does.

    With `level`, the prior variance follows a spline in it. With fewer than three genes there is
    no prior, and variances stay as they are.
    """
    usable, genes = df > 0, len(df)
    if usable.sum() < 3:
        return no_prior(genes)
    variances, half_df = variances[usable], df[usable] / 2
    # A zero variance has no logarithm.
    variances = np.maximum(variances, 1e-5 * (float(np.median(variances)) or 1.0))
    levels, counts = np.unique(half_df, return_counts=True)
    bias = np.log(levels) - special.digamma(levels)
    logs = np.log(variances) + bias[levels.searchsorted(half_df)]

    centre, terms = np.full(genes, logs.mean()), 1
    if level is not None and np.ptp(level[usable]) > 0:
        wanted = 2 + (logs.size >= 6) + (logs.size >= 30)
        knots = np.unique(np.quantile(level[usable], np.linspace(0, 1, wanted)))
        basis = np.column_stack([np.ones(genes), natural_spline(zero_filled(level), knots)])
        centre, terms = basis @ np.linalg.lstsq(basis[usable], logs)[0], knots.size
    spread = ((logs - centre[usable]) ** 2).sum() / (logs.size - terms)
    excess = spread - np.average(special.polygamma(1, levels), weights=counts)
    if excess <= 0:
        common = np.exp(centre) if terms > 1 else np.full(genes, variances.mean())
        return VariancePrior(common, np.full(genes, np.inf))
    half = _inverse_trigamma(excess)
    return VariancePrior(np.exp(centre + special.digamma(half)) / half, np.full(genes, 2 * half))


def _inverse_trigamma(target: float) -> float:
    """Newton's method on 1/trigamma, which is almost a straight line."""
    x = 0.5 + 1 / target
    for _ in range(50):
        value = special.zeta(2, x)
        step = value * (1 - value / target) / (-2 * special.zeta(3, x))
        x += step
        if abs(step) < 1e-12 * x:
            break
    return float(x)
