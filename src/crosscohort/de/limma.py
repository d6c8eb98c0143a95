"""Linear-model tests: t for one tested column and F for several, moderated or plain."""

from dataclasses import replace

import numpy as np

from crosscohort.de.effects import fisher_z, standardised_differences
from crosscohort.de.model import Tested, fit_design, terms_of
from crosscohort.de.voom import precision_weights
from crosscohort.design import Design
from crosscohort.method import SIGNED
from crosscohort.stats.arrays import Floats, ratio, row_means, row_ranks
from crosscohort.stats.linear import Fit
from crosscohort.stats.robust_prior import fit_robust_prior
from crosscohort.stats.tails import log_f_tail, log_two_sided_t
from crosscohort.stats.variance_prior import VariancePrior, fit_prior, no_prior


def moderated(values: Floats, design: Design, trend: bool = False, robust: bool = False) -> Tested:
    """The moderated t or F test (Smyth 2004); for counts, with the weights of voom.

    A gene with no residual variance keeps limma's statistic but is not usable for pooling.
    """
    return _with_p(*_fitted(values, design, trend, robust, moderate=True))


def ordinary(values: Floats, design: Design) -> Tested:
    """Student's t test, least-squares regression, or the analysis of variance."""
    return _with_p(*_fitted(values, design))


def effects_alone(values: Floats, design: Design) -> Tested:
    """As `ordinary`, with every p-value 1, for a test that puts its own in their place."""
    return _fitted(values, design)[0]


def correlation(values: Floats, design: Design, ranks: bool = False) -> Tested:
    """Pearson's or Spearman's correlation, partial if there are covariates, tested by t."""
    tested = ordinary(values, design)
    if not ranks:
        return tested
    assert design.measure is not None
    ranked = replace(design, measure=row_ranks(design.measure[None])[0])
    fit, _ = fit_design(row_ranks(values), ranked)
    # Fieller, Hartley and Pearson (1957) give the variance of z for ranks.
    estimates = fisher_z(fit, inflation=1.06) | {"sign": np.sign(fit.coefficient)}
    t, df = _statistic(fit, no_prior(len(values)), is_signed=True)
    return tested.retested(t, log_two_sided_t(t, df), df, **estimates)


def _with_p(tested: Tested, tested_df: Floats | None) -> Tested:
    if tested_df is None:
        return replace(tested, log_p=log_two_sided_t(tested.statistic, tested.df))
    return replace(tested, log_p=log_f_tail(tested.statistic, tested_df, tested.df))


def _fitted(
    values: Floats,
    design: Design,
    trend: bool = False,
    robust: bool = False,
    moderate: bool = False,
) -> tuple[Tested, Floats | None]:
    """All but the p-values; and, if the statistic is F, the df of its numerator."""
    weights = None
    if design.library is not None and moderate:
        if design.subject is None and design.confounders is None:
            weights = precision_weights(values, design.library, terms_of(design))
        # Where a gene's model is its own, the trend in the variance goes into the prior.
        trend |= weights is None
    level = row_means(values) if trend else None

    def prior_of(fit: Fit) -> VariancePrior:
        return (fit_robust_prior if robust else fit_prior)(fit.residual_variance, fit.df, level)

    full, estimates = fit_design(values, design, weights)
    prior, is_signed = prior_of(full), design.outcome in SIGNED
    used = prior if moderate else no_prior(len(values))
    statistic, df = _statistic(full, used, is_signed)
    usable = ~np.isnan(statistic) & (full.residual_variance != 0)
    if is_signed:
        estimates |= {"log2fc": full.coefficient, "sign": np.sign(full.coefficient)}
        estimates |= {"log2fc_se": _error(full, used)}
    if design.outcome == "continuous":
        estimates |= fisher_z(full)
    elif design.outcome == "two-class":
        within, within_prior = full, prior
        if set(design.features) - {"batch"}:
            within = _within_groups(values, design, weights)
            within_prior = prior_of(within)
        # The effect is moderated whatever the test, so that it means the same in every study.
        unit = 1.0 if weights is None else (1 / weights).mean(axis=1)
        estimates |= standardised_differences(full, _error(full, prior), within, within_prior, unit)
    if is_signed:
        unknown = ~usable | np.isnan(estimates["se"])
        estimates |= {key: np.where(unknown, np.nan, estimates[key]) for key in ("effect", "se")}
    tested = Tested(statistic, df, 0 * statistic, usable, estimates)
    return tested, None if is_signed else full.tested_df


def _statistic(fit: Fit, prior: VariancePrior, is_signed: bool) -> tuple[Floats, Floats]:
    df = np.minimum(fit.df + prior.df, fit.df.sum())
    if is_signed:
        return ratio(fit.coefficient, _error(fit, prior)), df
    variance = prior.posterior(fit.residual_variance, fit.df)
    return ratio(ratio(fit.explained, fit.tested_df), variance), df


def _error(fit: Fit, prior: VariancePrior) -> Floats:
    return np.sqrt(fit.unscaled_variance * prior.posterior(fit.residual_variance, fit.df))


def _within_groups(values: Floats, design: Design, weights: Floats | None) -> Fit:
    fit, _ = fit_design(values, Design(design.case, design.batch, ratio=design.ratio), weights)
    # A ratio hides the spread between subjects; its two samples are taken as independent.
    return (
        fit if design.ratio is None else replace(fit, residual_variance=fit.residual_variance / 2)
    )
