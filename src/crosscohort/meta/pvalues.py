"""Combinations of p-values.

Each is one-sided by default, so that up in one study and down in another is no agreement: the
method is run for each direction, and the better result is corrected for having been chosen.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats import tails
from crosscohort.stats.arrays import Floats, Integers, zero_filled
from crosscohort.stats.tails import LOG_2, log_gamma_tail, log_order_tail, log_two_sided_normal

Combiner = Callable[[Floats], Floats]


def directions(studies: Summaries) -> tuple[Floats, Floats]:
    return tails.one_sided(studies["log_p"], studies["sign"])


def sided(studies: Summaries, combine: Combiner, one_sided: bool) -> Combined:
    """Run a function of log p-values, studies by genes, in each direction or in neither."""
    if not (one_sided and studies.is_signed):
        return Combined(combine(studies["log_p"]), None)
    return better_of(*map(combine, directions(studies)))


def better_of(up: Floats, down: Floats) -> Combined:
    return Combined(np.minimum(LOG_2 + np.minimum(up, down), 0), np.sign(down - up))


def fisher(studies: Summaries, one_sided: bool = True) -> Combined:
    """Test for a change in any study: the product of the p-values (Fisher 1932; Owen 2009)."""
    return _by_product(studies, lambda log_p: zero_filled(log_p).sum(0), studies.counts, one_sided)


def _by_product(
    studies: Summaries, log_product: Combiner, terms: Integers, one_sided: bool
) -> Combined:
    """As `sided`, for a product of so many p-values. Only the better direction's tail is needed."""
    if not (one_sided and studies.is_signed):
        return Combined(log_gamma_tail(terms, -log_product(studies["log_p"])), None)
    up, down = map(log_product, directions(studies))
    tail = log_gamma_tail(terms, -np.minimum(up, down))
    return Combined(np.minimum(LOG_2 + tail, 0), np.sign(down - up))


def replicated(studies: Summaries, r: int | None = None, one_sided: bool = True) -> Combined:
    """Test for the same change in at least r studies (Benjamini and Heller 2008).

    By default r is a majority of the studies that have the gene. A gene in fewer than r studies
    gets no p-value.
    """
    counts = studies.counts
    needed = counts // 2 + 1 if r is None else np.full_like(counts, r)
    weaker = np.arange(len(studies.studies))[:, None] >= needed - 1

    def log_product(log_p: Floats) -> Floats:
        total = np.einsum("kg,kg->g", zero_filled(np.sort(log_p, axis=0)), weaker)
        return np.where(counts >= needed, total, np.nan)

    return _by_product(studies, log_product, np.maximum(counts - needed + 1, 1), one_sided)


def stouffer(studies: Summaries, weighted: bool = False, one_sided: bool = True) -> Combined:
    """Test for a change in any study: the sum of normal scores, weighted by √n on request."""

    def total(scores: Floats) -> Floats:
        if not weighted:
            return np.asarray(zero_filled(scores).sum(axis=0) / np.sqrt(studies.counts))
        sizes = zero_filled(studies["n"])
        return np.asarray(zero_filled(scores * np.sqrt(sizes)).sum(0) / np.sqrt(sizes.sum(0)))

    if one_sided and studies.is_signed:
        z = total(-studies["sign"] * special.ndtri_exp(studies["log_p"] - LOG_2))
        return Combined(log_two_sided_normal(z), np.sign(z))
    # A p-value of exactly 1 would otherwise outweigh any evidence.
    scores = special.ndtri_exp(np.minimum(studies["log_p"], -1e-16))
    return Combined(special.log_ndtr(total(scores)), None)


def minp(studies: Summaries, one_sided: bool = True) -> Combined:
    """Test for a change in any study: the smallest p-value (Tippett 1931)."""
    return _ordered(studies, np.ones_like(studies.counts), one_sided)


def maxp(studies: Summaries, one_sided: bool = True) -> Combined:
    """Favour a change in all studies: the largest p-value (Wilkinson 1951)."""
    return _ordered(studies, studies.counts, one_sided)


def rop(studies: Summaries, r: int | None = None, one_sided: bool = True) -> Combined:
    """Favour a change in most studies: the r-th smallest p-value (Song and Tseng 2014).

    r is 70% of the studies by default. For a gene that some lack, it keeps its share.
    """
    share = 0.7 if r is None else min(r / len(studies.studies), 1)
    return _ordered(studies, np.ceil(share * studies.counts - 1e-9).astype(np.int64), one_sided)


