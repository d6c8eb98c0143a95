"""Parametric ComBat (Johnson, Li and Rabinovic 2007)."""

import numpy as np

from crosscohort.errors import counted
from crosscohort.merge.merged import Adjusted
from crosscohort.stats.arrays import Floats, Integers, codes, ratio, row_moments, zero_filled
from crosscohort.study import Note

_TOLERANCE = 1e-4  # sva's, so that results match it to rounding
_MOST_STEPS = 1000


def combat(values: Floats, batch: Integers) -> Adjusted:
    """Give each gene the same mean and variance in every batch, shrinking both across genes.

    `values` is genes by samples, and missing values stay missing. As in sva, a gene that is
    constant within a batch is left as it is. A batch of one sample is shifted but not scaled.
    """
    batch = codes(batch)
    members = [np.flatnonzero(batch == level) for level in range(batch.max() + 1)]
    counts, means, squares = np.stack([row_moments(values[:, m]) for m in members], axis=1)
    constant = ((counts > 1) & (squares <= 1e-24 * counts * means**2)).any(axis=0)
    usable = ~constant & (squares.sum(axis=0) > 0)
    counts, means, squares = (part[:, usable] for part in (counts, means, squares))

    sizes = np.array([[m.size] for m in members]) * (counts > 0)
    grand_mean = (sizes * zero_filled(means)).sum(axis=0) / sizes.sum(axis=0)
    # sva divides by n for a complete matrix, and by n - 1 once any value is missing.
    has_gaps = bool((counts.sum(axis=0) < batch.size).any())
    pooled = squares.sum(axis=0) / (counts.sum(axis=0) - has_gaps)
    sd = np.sqrt(pooled)

    gain, offset = np.ones((len(values), len(members))), np.zeros((len(values), len(members)))
    for level in range(len(members)):
        shift, scale = _shrink(
            counts[level], (means[level] - grand_mean) / sd, squares[level] / pooled
        )
        gain[usable, level] = scale**-0.5
        offset[usable, level] = grand_mean - (grand_mean + shift * sd) * scale**-0.5
    adjusted = gain[:, batch]
    adjusted *= values
    adjusted += offset[:, batch]
    left = counted(int((~usable).sum()), "gene")
    note = Note(f"ComBat left {left} unadjusted, being constant within a study or batch.")
    return Adjusted(adjusted, [] if usable.all() else [note])


def _shrink(n: Floats, mean: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """One batch's posterior shift and variance factor, from standardised summaries."""
    if (n > 0).sum() < 2:
        return zero_filled(mean), np.where(n > 1, ratio(squares, n - 1), 1.0)
    prior_mean, prior_variance = np.nanmean(mean), np.nanvar(mean, ddof=1)
    mean = np.where(n > 0, mean, prior_mean)

    def shift_given(scale: Floats) -> Floats:
        weight = prior_variance * n
        return np.asarray((weight * mean + scale * prior_mean) / (weight + scale))

    if (n > 1).sum() < 2:
        return shift_given(np.ones_like(n)), np.ones_like(n)
    variances = ratio(squares, n - 1)
    centre, spread = np.nanmean(variances), max(np.nanvar(variances, ddof=1), 1e-30)
    shape, rate = 2 + centre**2 / spread, centre + centre**3 / spread

    shift, scale = mean, np.where(n > 1, variances, centre)
    for _ in range(_MOST_STEPS):
        new_shift = shift_given(scale)
        new_scale = (rate + (squares + n * (mean - new_shift) ** 2) / 2) / (n / 2 + shape - 1)
        # sva's rule, in which negative shifts never hold up convergence.
        moving = (shift > 0) & (np.abs(new_shift - shift) > _TOLERANCE * shift)
        moving |= np.abs(new_scale - scale) > _TOLERANCE * scale
        shift, scale = new_shift, new_scale
        if not moving.any():
            break
    return shift, scale
