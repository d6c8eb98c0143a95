"""Bayes factors for a t statistic. The p-value stays that of the t test, for pooling."""

from typing import Literal

import numpy as np
from scipy import special

from crosscohort.de.limma import ordinary
from crosscohort.de.model import Tested, fit_design
from crosscohort.de.two_sample import welch_t
from crosscohort.design import Design
from crosscohort.stats.arrays import Floats, in_slices, ratio
from crosscohort.stats.tails import log_two_sided_t, one_sided

Restriction = Literal["none", "up", "down"]
# A Cauchy prior on the effect is a normal one whose variance g is inverse-gamma. The integrand is
# smooth in log g, so even steps converge very fast.
_STEP = 0.5
_LOG_G = np.arange(-4, 20, _STEP)
_LOG_WEIGHT = np.log(_STEP) - 0.5 * (np.log(2 * np.pi) + _LOG_G + np.exp(-_LOG_G))


def jzs(values: Floats, design: Design, scale: float = 0.5**0.5) -> Tested:
    """The Jeffreys-Zellner-Siow Bayes factor for any change (Rouder et al. 2009)."""
    return savage_dickey(values, design, scale)


def savage_dickey(
    values: Floats,
    design: Design,
    scale: float = 1.0,
    restrict: Restriction = "none",
    equal_variance: bool = True,
) -> Tested:
    """The prior over the posterior density of the effect at zero (Wetzels et al. 2009).

    It is integrated rather than sampled. Unequal variances enter through Welch's t and df.
    """
    tested = ordinary(values, design)
    t, df = tested.statistic, tested.df
    if not equal_variance:
        t, df = welch_t(values, design)
    # With pairs, the effect is in units of the differences' SD.
    size = ratio(1 + (design.pair is not None), fit_design(values, design)[0].unscaled_variance)
    log_bf = np.concatenate(
        [
            log_bayes_factor(t[genes], df[genes], size[genes] * scale**2, restrict)
            for genes in in_slices(t.size, _LOG_G.size, 100_000)
        ]
    )
    return tested.retested(t, log_two_sided_t(t, df), df, log_bf=log_bf)


def log_bayes_factor(t: Floats, df: Floats, size: Floats, restrict: Restriction) -> Floats:
    """`size` is the effective sample size times the squared scale of the Cauchy prior."""
    t, df, widening = t[:, None], df[:, None], 1 + size[:, None] * np.exp(_LOG_G)
    misfit = df + t * t / widening
    terms = _LOG_WEIGHT - 0.5 * (np.log(widening) + (df + 1) * np.log(misfit / (df + t * t)))
    if restrict != "none":
        # Given g, the effect's posterior is a t distribution; the prior has half on each side.
        posterior_t = t * np.sqrt((1 - 1 / widening) * (df + 1) / misfit)
        log_p = log_two_sided_t(posterior_t, df + np.ones_like(misfit))
        against_up, against_down = one_sided(log_p, posterior_t)
        terms += np.log(2) + (against_down if restrict == "up" else against_up)
    return np.asarray(special.logsumexp(terms, axis=1))
