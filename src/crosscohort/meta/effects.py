"""Classical pooling of effect sizes."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy import special

from crosscohort.errors import InputError
from crosscohort.meta import pooling
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats, ratio
from crosscohort.stats.tails import log_two_sided_normal, log_two_sided_t

Weights = Literal["variance", "bootstrap", "detection"]


def classical(
    estimate_tau2: Callable[[Floats, Floats, Any], Floats] | None,
    studies: Summaries,
    rng: np.random.Generator | None = None,
    knapp_hartung: bool = False,
    weights: Weights = "variance",
) -> Combined:
    """Test the inverse-variance mean, allowing for the tau² that `estimate_tau2` finds.

    Knapp and Hartung's (2003) t test has its scale held at one or more; without that floor,
    studies that agree by chance give a standard error of zero.
    """
    variance = studies["se"] ** 2
    if weights == "bootstrap":
        from crosscohort.meta.bootstrapped import bootstrap_variances  # few runs need it

        assert rng is not None
        variance = bootstrap_variances(studies, rng)
    effect, variance = pooling.filled(studies["effect"], variance)
    df = (studies.counts - 1).astype(np.float64)
    tau2 = np.zeros(df.size) if estimate_tau2 is None else estimate_tau2(effect, variance, df)
    quality = _quality(studies) if weights == "detection" else None
    fit = pooling.pool(effect, (1 if quality is None else quality) / (variance + tau2))
    error = fit.variance
    if quality is not None:
        error = error**2 * (fit.weights * quality).sum(axis=0)
    if knapp_hartung:
        error = error * np.maximum(ratio(fit.q, df), 1)
    se = np.sqrt(error)
    z = fit.mean / se

    def details() -> dict[str, Floats]:
        margin = se * (_t_critical(df) if knapp_hartung else special.ndtri(0.975))
        columns = {"se": se, "ci_low": fit.mean - margin, "ci_high": fit.mean + margin}
        if estimate_tau2 is None:
            return columns
        # Higgins, Thompson and Spiegelhalter (2009); it needs three studies.
        reach = _t_critical(df - 1) * np.sqrt(error + tau2)
        return columns | {"tau2": tau2, "pi_low": fit.mean - reach, "pi_high": fit.mean + reach}

    log_p = log_two_sided_t(z, df) if knapp_hartung else log_two_sided_normal(z)
    return Combined(log_p, np.sign(z), fit.mean, details)


fixed_effect = partial(classical, None)
dersimonian_laird = partial(classical, pooling.dersimonian_laird)
reml = partial(classical, pooling.reml)
paule_mandel = partial(classical, pooling.paule_mandel)


def _t_critical(df: Floats) -> Floats:
    table = special.stdtrit(np.arange(df.max() + 1), 0.975)
    return (
        np.where(df > 0, table[np.maximum(df, 0).astype(int)], np.nan)
        if table.size
        else df * np.nan
    )


def _quality(studies: Summaries) -> Floats:
    """Hu, Greenwood and Beyene (2005). A study without detection p-values keeps its full weight."""
    detected = studies["detected"]
    if np.isnan(detected).all():
        raise InputError("no study has detection p-values. Give a study `detection:`.")
    return np.where(np.isnan(detected), 1.0, np.maximum(detected, 1e-6))
