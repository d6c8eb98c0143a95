"""Distance-weighted discrimination (Benito et al. 2004)."""

import numpy as np
from scipy import optimize

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.stats.arrays import Flags, Floats


def dwd(values: Floats, batches: Batches) -> Adjusted:
    """Remove the shift along the direction that best separates the batches.

    Each batch in turn, largest first, joins those before it. Both sides move to their common mean,
    which keeps the expression scale. All the work is on the samples' inner products.
    """
    batches.require(2)
    filled = batches.filled(values)
    centred = filled - filled.mean(axis=1, keepdims=True)
    products, members = centred.T @ centred, batches.members
    # Every adjusted sample is a combination of the original ones.
    mixture = np.eye(len(products))
    joined, *others = sorted(members, key=len, reverse=True)
    for new in others:
        both = np.append(joined, new)
        is_new, part = np.arange(both.size) >= joined.size, mixture[:, both]
        direction = part @ separating_weights(part.T @ products @ part, is_new)
        along = direction @ products @ part
        sides = np.where(is_new, along[is_new].mean(), along[~is_new].mean())
        mixture[:, both] -= np.outer(direction, sides - along.mean())
        joined = both
    shifts = (mixture - np.eye(len(products)))[:, [each[0] for each in members]]
    return Adjusted(values + (centred @ shifts).take(batches.codes, axis=1))


def separating_weights(products: Floats, side: Flags) -> Floats:
    """The weights of the samples whose sum is the unit normal of the best hyperplane."""
    centring = np.eye(side.size) - 1 / side.size
    squares, vectors = np.linalg.eigh(centring @ products @ centring)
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
