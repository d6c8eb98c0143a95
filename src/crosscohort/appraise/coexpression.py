"""Whether a study's genes vary together as they should: IQC and EQC, of MetaQC."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, Integers, row_ranks, standardised, zero_filled
from crosscohort.stats.correlation import correlations
from crosscohort.stats.tails import log_gamma_tail

_FEWEST_PAIRS = 190  # of 20 genes
_LARGEST_EXACT = 49
_DRAWS, _SMALLEST_SET, _LARGEST_SET, _MOST_SETS = 100, 5, 100, 400


def pair_ranks(values: Floats) -> Floats:
    """The rank of each pair of genes by its correlation; NaN where a gene is absent or constant."""
    rows = standardised(values)
    is_known, rows = np.asarray(~np.isnan(rows).all(axis=1)), zero_filled(rows)
    products = rows @ rows.T
    products[~is_known] = products[:, ~is_known] = np.nan
    pairs = products[~np.tri(len(rows), dtype=bool)]
    return np.asarray(row_ranks(pairs[None])[0] / pairs.size)


def internal(ranks: Floats) -> Floats:
    """IQC: whether a study's distances to the others exceed theirs among themselves.

    `ranks` has each study's `pair_ranks` as a column.
    """
    distances = (1 - correlations(ranks, fewest=_FEWEST_PAIRS)) / 2
    first, second = np.triu_indices(len(distances), 1)
    known = ~np.isnan(distances[first, second])
    order = row_ranks(distances[first, second][None, known])[0] if known.any() else np.empty(0)
    scores = np.full(len(distances), np.nan)
    for study in range(len(distances)):
        own = ((first == study) | (second == study))[known]
        if own.any() and not own.all():
            m, n = int(own.sum()), int((~own).sum())
            p = _rank_sum_tail(order[own].sum() - m * (m + 1) / 2, m, n)
            # This turns the scale round, and leaves p = 0.05 where it is.
            z = special.ndtri(np.clip(p, 1e-300, 1 - 0.5 / special.comb(m + n, m).clip(2, 1e15)))
            scores[study] = -special.log_ndtr(2 * special.ndtri(0.05) - z) / np.log(10)
    return scores


def _rank_sum_tail(statistic: float, m: int, n: int) -> float:
    if max(m, n) > _LARGEST_EXACT:
        return float(
            special.ndtr((m * n / 2 + 0.5 - statistic) / np.sqrt(m * n * (m + n + 1) / 12))
        )
    # The coefficients of the Gaussian binomial count the orders that give each statistic.
    ways = np.zeros(m * n + 1, dtype=object)
    ways[0] = 1
    for i in range(1, m + 1):
        ways[n + i :] = ways[n + i :] - ways[: max(ways.size - n - i, 0)]
        for start in range(i):
            ways[start::i] = np.cumsum(ways[start::i])
    return float(ways[int(statistic) :].sum() / ways.sum())


def external(values: Floats, sets: Sequence[Integers], rng: np.random.Generator) -> float:
    """EQC: whether the genes of known sets correlate more than random genes do.

    A set's p comes from a normal curve fitted to random sets of its size, so that the score is not
    capped by the number of draws. The sets' p-values are combined by Fisher's method.
    """
    rows = standardised(values)
    is_known, rows = np.asarray(~np.isnan(rows).all(axis=1)), zero_filled(rows).astype(np.float32)
    own = [
        kept
        for each in sets
        if _SMALLEST_SET <= (kept := each[is_known[each]]).size <= _LARGEST_SET
    ]
    own = own[:: -(-len(own) // _MOST_SETS) or 1]
    if not own:
        return np.nan

    def log_squares(genes: Integers) -> Floats:
        """For each first few of these genes, the log of their summed squared correlations."""
        products = np.tril(rows[genes] @ rows[genes].T, -1).astype(np.float64)
        return np.asarray(np.log(np.cumsum(np.einsum("ij,ij->i", products, products)) + 1e-300))

    sizes, pool = np.array([each.size for each in own]), np.flatnonzero(is_known)
    draws = [log_squares(rng.choice(pool, sizes.max(), replace=False)) for _ in range(_DRAWS)]
    null = np.array(draws)[:, sizes - 1]
    z = ([log_squares(each)[-1] for each in own] - null.mean(axis=0)) / (null.std(axis=0) + 1e-9)
    total = -special.log_ndtr(-z).sum(keepdims=True)
    return float(-log_gamma_tail(np.array([len(own)]), total)[0] / np.log(10))