def _ordered(studies: Summaries, r: Integers, one_sided: bool) -> Combined:
    k = studies.counts

    def pick(log_p: Floats) -> Floats:
        if (r == 1).all() or (r == k).all():  # the extremes need no sort
            return np.asarray((np.fmin if (r == 1).all() else np.fmax).reduce(log_p, axis=0))
        return np.asarray(np.sort(log_p, axis=0)[r - 1, np.arange(r.size)])

    if not (one_sided and studies.is_signed):
        return Combined(log_order_tail(pick(studies["log_p"]), r, k), None)
    up, down = map(pick, directions(studies))
    best = np.minimum(up, down)
    single = log_order_tail(best, r, k)
    # Exactly: twice one direction's chance, less the chance that both reach it.
    shared = _both_directions(np.exp(best), r, k) / np.maximum(np.exp(single), 1e-300)
    return Combined(np.minimum(single + np.log(2 - shared.clip(0, 1)), 0), np.sign(down - up))


def _both_directions(level: Floats, r: Integers, k: Integers) -> Floats:
    """The chance that r of k uniform values lie below `level`, and r above 1 - `level`."""
    chance, possible = np.zeros(level.size), (2 * r <= k) | (level > 0.5)
    level, r, k = level[possible], r[possible], k[possible]
    edge = np.minimum(level, 1 - level)
    # Given a values in the low edge, the count in the high edge is binomial.
    for a in range(k.max(initial=0) + 1):
        rest, odds = np.maximum(k - a, 0), edge / (1 - edge)
        mass = special.comb(k, a) * edge**a * (1 - edge) ** rest
        narrow = (a >= r) * special.bdtrc(np.minimum(r - 1, rest), rest, odds)
        wide = (a <= k - r) * special.bdtr(np.minimum(k - r, rest), rest, odds)
        chance[possible] += mass * np.where(level > 0.5, wide, narrow)
    return chance


def edgington(studies: Summaries, one_sided: bool = True) -> Combined:
    """Favour a change in most studies: the sum of the p-values (Edgington 1972)."""
    k = studies.counts

    def combine(log_p: Floats) -> Floats:
        largest = np.fmax.reduce(log_p, axis=0)
        log_sum = largest + np.log(np.nansum(np.exp(log_p - largest), axis=0))
        # Irwin and Hall's distribution by its recurrence, whose terms are all positive.
        points = np.exp(log_sum) - np.arange(k.max() + 1)[:, None]
        chances, log_scale = (points > 0) * 1.0, np.zeros(k.size)
        result = k * log_sum - special.gammaln(k + 1)  # exact for a sum up to 1
        for n in range(1, k.max() + 1):
            x = points[: len(chances) - 1].clip(0, n)
            chances = (x * chances[:-1] + (n - x) * chances[1:]) / n
            top = np.maximum(chances[0], 1e-300)
            chances, log_scale = chances / top, log_scale + np.log(top)
            result = np.where((k == n) & (log_sum > 0), log_scale, result)
        return np.asarray(result)

    return sided(studies, combine, one_sided)


def tpm(studies: Summaries, cutoff: float = 0.05, one_sided: bool = True) -> Combined:
    """Test for a change in any study: the product of the p-values up to `cutoff` (Zaykin 2002)."""
    k, j = studies.counts, np.arange(1, len(studies.studies) + 1)[:, None]
    # The two factors of the binomial chance that j p-values are small and the rest are not.
    of_small = j * np.log(cutoff) - special.gammaln(j + 1)
    of_rest = (special.xlog1py(j - 1, -cutoff) - special.gammaln(j))[:, 0]

    def combine(log_p: Floats) -> Floats:
        small = log_p <= np.log(cutoff)
        some, result = small.any(axis=0), np.zeros(k.size)
        evidence, rest = -log_p.sum(axis=0, where=small)[some], k[some] - j
        terms = special.gammaln(k[some] + 1) + of_small + of_rest[rest.clip(0)]
        terms += log_gamma_tail(j + 0 * rest, np.maximum(evidence + j * np.log(cutoff), 0))
        result[some] = special.logsumexp(np.where(rest >= 0, terms, -np.inf), axis=0)
        return np.minimum(result, 0)

    return sided(studies, combine, one_sided)
