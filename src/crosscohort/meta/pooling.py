"""Weighted means and between-study variances. Arrays are studies by genes, NaN for absent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, ratio, zero_filled

_MOST_STEPS = 200


@dataclass(frozen=True)
class Pooled:
    mean: Floats
    variance: Floats
    q: Floats  # the weighted sum of squares about the mean
    weights: Floats


def filled(effect: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """An absent study as a zero of infinite variance, which needs no special care."""
    absent = np.isnan(effect + variance)
    return np.where(absent, 0, effect), np.where(absent, np.inf, variance)


def pool(effect: Floats, weights: Floats) -> Pooled:
    """The weighted mean of filled effects (Cochran 1954); NaN where no study has weight."""
    variance = ratio(1.0, weights.sum(axis=0))
    mean = np.einsum("k...,k...->...", weights, effect) * variance
    residual = effect - mean
    residual *= residual
    return Pooled(mean, variance, np.einsum("k...,k...->...", weights, residual), weights)


def dersimonian_laird(effect: Floats, variance: Floats, df: Any) -> Floats:
    """The moment estimate of tau², from filled arrays and the number of studies less one."""
    fixed = pool(effect, 1 / variance)
    squared = np.einsum("k...,k...->...", fixed.weights, fixed.weights)
    return np.fmax(
        ratio(fixed.q - df, (1 / fixed.variance - squared * fixed.variance) * (df > 0)), 0
    )


def paule_mandel(effect: Floats, variance: Floats, df: Any) -> Floats:
    """The tau² at which Q equals its df. Q is convex, so Newton's steps rise to it from zero."""

    def step(y: Floats, fit: Pooled, df: Floats) -> Floats:
        return ratio(fit.q - df, ((fit.weights * (y - fit.mean)) ** 2).sum(axis=0))

    return _iterate(step, effect, variance, df, np.zeros(effect.shape[1]))


def reml(effect: Floats, variance: Floats, df: Any) -> Floats:
    """The restricted maximum-likelihood tau² (Viechtbauer 2005), from the moment estimate."""

    def step(y: Floats, fit: Pooled, df: Floats) -> Floats:
        w, v = fit.weights, fit.variance
        w2, pulls = w * w, w * (y - fit.mean)
        sum2, pulls2 = w2.sum(axis=0), pulls * pulls
        score = pulls2.sum(axis=0) - 1 / v + v * sum2
        expected = sum2 - 2 * v * np.einsum("kg,kg->g", w2, w) + (v * sum2) ** 2
        cubic = np.einsum("kg,kg->g", w, pulls2) - v * np.einsum("kg,kg->g", w, pulls) ** 2
        # Newton's step where the likelihood is clearly concave, else a stretched scoring step.
        return ratio(score, np.maximum(2 * cubic - expected, expected / 4))

    return _iterate(step, effect, variance, df, dersimonian_laird(effect, variance, df))


def _iterate(step: Any, effect: Floats, variance: Floats, df: Floats, tau2: Floats) -> Floats:
    """Follow the steps to their root, bisecting whenever one leaves what is known to bracket it."""
    result, going = tau2.copy(), np.arange(tau2.size)
    low, high = np.full(tau2.size, -1.0), np.full(tau2.size, np.inf)
    for _ in range(_MOST_STEPS):
        change = zero_filled(step(effect, pool(effect, 1 / (variance + tau2)), df))
        low, high = np.where(change > 0, tau2, low), np.where(change < 0, tau2, high)
        updated = np.maximum(tau2 + change, 0)
        astray = ((updated <= low) | (updated >= high)) & (np.abs(updated - tau2) > 1e-12 * tau2)
        updated[astray] = (np.maximum(low, 0) + high)[astray] / 2
        result[going] = updated
        moving = np.abs(updated - tau2) > 1e-6 * (updated + variance.min(axis=0))
        if not moving.any():
            break
        going, tau2, low, high, df = (part[moving] for part in (going, updated, low, high, df))
        effect, variance = effect.compress(moving, axis=1), variance.compress(moving, axis=1)
    return result


def heterogeneity(effect: Floats, variance: Floats) -> dict[str, Floats]:
    """Cochran's Q and its p-value, I² in percent, and DerSimonian and Laird's tau²."""
    effect, variance = filled(effect, variance)
    q, df = pool(effect, 1 / variance).q, np.isfinite(variance).sum(axis=0) - 1
    return {
        "tau2": dersimonian_laird(effect, variance, df),
        "i2": 100 * np.maximum(q - df, 0) / np.maximum(q, 1),
        "q": q,
        "q_p": special.chdtrc(df, q),
    }


def mean_of(values: Floats, variance: Floats) -> Floats:
    """The inverse-variance mean over the studies that have a value."""
    values, variance = filled(values, variance)
    return pool(values, 1 / variance).mean
