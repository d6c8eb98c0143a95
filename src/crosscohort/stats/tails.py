"""Tail probabilities as natural logarithms, exact where the probability itself underflows."""

from typing import Any

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, Integers

LOG_2 = float(np.log(2))
_UNDERFLOW = 1e-290


def log_two_sided_normal(z: Floats) -> Floats:
    return np.asarray(LOG_2 + special.log_ndtr(-np.abs(z)))


def log_two_sided_t(t: Floats, df: Floats) -> Floats:
    return _deepened(2 * special.stdtr(df, -np.abs(t)), t * t, np.ones_like(df), df)


def log_f_tail(f: Floats, df1: Floats, df2: Floats) -> Floats:
    return _deepened(special.fdtrc(df1, df2, f), f, df1, df2)


def _deepened(p: Floats, f: Floats, df1: Floats, df2: Floats) -> Floats:
    """The log of an F tail `p`, recomputed wherever it is about to underflow."""
    log_p: Floats = np.log(np.maximum(p, _UNDERFLOW))
    far = p < _UNDERFLOW
    # p is the incomplete beta function I_x(a, b) at x = 1/(1 + odds). Out here each term of its
    # hypergeometric series is dozens of times smaller than the last.
    a, b, odds = df2[far] / 2, df1[far] / 2, f[far] * df1[far] / df2[far]
    term, series = np.ones_like(a), np.ones_like(a)
    for n in range(10):
        term = -term * (n + 1 - b) / ((a + 1 + n) * odds)
        series += term
    powers = (1 - a - b) * np.log1p(odds) + (b - 1) * np.log(odds)
    log_p[far] = powers - special.betaln(a, b) + np.log(series / a)
    return log_p


def log_order_tail(log_x: Floats, r: Integers, k: Integers) -> Floats:
    """The log chance that the r-th smallest of k uniform values is at most x."""
    log_x, r, k = np.broadcast_arrays(log_x, r, k)
    p = special.betainc(r, k - r + 1, np.exp(log_x))
    log_p: Floats = np.log(np.maximum(p, _UNDERFLOW))
    far = p < _UNDERFLOW
    log_p[far] = r[far] * log_x[far] - np.log(r[far]) - special.betaln(r[far], (k - r + 1)[far])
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
    opposite, is_up = np.log1p(-np.exp(near)), sign > 0
    return np.where(is_up, near, opposite), np.where(is_up, opposite, near)


def log_overlap_tail(hits: Integers, sizes: Integers, found: int, universe: int) -> Floats:
    """The log chance of so many hits or more if the findings were drawn at random (Fisher 1935)."""
    log_factorial = special.gammaln(np.arange(universe + 1) + 1.0)

    def log_choose(n: Any, k: Any) -> Any:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    mean = sizes * found / max(universe, 1)
    # Ten SDs past the largest term, the rest is lost in rounding.
    last = (np.maximum(hits, mean) + 10 * np.sqrt(mean) + 20).astype(np.int64)
    lengths = np.minimum(np.minimum(sizes, found), last) - hits + 1
    starts = lengths.cumsum() - lengths
    size, k = sizes.repeat(lengths), np.arange(lengths.sum()) + (hits - starts).repeat(lengths)
    terms = log_choose(found, k) + log_choose(universe - found, size - k)
    peaks = np.maximum.reduceat(terms, starts)
    tail = peaks + np.log(np.add.reduceat(np.exp(terms - peaks.repeat(lengths)), starts))
    return np.asarray(np.minimum(tail - log_choose(universe, sizes), 0))
