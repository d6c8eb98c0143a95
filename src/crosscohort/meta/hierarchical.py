"""Conlon, Song and Liu's (2006) hierarchical model, fitted by empirical Bayes."""

import numpy as np
from scipy import special

from crosscohort.meta import pooling
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats

_MOST_STEPS = 300
_FEWEST_GENES = 50


def conlon(studies: Summaries) -> Combined:
    """A gene is changed in all studies or in none; each study has its own spread for either kind.

    `p` is the posterior probability of no change, and `fdr` its mean over the genes that rank at
    least as high. Effects in opposite directions both count as evidence.
    """
    effect, variance = pooling.filled(studies["effect"], studies["se"] ** 2)
    squares, absent, genes = effect**2, np.isinf(variance), effect.shape[1]

    def fit(spread: Floats, share: Floats) -> tuple[Floats, Floats]:
        """Each gene's log-likelihood at these spreads, and those that `share` favours."""
        precision = 1 / (variance + spread[:, None])
        likelihood = 0.5 * (np.log(precision + absent) - squares * precision).sum(axis=0)
        squared = precision * precision
        gain = (squares * squared - precision) @ share / np.maximum(squared @ share, 1e-300)
        return likelihood, np.maximum(spread + gain, 0)

    ceiling, common = _disagreement(effect, variance), np.zeros(len(effect))
    for _ in range(30):
        single, common = fit(np.minimum(common, ceiling), np.ones(genes))
    quiet, loud, changed = np.minimum(common / 2, ceiling), 4 * common + 0.2, np.full(genes, 0.1)
    total = -np.inf
    for _ in range(_MOST_STEPS):
        prior = changed.mean().clip(1e-6, 1 - 1e-6)
        (if_quiet, next_quiet), (if_loud, next_loud) = fit(quiet, 1 - changed), fit(loud, changed)
        if np.isfinite(total):  # the first shares say nothing of which genes are which
            quiet = np.minimum(next_quiet, ceiling)
            loud = np.maximum(next_loud, quiet)
        log_odds = if_loud - if_quiet + special.logit(prior)
        log_null, changed = special.log_expit(-log_odds), special.expit(log_odds)
        before, total = total, (if_quiet + np.log1p(-prior) - log_null).sum()
        if abs(total - before) < 1e-7 * genes:
            break

    # With no signal the two kinds merge, and their shares mean nothing.
    penalty = (len(effect) + 1) * np.log(genes) / 2
    clear = genes >= _FEWEST_GENES and total - single.sum() > penalty
    log_null = log_null if clear else np.zeros(genes)
    order, fdr = np.argsort(log_null), np.empty(genes)
    fdr[order] = np.cumsum(np.exp(log_null[order])) / np.arange(1, genes + 1)
    note = (
        f"An estimated {prior:.1%} of genes change; p is the posterior probability of no change."
        if clear
        else "Two kinds of genes fit no better than one, so none is called."
    )
    return Combined(log_null, np.sign(pooling.pool(effect, 1 / variance).mean), note=note, fdr=fdr)


def _disagreement(effect: Floats, variance: Floats) -> Floats:
    """How far each study strays from the others. Its unchanged genes can spread no more.

    Without this bound, a signal in most genes would pass for noise.
    """
    weights, seen = 1 / variance, np.isfinite(variance)
    others = ((weights * effect).sum(axis=0) - weights * effect) / (weights.sum(axis=0) - weights)
    excess = ((effect - others) ** 2 - variance).sum(axis=1, where=seen)
    return np.asarray(np.maximum(excess / np.maximum(seen.sum(axis=1), 1), 0))
