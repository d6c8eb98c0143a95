"""Least squares for all genes at once, with missing values."""

from dataclasses import dataclass

import numpy as np

from crosscohort.stats.arrays import Floats, Integers, in_slices, indicators, ratio, zero_filled

# A column is redundant once the others leave less than this share of its sum of squares.
_REDUNDANT = 1e-10


@dataclass(frozen=True)
class Fit:
    """One entry a gene. `coefficient` is NaN where the observed samples cannot estimate it."""

    coefficient: Floats  # of the last tested column
    unscaled_variance: Floats
    residual_variance: Floats  # NaN without residual df, and exactly 0 for a perfect fit
    df: Floats
    explained: Floats  # the sum of squares that the tested columns add to all others
    tested_df: Floats


@dataclass(frozen=True)
class Terms:
    """The model, with a row for each sample. Redundant nuisance columns are ignored."""

    tested: Floats
    blocks: Integers | None  # each gets an intercept; None means no intercept at all
    nuisance: Floats | None = None

    def columns(self) -> Floats:
        """The tested columns come last, so that they are judged after all the others."""
        parts = [self.tested] if self.nuisance is None else [self.nuisance, self.tested]
        columns = np.column_stack(parts).astype(np.float64)
        return columns if self.blocks is None else columns - columns.mean(axis=0)

    def members(self, is_sparse: bool = False) -> Floats:
        if self.blocks is None:
            return np.empty((len(self.tested), 0))
        return indicators(self.blocks, is_sparse)

    @property
    def width(self) -> int:
        return 1 if self.tested.ndim == 1 else int(self.tested.shape[1])


def fit(values: Floats, terms: Terms, weights: Floats | None = None) -> Fit:
    """Regress each row of genes by samples. Blocks are centred out, so many cost little."""
    columns, members = terms.columns(), terms.members(is_sparse=True)
    cells = max(len(columns), members.shape[1] * columns.shape[1], columns.shape[1] ** 2)
    parts = [
        _fit_some(
            values[genes],
            columns,
            members,
            terms,
            weights if weights is None else weights[genes],
        )
        for genes in in_slices(len(values), cells, 200_000)
    ]
    return Fit(*np.concatenate(parts, axis=1))


def observed(values: Floats) -> tuple[Floats, Floats]:
    """The values with zeros for gaps, and ones where seen: a single row if nothing is missing."""
    if not np.isnan(np.einsum("ij->", values)):
        return values, np.ones((1, values.shape[1]))
    return zero_filled(values), (~np.isnan(values)).astype(np.float64)


def centred(values: Floats, members: Floats) -> tuple[Floats, Floats]:
    """As `observed`, less each gene's mean in each block."""
    y, seen = observed(values)
    y = y - ((y @ members) / np.maximum(seen @ members, 1)) @ members.T
    return (y if seen.all() else y * seen), seen


def cross_products(seen: Floats, left: Floats, right: Floats) -> Floats:
    """Genes by left columns by right columns, summed over each gene's samples."""
    return np.stack([seen @ (right * column[:, None]) for column in left.T], axis=1)


def eliminate(xx: Floats, xy: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Eliminate in place. Returns each column's pivot (infinite if redundant) and share of y'y."""
    smallest, pivots = _REDUNDANT * (columns**2).sum(axis=0), np.empty(xx.shape[:2])
    for j in range(xx.shape[1]):
        pivots[:, j] = np.where(xx[:, j, j] > smallest[j], xx[:, j, j], np.inf)
        multipliers = xx[:, j, j + 1 :] / pivots[:, [j]]
        xy[:, j + 1 :] -= multipliers * xy[:, [j]]
        xx[:, j + 1 :, j + 1 :] -= multipliers[:, :, None] * xx[:, [j], j + 1 :]
    return pivots, xy**2 / pivots


def _fit_some(
    values: Floats, columns: Floats, members: Floats, terms: Terms, weights: Floats | None
) -> Floats:
    # With an intercept, moving a gene near to zero changes nothing, and spares the sums' digits.
    level = zero_filled(np.fmax(values[:, 0], values[:, -1]))
    y, seen = observed(values - (level * (terms.blocks is not None))[:, None])
    weight, weighted = (seen, y) if weights is None else (seen * weights, y * weights)
    sizes, sums = weight @ members, cross_products(weight, columns, members)
    divisors, totals = np.where(sizes > 0, sizes, 1), weighted @ members
    xx = cross_products(weight, columns, columns)
    xx -= (sums / divisors[:, None]) @ sums.transpose(0, 2, 1)
    xy = weighted @ columns - np.einsum("gpb,gb->gp", sums, totals / divisors)
    yy = np.vecdot(weighted, y)
    pivots, explained = eliminate(xx, xy, columns)

    used, zeros, width = np.isfinite(pivots), np.zeros(len(y)), terms.width
    df = np.einsum("gi->g", seen) - (sizes > 0).sum(axis=1) - used.sum(axis=1) + zeros
    unscaled = np.where(used[:, -1], 1 / pivots[:, -1], np.nan) + zeros
    left = yy - np.einsum("gb,gb->g", totals, totals / divisors) - explained.sum(axis=1)
    # What rounding leaves of a perfect fit, in the elimination and in the values themselves.
    rounding = 1e-13 * yy + 1e-24 * values.shape[1] * np.maximum(level * level, 1)
    residual = ratio(np.where(left > rounding, left, 0.0), df)
    tested = explained[:, -width:].sum(axis=1), used[:, -width:].sum(axis=1) + zeros
    return np.stack([xy[:, -1] * unscaled, unscaled, residual, df, *tested])
