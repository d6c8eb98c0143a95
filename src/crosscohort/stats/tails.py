"""Tail probabilities as natural logarithms, exact where the probability itself underflows."""

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, Integers

LOG_2 = float(np.log(2))
_UNDERFLOW = 1e-290


def log_two_sided_normal(z: Floats) -> Floats:
    return np.asarray(LOG_2 + special.log_ndtr(-np.abs(z)))


def log_two_sided_t(t: Floats, df: Floats) -> Floats:
    p = 2 * special.stdtr(df, -np.abs(t))
    log_p: Floats = np.log(np.maximum(p, _UNDERFLOW))
    far = p < _UNDERFLOW
    # p is the incomplete beta function I_x(a, 1/2) at x = 1/(1 + t²/df). Out here |t| > 36, so each
    # term of its hypergeometric series is over 80 times smaller than the last.
    a, odds = df[far] / 2, t[far] ** 2 / df[far]
    term, series = np.ones_like(a), np.ones_like(a)
    for n in range(8):
        term = -term * (n + 0.5) / ((a + 1 + n) * odds)
        series += term
    log_p[far] = (
        (0.5 - a) * np.log1p(odds)
        - 0.5 * np.log(odds)
        - special.betaln(a, 0.5)
        + np.log(series / a)
    )
    return log_p


def log_gamma_tail(shape: Integers, x: Floats) -> Floats:
    """ln Q(shape, x): the chance that a sum of `shape` unit exponentials exceeds x."""
    p = special.gammaincc(shape, x)
    log_p: Floats = np.log(np.maximum(p, _UNDERFLOW))
    far = p < _UNDERFLOW
    if far.any():
        powers = np.arange(shape[far].max())
        terms = np.outer(np.log(x[far]), powers) - special.gammaln(powers + 1)
        terms[powers >= shape[far, None]] = -np.inf
        log_p[far] = special.logsumexp(terms, axis=1) - x[far]
    return log_p


def one_sided(log_p: Floats, sign: Floats) -> tuple[Floats, Floats]:
    """Log p-values for "up" and for "down", from a two-sided test with a symmetric null."""
    near = log_p - LOG_2
    opposite = np.log1p(-np.exp(near))
    return np.where(sign > 0, near, opposite), np.where(sign > 0, opposite, near)
