"""Lower tails of the sum and the product of k independent ranks, each uniform on 1 to n."""

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, Integers

_EXACT_PRODUCTS = 400
_FLOOR = 1e-300


def log_sum_tail(sums: Floats, counts: Integers, n: int) -> Floats:
    """Exact, by convolution. Only the lower half is computed, so nothing cancels."""
    sums, log_p, mass = np.ceil(sums - 1e-7).astype(np.int64), np.zeros(sums.size), np.ones(1)
    for k in range(1, counts.max() + 1):
        size = k * (n - 1) + 1
        running = np.cumsum(np.append(mass, np.zeros(n - 1))[: (size + 1) // 2]) / n
        running[n:] -= running[:-n].copy()
        mass = np.append(running, running[: size // 2][::-1])
        if (these := counts == k).any():
            tail = np.cumsum(mass)[(sums[these] - k).clip(0, size - 1)]
            # The count of all compositions is exact below n + k, and a bound above.
            s = np.maximum(sums[these], k)
            bound = -np.log(s + 1) - special.betaln(k + 1, s - k + 1) - k * np.log(n)
            log_p[these] = np.minimum(np.log(tail.clip(_FLOOR, 1)), bound)
    return log_p


def log_product_tail(log_products: Floats, counts: Integers, n: int) -> Floats:
    """Counted exactly for small products. Otherwise the log ranks are convolved on a grid.

    The convolution is direct, since a Fourier transform would lose the far tail.
    """
    step = 0.01 * max(1, counts.max() / 20)
    cell, share = np.divmod(np.log(np.arange(1, n + 1)) / step, 1)
    single = np.bincount(np.append(cell, cell + 1).astype(int), np.append(1 - share, share)) / n
    factors = [
        (a, b)
        for a in range(1, min(n, _EXACT_PRODUCTS) + 1)
        for b in range(1, _EXACT_PRODUCTS // a + 1)
    ]
    rank, rest = np.array(factors).T
    mass, ways = np.ones(1), np.eye(1, _EXACT_PRODUCTS + 1, 1)[0]
    log_p, small = np.zeros(counts.size), log_products < np.log(_EXACT_PRODUCTS)
    for k in range(1, counts.max() + 1):
        mass = np.convolve(mass, single)
        mass[mass < _FLOOR] = 0
        ways = np.bincount(rank * rest, ways[rest], _EXACT_PRODUCTS + 1).astype(np.float64)
        if (these := counts == k).any():
            edges, tail = (
                (np.arange(mass.size) + 0.5) * step,
                np.log(np.cumsum(mass).clip(_FLOOR, 1)),
            )
            log_p[these] = np.interp(log_products[these], edges, tail)
            products = np.floor(np.exp(log_products[these & small]) + 1e-7).astype(int)
            log_p[these & small] = np.log(np.cumsum(ways)[products.clip(1)]) - k * np.log(n)
    return np.minimum(log_p, 0)


def log_weighted_tail(offset: Floats, weights: Floats) -> Floats:
    """The chance that a weighted mean of uniform values lies `offset` or more below one half.

    Weights are studies by genes and sum to one. This is the saddlepoint approximation in
    Barndorff-Nielsen's form.
    """
    half, offset = weights / 2, np.maximum(offset, 1e-4)
    tilt = offset / (half**2 / 3).sum(axis=0)
    for _ in range(60):  # the slope is concave, so Newton's steps rise to the root
        x = np.maximum(half * tilt, 1e-4)
        cotangent = 1 / np.tanh(x)
        gap = offset - (half * (cotangent - 1 / x)).sum(axis=0)
        curvature = (half**2 * (1 / x**2 + 1 - cotangent**2)).sum(axis=0)
        if (np.abs(gap) < 1e-7 * np.sqrt(curvature)).all():
            break
        tilt += gap / curvature
    cumulant = (x + np.log(-np.expm1(-2 * x) / (2 * x))).sum(axis=0, where=half > 0)
    root = np.sqrt(2 * np.maximum(tilt * offset - cumulant, 1e-12))
    correction = np.where(root > 0.05, np.log(tilt * np.sqrt(curvature) / root) / root, 0)
    return np.asarray(special.log_ndtr(-root - correction))
