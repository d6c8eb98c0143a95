"""Distance-weighted discrimination (Benito et al. 2004)."""

import numpy as np
from scipy import optimize

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.progress import progress
from crosscohort.stats.arrays import Flags, Floats, Integers, in_slices

# Of each side. With all, the time would grow with the fourth power of the studies.
MOST_SAMPLES = 300


def dwd(values: Floats, batches: Batches) -> Adjusted:
    """Remove the shift along the direction that best separates the batches.

    Each batch in turn, largest first, joins those before it. Both sides move to their common mean,
    which keeps the expression scale.
    """
    batches.require(2)
    means, sizes = batches.filled_means(values), np.bincount(batches.codes)
    shifts, order = np.zeros(means.shape), np.argsort(-sizes, kind="stable")
    for count in progress(range(1, order.size), "DWD"):
        joined, new = order[:count], order[count]
        old = np.concatenate([batches.members[each] for each in joined])
        sides = _spaced(old), _spaced(batches.members[new])
        chosen, weights = np.concatenate(sides), sizes[joined] / old.size
        centre = (means + shifts)[:, joined] @ weights
        points = _moved(values, chosen, batches.codes[chosen], means, shifts - centre[:, None])
        is_new = np.arange(chosen.size) >= sides[0].size
        direction = points @ separating_weights(points.T @ points, is_new)
        gap, share = (
            direction * (direction @ (means[:, new] - centre)),
            sizes[new] / (old.size + sizes[new]),
        )
        shifts[:, joined] += (gap * share)[:, None]
        shifts[:, new] -= gap * (1 - share)
    return Adjusted(batches.moved(values, None, shifts))


def _moved(
    values: Floats, chosen: Integers, codes: Integers, means: Floats, shifts: Floats
) -> Floats:
    """These samples after their batches' shifts, with the batch's mean for a gap."""
    points = np.empty((len(values), chosen.size))
    for genes in in_slices(len(values), chosen.size, 30_000):
        some = values[genes].take(chosen, axis=1)
        rows, columns = np.divmod(np.flatnonzero(np.isnan(some)), chosen.size)
        some[rows, columns] = means[genes][rows, codes[columns]]
        np.add(some, shifts[genes].take(codes, axis=1), out=points[genes])
    return points


def _spaced(samples: Integers) -> Integers:
    count = min(samples.size, MOST_SAMPLES)
    return samples[np.arange(count) * samples.size // count]


def separating_weights(products: Floats, side: Flags) -> Floats:
    """The weights of the samples whose sum is the unit normal of the best hyperplane."""
    means = products.mean(axis=0)
    squares, vectors = np.linalg.eigh(products - means - means[:, None] + means.mean())
    kept = squares > 1e-10 * squares[-1]
    roots, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    points, label = vectors * roots, np.where(side, 1.0, -1.0)
    lengths = (points**2).sum(axis=1)
    apart = lengths[side, None] + lengths[~side] - 2 * points[side] @ points[~side].T
    unit = np.median(np.sqrt(np.maximum(apart, 0)))
    start = points[side].mean(axis=0) - points[~side].mean(axis=0)
    if not unit or np.linalg.norm(start) < 1e-9 * unit:
        return np.zeros(side.size)
    points, start = points / unit, start / np.linalg.norm(start)

    def loss(guess: Floats) -> tuple[float, Floats]:
        """With distances in that unit, the paper's penalty is 100."""
        length = np.linalg.norm(guess[:-1])
        normal = guess[:-1] / length
        margin = label * (points @ normal + guess[-1])
        bounded = np.maximum(margin, 0.1)
        pull = -label / bounded**2
        slope = pull @ points
        total = (1 / bounded + 100 * (bounded - margin)).sum()
        return total, np.append((slope - normal * (slope @ normal)) / length, pull.sum())

    offset = -(points[side].mean(axis=0) + points[~side].mean(axis=0)) @ start / 2
    options = {"ftol": 1e-15, "gtol": 1e-9}
    best = optimize.minimize(
        loss, np.append(start, offset), jac=True, method="L-BFGS-B", options=options
    ).x
    return np.asarray(vectors @ (best[:-1] / np.linalg.norm(best[:-1]) / roots))
