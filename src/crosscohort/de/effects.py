"""Effects on one scale for every platform and design, from a linear fit."""

from typing import Any

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, ratio
from crosscohort.stats.linear import Fit
from crosscohort.stats.variance_prior import VariancePrior

# A prior may claim infinite df; an effect's variance should never rest on that.
_MOST_PRIOR_DF = 2000


def hedges_g(d: Any, error: Any, df: Any) -> tuple[Any, Any]:
    """g and its variance, from a standardised difference d and its squared standard error."""
    # The bias correction falls to zero at one degree of freedom.
    g = d * (1 - 3 / (4 * np.where(df > 1, df, np.nan) - 1))
    return g, error + g * g / (2 * (df + 2))


def standardised_differences(
    full: Fit, error: Floats, within: Fit, prior: VariancePrior, unit: Any = 1.0
) -> dict[str, Floats]:
    """Divide the contrast by the SD of `within`, the model with group and batch alone.

    Pairs and covariates thus narrow the standard error without inflating the effect. After a
    weighted fit, `unit` turns its variances into those of a typical sample.
    """
    variance, own = (
        unit * prior.posterior(within.residual_variance, within.df),
        unit * within.residual_variance,
    )
    df = within.df + np.minimum(prior.df, _MOST_PRIOR_DF)
    d, unit_error = ratio(full.coefficient, np.sqrt(variance)), ratio(error**2, variance)
    g, g_variance = hedges_g(d, unit_error, df)
    plain, plain_variance = hedges_g(
        ratio(full.coefficient, np.sqrt(own)),
        ratio(full.unscaled_variance * full.residual_variance, own),
        within.df,
    )
    # Marot et al. (2009): the exact bias correction and variance of a non-central t.
    m = np.where(df > 2, df, np.nan)
    half, which = np.unique(m / 2, return_inverse=True)  # most genes have the same
    exact = (np.exp(special.gammaln(half) - special.gammaln(half - 0.5)) / np.sqrt(half))[which]
    moderated = exact * d
    spread = exact**2 * m / (m - 2) * (unit_error + moderated**2) - moderated**2
    return {
        "effect": g,
        "se": np.sqrt(g_variance),
        "plain_effect": plain,
        "plain_se": np.sqrt(plain_variance),
        "moderated_effect": moderated,
        "moderated_se": np.sqrt(spread),
    }


def fisher_z(full: Fit, inflation: float = 1.0) -> dict[str, Floats]:
    """Fisher's z of the partial correlation. With n plain samples, its variance is 1/(n - 3)."""
    t = ratio(full.coefficient, np.sqrt(full.unscaled_variance * full.residual_variance))
    z, se = np.arcsinh(ratio(t, np.sqrt(full.df))), np.sqrt(ratio(inflation, full.df - 1))
    return {"effect": z, "se": se, "plain_effect": z, "plain_se": se, "correlation": np.tanh(z)}
