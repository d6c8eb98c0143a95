"""Methods that reduce a value to whether it is unusually low or high."""

import numpy as np
from scipy import special

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.progress import progress
from crosscohort.stats.arrays import Floats, has_spread, in_slices, row_moments, row_quantiles
from crosscohort.stats.linear import observed
from crosscohort.stats.quantiles import sorted_samples

_MOST_STEPS = 500


def nordi(values: Floats, batches: Batches, alpha: float = 0.05) -> Adjusted:
    """Normal discretisation (Martinez et al. 2008): -1 or 1 beyond a sample's normal range."""
    centre, sd = np.transpose([_normal_part(ordered) for ordered in sorted_samples(values)])
    reach, marks = special.ndtri(1 - alpha / 2) * sd, batches.room(values)
    for genes in in_slices(len(values), values.shape[1], 50_000, least=4):
        some = values[genes]
        side = (some > centre + reach).view(np.int8) - (some < centre - reach).view(np.int8)
        np.add(0 * some, side, out=marks[genes])
    return Adjusted(marks, is_log2=False, is_discrete=True)


def _normal_part(ordered: Floats) -> tuple[float, float]:
    """The mean and SD once Grubbs' outliers are gone, for as long as that improves normality."""
    if ordered.size < 4 or ordered[0] == ordered[-1]:
        return float(ordered.sum() / max(ordered.size, 1)), np.inf
    origin = ordered.mean()
    x = ordered - origin
    squares = x * x
    sums = np.array([x.size, x.sum(), x @ x, squares @ x, squares @ squares])

    def shape(sums: Floats) -> tuple[float, float, float]:
        """The mean, the SD and Jarque and Bera's statistic."""
        n, (m, m2, m3, m4) = sums[0], sums[1:] / sums[0]
        variance = max(m2 - m * m, 1e-100)
        skew = (m3 - 3 * m * m2 + 2 * m**3) / variance**1.5
        kurtosis = (m4 - 4 * m * m3 + 6 * m * m * m2 - 3 * m**4) / variance**2
        return m, np.sqrt(variance * n / (n - 1)), n / 6 * (skew**2 + (kurtosis - 3) ** 2 / 4)

    while True:
        n, (mean, sd, oddness) = x.size, shape(sums)
        extreme = x[0] if mean - x[0] > x[-1] - mean else x[-1]
        g2 = ((extreme - mean) / sd) ** 2
        t = np.sqrt(n * (n - 2) * g2 / max((n - 1) ** 2 - n * g2, 1e-100))
        rest = (
            x[x.searchsorted(extreme, "right") :]
            if extreme == x[0]
            else x[: x.searchsorted(extreme)]
        )
        fewer = sums - (n - rest.size) * extreme ** np.arange(5)
        stop = n * special.stdtr(n - 2, -t) >= 0.01 or rest.size < 4 or rest[0] == rest[-1]
        if stop or shape(fewer)[2] > oddness:
            return origin + mean, sd
        x, sums = rest, fewer


def poe(values: Floats, batches: Batches) -> Adjusted:
    """The probability of expression (Choi et al. 2007): of a uniform, not a normal, part."""
    batches.require(4)
    result = batches.room(values)
    for members in progress(batches.members, "POE"):
        for genes in in_slices(len(values), members.size, 60_000):
            result[genes, members] = _probabilities(values[genes].take(members, axis=1))
    return Adjusted(result, is_log2=False, is_discrete=True)


def _probabilities(values: Floats) -> Floats:
    n, mean, squares = row_moments(values)
    result, fit = 0 * values, (n >= 4) & has_spread(n, mean, squares)
    if not fit.any():
        return result
    x, n, squares = values[fit] - mean[fit, None], n[fit, None], squares[fit, None]
    # Start from the values that lie far from the median of the others.
    ordered, middle = np.sort(x, axis=1), row_quantiles(x, [0.5]).T

    def median_from(position: Floats) -> Floats:
        ends = (
            np.take_along_axis(ordered, f(position).astype(int), 1) for f in (np.floor, np.ceil)
        )
        return np.asarray(sum(ends) / 2)

    above, below = median_from(n / 2), median_from(n / 2 - 1)
    others = np.where(x < middle, above, np.where(x > middle, below, middle))
    distance = (x - others) ** 2
    outlying = 1.0 * (distance > (squares + n * others**2 - distance) / (n - 1))
    outlying *= outlying.sum(axis=1, keepdims=True) < n - 1  # the normal part needs two values
    height = 1 / (np.fmax.reduce(x, axis=1, keepdims=True) - ordered[:, :1])

    y, seen = observed(x)
    seen = seen + 0 * y
    normal, final = seen - outlying, np.empty((3, len(x), 1))
    going, before, floor = np.arange(len(x)), np.full(len(x), -np.inf), 1e-4 * squares / n
    for _ in range(_MOST_STEPS):
        size = normal.sum(axis=1, keepdims=True)
        centre = np.einsum("gi,gi->g", normal, y)[:, None] / size
        normal_part = (y - centre) ** 2
        variance = np.maximum(np.einsum("gi,gi->g", normal, normal_part)[:, None] / size, floor)
        share = np.clip(1 - size / n, 0, 1 - 1e-12)
        peak, uniform = (1 - share) / np.sqrt(2 * np.pi * variance), share * height + 1e-300
        final[:, going] = centre, variance, uniform / peak
        normal_part *= -0.5 / variance
        np.exp(normal_part, out=normal_part)
        normal_part *= peak
        density = normal_part + uniform
        normal = normal_part / density * seen
        likelihood = np.einsum("gi,gi->g", np.log(density, out=density), seen)
        moving = np.abs(likelihood - before) > 1e-5
        before = likelihood
        if not moving.all():
            parts = (going, before, y, seen, normal, n, height, floor)
            going, before, y, seen, normal, n, height, floor = (part[moving] for part in parts)
        if not going.size:
            break
    centre, variance, odds = final
    chance = odds / (odds + np.exp(-0.5 * (x - centre) ** 2 / variance))
    result[fit] = np.sign(x - centre) * (chance - odds / (odds + 1))
    return result
