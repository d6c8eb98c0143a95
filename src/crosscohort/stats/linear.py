"""Least squares for all genes at once, with missing values."""

from dataclasses import dataclass

import numpy as np

from crosscohort.stats.arrays import Floats, Integers, codes, indicators, ratio

# A column is redundant once the others leave less than this share of its sum of squares.
_REDUNDANT = 1e-10
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Fit:
    """One entry a gene. `coefficient` is NaN where the observed samples cannot estimate it."""

    coefficient: Floats
    unscaled_variance: Floats
    residual_variance: Floats  # NaN without residual df, and exactly 0 for a perfect fit
    df: Floats


def fit(values: Floats, tested: Floats, blocks: Integers, nuisance: Floats | None = None) -> Fit:
    """Regress each gene on `tested`, with an intercept for each block and the nuisance columns.

    Blocks (pairs, batches or studies) are absorbed by centring, so their number costs little.

    Parameters
    ----------
    values
        Genes by samples; NaN is missing.
    tested, blocks, nuisance
        One entry or row a sample. Redundant nuisance columns are ignored.
    """
    columns = np.column_stack([tested] if nuisance is None else [nuisance, tested])
    columns = columns - columns.mean(axis=0)
    blocks = codes(blocks)
    members = indicators(blocks)
    cells_per_gene = max(len(tested), members.shape[1] * columns.shape[1], columns.shape[1] ** 2)
    step = max(64, _CELLS_AT_ONCE // cells_per_gene)
    parts = [
        _fit_some(values[start : start + step], columns, blocks, members)
        for start in range(0, len(values), step)
    ]
    return Fit(*np.concatenate(parts, axis=1))


def _fit_some(values: Floats, columns: Floats, blocks: Integers, members: Floats) -> Floats:
    missing = np.isnan(values)
    complete = not missing.any()
    # Complete genes share one design, which then broadcasts.
    seen = np.ones((1, len(blocks))) if complete else 1.0 - missing
    y = values if complete else np.where(missing, 0.0, values)
    sizes = seen @ members
    inverse_sizes = 1 / np.maximum(sizes, 1)
    rounding = 1e-24 * np.einsum("gi,gi->g", y, y)
    y = (y - ((y @ members) * inverse_sizes)[:, blocks]) * seen

    width = columns.shape[1]
    sums = np.stack([seen @ (members * column[:, None]) for column in columns.T], axis=1)
    xx = np.stack([seen @ (columns * column[:, None]) for column in columns.T], axis=1)
    xx -= (sums * inverse_sizes[:, None]) @ sums.transpose(0, 2, 1)
    xy, yy = y @ columns, np.einsum("gi,gi->g", y, y)
    rounding += 1e-13 * yy
    df = seen.sum(axis=1) - (sizes > 0).sum(axis=1) + np.zeros(len(y))

    # Gaussian elimination. The tested column is last, so it is judged after all the others.
    smallest_pivot = _REDUNDANT * (columns**2).sum(axis=0)
    for j in range(width):
        pivot = np.where(xx[:, j, j] > smallest_pivot[j], xx[:, j, j], np.inf)
        multipliers = xx[:, j, j + 1 :] / pivot[:, None]
        yy -= xy[:, j] ** 2 / pivot
        xy[:, j + 1 :] -= multipliers * xy[:, [j]]
        xx[:, j + 1 :, j + 1 :] -= multipliers[:, :, None] * xx[:, [j], j + 1 :]
        df -= np.isfinite(pivot)

    unscaled = np.where(np.isfinite(pivot), 1 / pivot, np.nan) + np.zeros(len(y))
    residual = ratio(np.where(yy > rounding, yy, 0.0), df)
    return np.stack([xy[:, -1] * unscaled, unscaled, residual, df])
