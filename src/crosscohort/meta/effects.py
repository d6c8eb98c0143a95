"""Classical pooling of effect sizes. Arrays are studies by genes, with NaN for absent."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats, ratio, zero_filled
from crosscohort.stats.tails import log_two_sided_normal, log_two_sided_t


@dataclass(frozen=True)
class Pooled:
    mean: Floats
    variance: Floats
    q: Floats  # the weighted sum of squares about the mean
    weights: Floats


def pool(effect: Floats, variance: Floats) -> Pooled:
    """The inverse-variance weighted mean (Cochran 1954); NaN where no study has the gene."""
    weights = np.where(np.isnan(effect), 0.0, zero_filled(1 / variance))
    return pool_weighted(zero_filled(effect), weights)


def pool_weighted(effect: Floats, weights: Floats) -> Pooled:
    """As `pool`, for complete arrays in which an absent study has zero weight."""
    variance = ratio(1.0, weights.sum(axis=0))
    mean = np.einsum("kg,kg->g", weights, effect) * variance
    residual = effect - mean
    return Pooled(mean, variance, np.einsum("kg,kg,kg->g", weights, residual, residual), weights)


def heterogeneity(effect: Floats, variance: Floats) -> dict[str, Floats]:
    """Cochran's Q and its p-value, I² in percent, and DerSimonian and Laird's tau²."""
    fixed = pool(effect, variance)
    df = (fixed.weights > 0).sum(axis=0) - 1
    excess = np.where(df > 0, np.maximum(fixed.q - df, 0), np.nan)
    scale = 1 / fixed.variance - (fixed.weights**2).sum(axis=0) * fixed.variance
    return {
        "tau2": ratio(excess, scale),
        "i2": 100 * excess / np.maximum(fixed.q, 1),
        "q": fixed.q,
        "q_p": special.chdtrc(df, fixed.q),
    }


def reml_tau2(effect: Floats, variance: Floats) -> Floats:
    """The restricted maximum-likelihood tau², by fixed-point iteration (Viechtbauer 2005)."""
    tau2 = zero_filled(heterogeneity(effect, variance)["tau2"])
    for _ in range(2000):
        fit = pool(effect, variance + tau2)
        squared = fit.weights**2
        excess = zero_filled((effect - fit.mean) ** 2 - variance)
        updated = np.maximum(
            ratio((squared * excess).sum(axis=0), squared.sum(axis=0)) + fit.variance, 0
        )
        moved, tau2 = np.abs(updated - tau2), updated
        if not (moved > 1e-11).any():
            break
    return tau2


def fixed_effect(studies: Summaries) -> Combined:
    """Test whether the weighted mean of these studies' effects is zero (Cochran 1954)."""
    fit = pool(studies.effect, studies.se**2)
    se = np.sqrt(fit.variance)
    log_p = log_two_sided_normal(fit.mean / se)
    return _symmetric(log_p, fit.mean, se, special.ndtri(0.975))


def knapp_hartung(effect: Floats, variance: Floats) -> Combined:
    """REML random effects with Knapp and Hartung's t test, its scale held at one or more."""
    fit = pool(effect, variance + reml_tau2(effect, variance))
    df = (fit.weights > 0).sum(axis=0) - 1.0
    se = np.sqrt(fit.variance * np.maximum(ratio(fit.q, df), 1))
    return _symmetric(log_two_sided_t(fit.mean / se, df), fit.mean, se, special.stdtrit(df, 0.975))


def _symmetric(log_p: Floats, mean: Floats, se: Floats, critical: Floats) -> Combined:
    margin = critical * se
    details = {"se": se, "ci_low": mean - margin, "ci_high": mean + margin}
    return Combined(log_p, np.sign(mean), mean, lambda: details)
