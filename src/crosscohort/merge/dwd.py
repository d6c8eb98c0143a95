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
    # Steps of the golden ratio thin any run of samples evenly, whatever pattern their order has.
    keys = np.arange(batches.codes.size) * (np.sqrt(5) - 1) / 2 % 1

    def lowest(samples: Integers) -> Integers:
        return np.sort(np.argsort(keys[samples])[:MOST_SAMPLES])

    def points_of(batch: int) -> tuple[Integers, Floats]:
        """Samples by genes, from the first batch's mean; a gap takes its own batch's mean."""
        chosen = batches.members[batch][lowest(batches.members[batch])]
        own = transposed(values.take(chosen, axis=1))
        np.copyto(own, means[:, batch], where=np.isnan(own))
        return chosen, np.subtract(own, means[:, first].copy(), out=own)

    # Only the newcomer is moved at first, so the products among the others need no renewal.
    (old, pool), centre, size = points_of(first), means[:, first].copy(), sizes[first]
    products = pool @ pool.T
    for batch in progress(others, "DWD"):
        new, points = points_of(batch)
        across, is_new = pool @ points.T, np.repeat([False, True], [old.size, new.size])
        products = np.block([[products, across], [across.T, points @ points.T]])
        weights = separating_weights(products, is_new)
        direction = weights[~is_new] @ pool + weights[is_new] @ points
        gap = direction @ (means[:, batch] - centre)
        shifts[:, batch], size = -gap * direction, size + sizes[batch]
        centre += (means[:, batch] + shifts[:, batch] - centre) * sizes[batch] / size

        points -= gap * direction
        kept = lowest(old := np.append(old, new))
        move = (np.eye(old.size) - gap * np.outer(is_new, weights))[kept]
        rows = [*pool, *points]
        old, pool, products = old[kept], np.array([rows[k] for k in kept]), move @ products @ move.T
    return Adjusted(batches.moved(values, None, shifts - (shifts @ sizes / size)[:, None]))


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
