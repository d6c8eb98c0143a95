"""Combinations of ranks, with null distributions that are computed rather than simulated."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from crosscohort.meta.pvalues import better_of
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats, Integers, row_ranks, zero_filled
from crosscohort.stats.null_counts import NullCounts
from crosscohort.stats.rank_nulls import log_product_tail, log_sum_tail, log_weighted_tail
from crosscohort.stats.tails import log_order_tail

By = Literal["statistic", "log2fc"]
_LEVEL_BINS = 10


def rank_product(studies: Summaries, by: By = "statistic") -> Combined:
    """The product of a gene's ranks in one direction (Breitling et al. 2004), a rank a study."""
    return _each_way(studies, by, _product)


def rank_sum(studies: Summaries, by: By = "statistic") -> Combined:
    """The sum of a gene's ranks in one direction (Breitling and Herzyk 2005), a rank a study."""
    return _each_way(studies, by, _sum)


def product_of_ranks(studies: Summaries) -> Combined:
    """The product of the ranks of a gene's p-values, whatever their directions."""
    return Combined(_product(*_common_ranks(row_ranks(studies["log_p"]))), None)


def sum_of_ranks(studies: Summaries) -> Combined:
    """The sum of the ranks of a gene's p-values, whatever their directions."""
    return Combined(_sum(*_common_ranks(row_ranks(studies["log_p"]))), None)


def metradisc(
    studies: Summaries, rng: np.random.Generator, weighted: bool = True, permutations: int = 50
) -> Combined:
    """The mean rank from down to up, and the ranks' spread (Zintzaras and Ioannidis 2008).

    An extreme mean forces a small spread, so the spread is judged among shuffles of a like mean.
    """
    ranks = row_ranks(_strength(studies, "statistic"))
    sizes, counts = studies.present.sum(axis=1, keepdims=True), studies.counts
    weights = zero_filled(studies["n"]) if weighted else studies.present * 1.0
    weights = weights / weights.sum(axis=0)
    n, shares = sizes.max(), zero_filled((ranks - 0.5) / sizes)

    def describe(places: Floats) -> tuple[Floats, Floats, Integers]:
        mean = np.einsum("kg,kg->g", weights, places)
        spread = counts * (np.einsum("kg,kg,kg->g", weights, places, places) - mean**2)
        level = (np.abs(mean - 0.5) * np.sqrt(12 * counts) * 3).astype(np.int64)
        return mean, spread, counts * _LEVEL_BINS + np.minimum(level, _LEVEL_BINS - 1)

    mean, spread, strata = describe(shares)

    def details() -> dict[str, Any]:
        high, low = NullCounts(spread, strata), NullCounts(-spread, strata)
        for _ in range(permutations):
            _, drawn, its_strata = describe(rng.random(shares.shape))
            high.add_pooled(drawn, its_strata)
            low.add_pooled(-drawn, its_strata)
        return {
            "mean_rank": n * mean + 0.5,
            "rank_q": n**2 * spread,
            "p_heterogeneous": np.exp(high.log_p()),
            "p_homogeneous": np.exp(low.log_p()),
        }

    if not weighted:
        return replace(rank_sum(studies), details=details)
    tail = log_weighted_tail(np.abs(mean - 0.5), weights)
    return Combined(np.minimum(np.log(2) + tail, 0), np.sign(mean - 0.5), details=details)


def rank_aggregation(studies: Summaries, by: By = "statistic", one_sided: bool = True) -> Combined:
    """Robust rank aggregation (Kolde et al. 2012). A gene that a list omits ranks last in it."""
    counts = studies.counts
    is_list = np.isin(studies.studies, list(studies.lists))[:, None]
    tested = np.array([[studies.lists.get(name, 0)] for name in studies.studies])
    sizes = np.where(is_list, tested, studies.present.sum(axis=1, keepdims=True))

    def combine(full: Floats, listed: Floats) -> Floats:
        # Ties take their worst rank, so that an unordered list claims no more than its length.
        keys = np.where(is_list, listed, full)
        ranks = np.array([np.sort(row).searchsorted(row, "right") for row in keys])
        shares = np.where(np.isnan(keys), np.where(is_list, 1, np.nan), ranks / sizes)
        r = np.arange(1, len(keys) + 1)[:, None]
        chances = log_order_tail(np.log(np.sort(shares, axis=0)), r, np.maximum(counts, r))
        return np.asarray(np.minimum(np.fmin.reduce(chances, axis=0) + np.log(counts), 0))

    if not (one_sided and studies.is_signed):
        return Combined(combine(studies["log_p"], studies["rank"]), None)
    strength, sign = _strength(studies, by), studies["sign"]
    ways = (combine(-s * strength, np.where(sign == s, studies["rank"], np.nan)) for s in (1, -1))
    return better_of(*ways)


def _strength(studies: Summaries, by: By) -> Floats:
    return studies["log2fc"] if by == "log2fc" else -studies["sign"] * studies["log_p"]


def _common_ranks(ranks: Floats) -> tuple[Floats, Integers, int]:
    """Studies that have fewer genes get their ranks stretched to the range of the largest."""
    present = ~np.isnan(ranks)
    sizes = np.maximum(present.sum(axis=1, keepdims=True), 1)
    return ranks * (sizes.max() / sizes), present.sum(axis=0), int(sizes.max())


def _each_way(
    studies: Summaries, by: By, combine: Callable[[Floats, Integers, int], Floats]
) -> Combined:
    from_below = row_ranks(_strength(studies, by))
    from_above = studies.present.sum(axis=1, keepdims=True) + 1 - from_below
    (up, counts, n), (down, _, _) = _common_ranks(from_above), _common_ranks(from_below)
    return better_of(*np.split(combine(np.hstack([up, down]), np.tile(counts, 2), n), 2))


def _product(ranks: Floats, counts: Integers, n: int) -> Floats:
    return log_product_tail(np.nansum(np.log(ranks), axis=0), counts, n)


def _sum(ranks: Floats, counts: Integers, n: int) -> Floats:
    return log_sum_tail(np.nansum(ranks, axis=0), counts, n)
