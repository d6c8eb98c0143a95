"""Distance-weighted discrimination (Benito et al. 2004)."""

import numpy as np
from scipy import optimize

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.progress import progress
from crosscohort.stats.arrays import Flags, Floats, Integers, transposed

# Of each side. With all, the time would grow with the fourth power of the studies.
MOST_SAMPLES = 300


def dwd(values: Floats, batches: Batches) -> Adjusted:
    """Remove the shift along the direction that best separates the batches.

    Each batch in turn, largest first, joins those before it. Both sides move to their common mean,
    which keeps the expression scale.
    """
    batches.require(2)
    means, sizes = batches.filled_means(values), np.bincount(batches.codes)
    shifts, (first, *others) = np.zeros(means.shape), np.argsort(-sizes, kind="stable")
    centre, size, drift = means[:, first].copy(), sizes[first], np.zeros(len(values))

    def points_of(batch: int) -> tuple[Integers, Floats]:
        """Samples by genes. The origin drifts with the joined batches, so theirs stay valid."""
        chosen = batches.members[batch][_thinned(batches.members[batch])]
        own = transposed(values.take(chosen, axis=1))
        np.copyto(own, means[:, batch], where=np.isnan(own))
        return chosen, np.subtract(own, means[:, first] + drift, out=own)

    old, pool = points_of(first)
    products = pool @ pool.T
    for batch in progress(others, "DWD"):
        new, points = points_of(batch)
        across, is_new = pool @ points.T, np.repeat([False, True], [old.size, new.size])
        products = np.block([[products, across], [across.T, points @ points.T]])
        weights = separating_weights(products, is_new)
        direction = weights[~is_new] @ pool + weights[is_new] @ points
        gap, size = direction @ (means[:, batch] - centre), size + sizes[batch]
        shifts[:, batch] = -gap * direction - drift
        drift += gap * direction * sizes[batch] / size
        centre += (means[:, batch] - centre) * sizes[batch] / size

        # The newcomer moves by a sum of the points, so the new products follow from the old.
        points -= gap * direction
        kept, rows = _thinned(old := np.append(old, new)), [*pool, *points]
        move = (np.eye(old.size) - gap * np.outer(is_new, weights))[kept]
        old, pool, products = old[kept], np.array([rows[k] for k in kept]), move @ products @ move.T
    return Adjusted(batches.moved(values, None, shifts + drift[:, None]))


def _thinned(samples: Integers) -> Integers:
    """Which to keep. Steps of the golden ratio spread them evenly over any design."""
    return np.sort(np.argsort(samples * (np.sqrt(5) - 1) / 2 % 1)[:MOST_SAMPLES])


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
