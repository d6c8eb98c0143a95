"""Bayesian estimation with heavy-tailed groups (BEST; Kruschke 2013)."""

import numpy as np
from scipy import special

from crosscohort.de.limma import effects_alone
from crosscohort.de.model import Tested
from crosscohort.de.two_sample import sides
from crosscohort.design import Design
from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats, has_spread, in_slices, ratio, row_moments
from crosscohort.stats.tails import log_two_sided_t

# The groups share their tail weight nu, with an exponential prior of mean 29 on nu - 1.
_EXCESS = np.geomspace(150, 0.3, 9)
_NORMALITY = 1 + _EXCESS
_LOG_PRIOR = np.log(_EXCESS) - _EXCESS / 29
_STEPS = 8


def best(values: Floats, design: Design) -> Tested:
    """Each group is t-distributed with its own centre and spread, under flat priors.

    In place of sampling, each value of nu gets a Laplace approximation with t tails, and these are
    averaged by their evidence. p is twice the posterior probability of the less likely sign.
    """
    groups = sides(values, design)
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = [
            _posterior([group[genes] for group in groups])
            for genes in in_slices(len(values), design.size, 60_000)
        ]
    difference, scale, df, normality = np.concatenate(parts, axis=1)
    t, margin = ratio(difference, scale), special.stdtrit(df, 0.975) * scale
    return effects_alone(values, design).retested(
        t,
        log_two_sided_t(t, df),
        df,
        sign=np.sign(difference),
        difference=difference,
        difference_low=difference - margin,
        difference_high=difference + margin,
        probability_up=special.stdtr(df, t),
        normality=normality,
    )


def _posterior(groups: list[Floats]) -> Floats:
    centre, error, log_evidence, df = np.stack([_one_group(group) for group in groups], axis=1)
    log_weight = _LOG_PRIOR[:, None] + log_evidence.sum(axis=0)
    weight = np.exp(log_weight - log_weight.max(axis=0))
    weight /= weight.sum(axis=0)
    difference = (weight * centre.sum(axis=0)).sum(axis=0)
    errors = (weight * error).sum(axis=1)
    total = errors.sum(axis=0) + (weight * (centre.sum(axis=0) - difference) ** 2).sum(axis=0)
    # The tails of a sum of t variables are nearly as heavy as those of its parts.
    joint_df = errors.sum(axis=0) / (errors / df[:, 0]).sum(axis=0)
    return np.stack([difference, np.sqrt(total), joint_df, _NORMALITY @ weight])


def _one_group(values: Floats) -> Floats:
    """For each nu: the centre, its squared scale, the log evidence and the df of its posterior."""
    n, centre, squares = row_moments(values)
    (y, seen), df = linear.observed(values), np.where(n > 2, n - 2, np.nan)
    variance, results = np.where(has_spread(n, centre, squares), squares / df, np.nan), []
    floor = 1e-6 * variance  # tied values could otherwise pull the spread to zero
    for nu in _NORMALITY:
        for _ in range(_STEPS):
            residual = y - centre[:, None]
            weight = seen / (nu + residual * residual / variance[:, None])
            total, pull = weight.sum(axis=1), np.einsum("gi,gi->g", weight, residual)
            spread = np.einsum("gi,gi,gi->g", weight, residual, residual) - pull**2 / total
            # Integrating over the centre and a flat prior on the spread each cost one df.
            centre, variance = centre + pull / total, np.maximum((nu + 1) * spread / df, floor)
        z2 = (y - centre[:, None]) ** 2 / (nu * variance[:, None])
        curvature = (nu + 1) / nu * (seen * (1 - z2) / (1 + z2) ** 2).sum(axis=1)
        error = variance / np.maximum(curvature, 0.25 * n * (nu + 1) / (nu + 3))
        spread_curvature = 2 * (nu + 1) * (seen * z2 / (1 + z2) ** 2).sum(axis=1)
        likelihood = n * (-special.betaln(nu / 2, 0.5) - 0.5 * np.log(nu * variance))
        likelihood -= (nu + 1) / 2 * (seen * np.log1p(z2)).sum(axis=1)
        evidence = likelihood + 0.5 * np.log(error * variance / spread_curvature)
        results.append([centre, error, evidence, df])
    return np.stack(results, axis=1)
