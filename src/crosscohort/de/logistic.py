"""Logistic regression of case status on each gene."""

import numpy as np
from scipy import special

from crosscohort.de.limma import ordinary
from crosscohort.de.model import Tested
from crosscohort.design import Design
from crosscohort.stats import newton
from crosscohort.stats.arrays import Flags, Floats, Integers, in_slices, indicators, standardised
from crosscohort.stats.linear import cross_products, observed
from crosscohort.stats.tails import log_two_sided_normal


def logistic(values: Floats, design: Design) -> Tested:
    """The odds ratio per SD of expression, and the score test of it.

    A strong gene often separates the groups, which sends the usual estimate to infinity and
    Wald's p to 1. Firth's (1993) penalty keeps the estimate finite, and the score test is unharmed.
    """
    assert design.case is not None
    given = [indicators(design.blocks), *([] if design.covariates is None else [design.covariates])]
    vectors, sizes, _ = np.linalg.svd(np.hstack(given), full_matrices=False)
    others = vectors[:, sizes > 1e-10 * sizes[0]] * np.sqrt(design.size)
    log_or, se, z = np.empty((3, len(values)))
    for genes in in_slices(len(values), max(design.size, others.shape[1] ** 2), 60_000):
        x = standardised(values[genes])
        start = np.zeros((len(x), others.shape[1] + 1))
        plain, penalised = (_derivatives(x, others, design.case, f) for f in (False, True))
        fitted, _, covariance = newton.maximise(penalised, start, start.shape[1])
        log_or[genes], se[genes] = fitted[:, -1], np.sqrt(np.abs(covariance[:, -1, -1]))
        z[genes], _ = newton.score_test(plain, start)
    tested = ordinary(values, design)
    log_or, se, z = (np.where(tested.usable, part, np.nan) for part in (log_or, se, z))
    estimates = {"odds_ratio": np.exp(log_or), "log_or": log_or, "log_or_se": se + 0 * log_or}
    return tested.retested(z, log_two_sided_normal(z), sign=np.sign(z), **estimates)


def _derivatives(values: Floats, others: Floats, case: Flags, firth: bool) -> newton.Derivatives:
    gene, seen = observed(values)
    width = others.shape[1] + 1
    products = (others[:, :, None] * others[:, None]).reshape(len(others), -1)

    def information_of(weight: Floats, x: Floats) -> Floats:
        information = np.empty((len(x), width, width))
        information[:, :-1, :-1] = cross_products(weight, others, others)
        information[:, -1, :-1] = information[:, :-1, -1] = (weight * x) @ others
        information[:, -1, -1] = np.einsum("gi,gi,gi->g", weight, x, x)
        return information

    def derivatives(coefficients: Floats, which: Integers) -> tuple[Floats, Floats]:
        x, mask = gene[which], seen if len(seen) == 1 else seen[which]
        chance = special.expit(coefficients[:, :-1] @ others.T + coefficients[:, -1:] * x)
        residual, weight = (case - chance) * mask, chance * (1 - chance) * mask
        information = information_of(weight, x)
        if firth:
            covariance = newton.inverse(information)
            leverage = covariance[:, :-1, :-1].reshape(len(x), -1) @ products.T
            leverage += x * (2 * covariance[:, -1, :-1] @ others.T + x * covariance[:, -1, -1:])
            leverage *= weight
            residual += leverage * (0.5 - chance)
            # The penalty acts as extra half-observations, which also steady the steps.
            information = information_of(weight * (1 + leverage), x)
        return np.column_stack([residual @ others, (residual * x).sum(axis=1)]), information

    return derivatives
