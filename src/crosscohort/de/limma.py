"""The moderated t test, and Hedges' g from the same fit."""

import numpy as np

from crosscohort.de.model import Tested, fit_design
from crosscohort.stats.arrays import Floats, ratio
from crosscohort.stats.tails import log_two_sided_t
from crosscohort.stats.variance_prior import fit_prior
from crosscohort.study import Design

# A prior may claim infinite df; an effect's variance should never rest on that.
_MOST_PRIOR_DF = 2000


def moderated_t(values: Floats, design: Design) -> Tested:
    """Test each gene for a difference between cases and controls (Smyth 2004).

    The effect divides that difference by the within-group SD from a model with group and batch
    alone. Pairs and covariates thus narrow its standard error without inflating it. A gene with no
    residual variance keeps limma's t but gets no effect, which keeps it out of any pooling.
    """
    full = fit_design(values, design)
    prior = fit_prior(full.residual_variance, full.df)
    error = np.sqrt(full.unscaled_variance * prior.posterior(full.residual_variance, full.df))
    t = ratio(full.coefficient, error)
    df = np.minimum(full.df + prior.df, full.df.sum())

    within, within_prior = full, prior
    if design.pair is not None or design.covariates is not None:
        within = fit_design(values, Design(design.case, design.batch))
        within_prior = fit_prior(within.residual_variance, within.df)
    difference = np.where(full.residual_variance == 0, np.nan, full.coefficient)
    effect, se = _hedges_g(
        difference,
        error,
        within_prior.posterior(within.residual_variance, within.df),
        within.df + min(within_prior.df, _MOST_PRIOR_DF),
    )
    plain_error = np.sqrt(full.unscaled_variance * full.residual_variance)
    plain = _hedges_g(difference, plain_error, within.residual_variance, within.df)
    return Tested(full.coefficient, effect, se, t, df, log_two_sided_t(t, df), *plain)


def _hedges_g(
    difference: Floats, error: Floats, variance: Floats, df: Floats
) -> tuple[Floats, Floats]:
    sd = np.sqrt(variance)
    # The bias correction falls to zero at one degree of freedom.
    correction = 1 - 3 / (4 * np.where(df > 1, df, np.nan) - 1)
    g = correction * ratio(difference, sd)
    se = np.sqrt(ratio(error, sd) ** 2 + g**2 / (2 * (df + 2)))
    return np.where(np.isnan(se), np.nan, g), se
