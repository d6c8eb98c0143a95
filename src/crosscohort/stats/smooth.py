"""Smooth curves."""

import numpy as np

from crosscohort.stats.arrays import Floats


def natural_spline(x: Floats, knots: Floats) -> Floats:
    """A basis of the natural cubic splines on these sorted knots, without the constant.

    It has one column fewer than there are knots (Hastie, Tibshirani and Friedman 2009, 5.2.1).
    """
    x, knots = ((each - knots[0]) / (knots[-1] - knots[0]) for each in (x, knots))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (1 - knots[:-1])
    return np.column_stack([x, slopes[:, :-1] - slopes[:, -1:]])


def lowess(x: Floats, y: Floats, span: float, rounds: int = 3) -> Floats:
    """Robust locally linear fits (Cleveland 1979), interpolated within 1% of the range of x."""
    order = np.argsort(x, kind="stable")
    xs, ys, width = x[order], y[order], max(2, int(span * x.size + 1e-7))
    anchors = [0]
    while xs[anchors[-1]] < xs[-1]:
        here = xs[anchors[-1]]
        beyond = np.searchsorted(xs, [here, here + 0.01 * (xs[-1] - xs[0])], side="right")
        anchors.append(int(max(beyond[0], beyond[1] - 1)))
    offsets = xs - xs[anchors, None]
    reach = np.partition(np.abs(offsets), width - 1, axis=1)[:, [width - 1]]
    kernel = _taper(np.abs(offsets) / np.maximum(reach, 1e-300), power=3)

    trust = np.ones(x.size)
    for _ in range(rounds + 1):
        weights = kernel * trust + 1e-300
        weights /= weights.sum(axis=1, keepdims=True)
        centre = (weights * offsets).sum(axis=1)
        spread = offsets - centre[:, None]
        variance = (weights * spread**2).sum(axis=1)
        has_slope = variance > (0.001 * (xs[-1] - xs[0])) ** 2
        slope = (weights * spread) @ ys / np.where(has_slope, variance, np.inf)
        curve = weights @ ys - slope * centre
        misfit = np.abs(ys - np.interp(xs, xs[anchors], curve))
        trust = _taper(misfit / max(6 * float(np.median(misfit)), 1e-300), power=2)
    return np.asarray(np.interp(x, xs[anchors], curve))


def _taper(distance: Floats, power: int) -> Floats:
    weight = (1 - np.minimum(distance, 1) ** power) ** power
    return np.where(distance <= 0.001, 1.0, np.where(distance <= 0.999, weight, 0.0))
