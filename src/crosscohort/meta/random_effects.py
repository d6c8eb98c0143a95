"""Random effects, with the between-study variance learnt across genes.

A few studies cannot estimate one gene's tau², but thousands of genes can estimate its
distribution. Given tau², the pooled mean is independent of the residuals, and the posterior of
tau² rests on the residuals alone; so averaging the test over that posterior keeps it valid.
"""

from dataclasses import replace

import numpy as np

from crosscohort.meta.effects import reml
from crosscohort.meta.pooling import filled, pool
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats, in_slices
from crosscohort.stats.mixture import NormalMixture

FEWEST_GENES = 10
_GRID_POINTS = 30
_EM_STEPS = 200


def random_effects(studies: Summaries) -> Combined:
    """Test whether a gene's effect, averaged over the population of studies, is zero."""
    if studies.genes.height < FEWEST_GENES:
        return replace(
            reml(studies.renamed(effect="plain_effect", se="plain_se"), knapp_hartung=True),
            note=f"Fewer than {FEWEST_GENES} genes cannot share information, so each was pooled "
            "alone: unmoderated effects, REML and the modified Knapp-Hartung test.",
        )
    # Hedges and Olkin's transform of g. Without it a few huge effects would widen every gene's
    # tau. Other effects need none, and a vast constant makes it the identity.
    scale = np.sqrt(8) if studies.outcome == "two-class" else 1e8
    g = studies["effect"] / scale
    mean, tau2 = posterior(scale * np.arcsinh(g), studies["se"] ** 2 / (1 + g**2))

    def back(stabilised: Floats) -> Floats:
        return np.asarray(scale * np.sinh(stabilised / scale))

    estimate = mean.mean()

    def details() -> dict[str, Floats]:
        new_study = replace(mean, variances=mean.variances + tau2[:, None])
        bounds = map(back, (*mean.interval(), *new_study.interval()))
        se = mean.sd() * np.cosh(estimate / scale)
        return {
            "se": se,
            **dict(zip(("ci_low", "ci_high", "pi_low", "pi_high"), bounds, strict=True)),
        }

    return Combined(mean.log_two_sided(), np.sign(estimate), back(estimate), details)


def posterior(effect: Floats, variance: Floats) -> tuple[NormalMixture, Floats]:
    """Each gene's mean effect as a mixture over a grid of tau², and that grid.

    Arrays are studies by genes, on a scale where the variance does not depend on the effect.
    """
    smallest = np.sqrt(np.nanmin(variance)) / 8
    largest = max(4 * np.nanmax(np.abs(effect)), 80 * smallest)
    grid = np.append(0.0, np.geomspace(smallest, largest, _GRID_POINTS - 1)) ** 2

    absent = np.isnan(effect)
    effect, variance = filled(effect, variance)
    means, variances, log_likelihood = np.empty((3, grid.size, effect.shape[1]))
    for genes in in_slices(effect.shape[1], len(effect), 40_000):
        y, v, gaps = (part[:, genes].astype(np.float64) for part in (effect, variance, absent))
        # The logarithm is dear, and a product of ten weights cannot overflow.
        tens = np.ones((min(len(y), 10), -(-len(y) // 10), y.shape[1]))
        factors = tens.reshape(-1, y.shape[1])[: len(y)]
        for j, tau2 in enumerate(grid):
            fit = pool(y, 1 / (v + tau2))
            means[j, genes], variances[j, genes] = fit.mean, fit.variance
            np.add(fit.weights, gaps, out=factors)
            log_weights = np.log(tens.prod(axis=0)).sum(axis=0)
            log_likelihood[j, genes] = (log_weights + np.log(fit.variance) - fit.q) / 2
    log_likelihood -= log_likelihood.max(axis=0)

    # The floor changes no sum, and keeps slow subnormal numbers out of the loop.
    likelihood = np.exp(np.maximum(log_likelihood, -300))
    prior = np.full(grid.size, 1 / grid.size)
    for _ in range(_EM_STEPS):
        # One pseudo-gene, spread over the grid, keeps a large tau possible.
        genes = prior * (likelihood @ (1 / (prior @ likelihood))) + 1 / grid.size
        prior = genes / genes.sum()
    log_weight = log_likelihood + np.log(prior)[:, None] - np.log(prior @ likelihood)
    return NormalMixture(log_weight, means, variances), grid
