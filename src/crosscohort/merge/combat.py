"""ComBat (Johnson, Li and Rabinovic 2007)."""

import numpy as np

from crosscohort.errors import InputError, counted
from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.progress import progress
from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats, has_spread, in_slices, indicators, ratio, zero_filled
from crosscohort.study import Note

_TOLERANCE = 1e-4  # sva's, so that results match it to rounding
_MOST_STEPS = 1000


def combat(
    values: Floats,
    batches: Batches,
    parametric: bool = True,
    mean_only: bool = False,
    reference: str | None = None,
) -> Adjusted:
    """Give each gene the same mean and variance in every batch, shrinking both across genes.

    `values` is genes by samples, and missing values stay missing. As in sva, a gene that is
    constant within a batch is left as it is. A batch of one sample is shifted but not scaled.
    """
    batch, members = batches.codes, batches.members
    counts, means, squares = batches.moments(values)
    constant = ((counts > 1) & ~has_spread(counts, means, squares)).any(axis=0)
    kept = None if batches.protected is None else _explained(values, batches)
    if kept is not None:
        values = values - kept
        counts, means, squares = batches.moments(values)
    anchor = None if reference is None else batches.largest(reference)
    counted_in = slice(None) if anchor is None else slice(anchor, anchor + 1)
    usable = ~constant & (squares[counted_in].sum(axis=0) > 0)
    counts, means, squares = (part[:, usable] for part in (counts, means, squares))

    sizes = (np.array([[m.size] for m in members]) * (counts > 0))[counted_in]
    grand_mean = (sizes * zero_filled(means[counted_in])).sum(axis=0) / sizes.sum(axis=0)
    # sva divides by n for a complete matrix, and by n - 1 once any value is missing.
    has_gaps = bool((counts.sum(axis=0) < batch.size).any())
    pooled = squares[counted_in].sum(axis=0) / (counts[counted_in].sum(axis=0) - has_gaps)
    sd, estimate = np.sqrt(pooled), _shrink if parametric else _borrow

    gain, offset = np.ones((len(values), len(members))), np.zeros((len(values), len(members)))
    for level in progress(sorted(set(range(len(members))) - {anchor}), "ComBat"):
        shift, scale = estimate(
            counts[level], (means[level] - grand_mean) / sd, squares[level] / pooled, mean_only
        )
        gain[usable, level] = scale**-0.5
        offset[usable, level] = grand_mean - (grand_mean + shift * sd) * scale**-0.5
    adjusted = batches.moved(values, gain, offset)
    if kept is not None:
        adjusted += kept
    left = counted(int((~usable).sum()), "gene")
    note = Note(f"ComBat left {left} unadjusted, being constant within a study or batch.")
    return Adjusted(adjusted, [] if usable.all() else [note], is_equalised=not mean_only)


def _explained(values: Floats, batches: Batches) -> Floats:
    """What the protected covariates explain of each gene within the batches."""
    assert batches.protected is not None
    members, columns = indicators(batches.codes), batches.protected
    if np.linalg.matrix_rank(np.hstack([members, columns])) < members.shape[1] + columns.shape[1]:
        raise InputError("its `covariates` are confounded with study or batch. List fewer.")
    y, seen = linear.centred(values, members)
    sums = linear.cross_products(seen, columns, members)
    xx = linear.cross_products(seen, columns, columns)
    xx -= (sums / np.maximum(seen @ members, 1)[:, None]) @ sums.transpose(0, 2, 1)
    return np.asarray(
        (np.linalg.pinv(xx, 1e-10, True) @ (y @ columns)[..., None])[..., 0] @ columns.T
    )


def _borrow(n: Floats, mean: Floats, squares: Floats, mean_only: bool) -> tuple[Floats, Floats]:
    """Average the other genes' estimates, each by the likelihood that it gives this gene's data."""
    variance = np.ones_like(n) if mean_only else ratio(squares, n - 1)
    lenders = np.flatnonzero((n > 0) & (variance > 0))
    if lenders.size < 2:
        return _shrink(n, mean, squares, mean_only)
    centre, variance, mean = mean[lenders], variance[lenders], zero_filled(mean)
    # The log-likelihood is linear in a gene's count, sum and sum of squares.
    own = np.column_stack([n, n * mean, squares + n * mean**2])
    others = np.array(
        [-(np.log(variance) + centre**2 / variance) / 2, centre / variance, -0.5 / variance]
    )
    estimates, sums = (
        np.column_stack([centre, variance, np.ones(lenders.size)]),
        np.empty((n.size, 3)),
    )
    for genes in in_slices(n.size, lenders.size, 100_000):
        weights = own[genes] @ others
        itself = np.arange(*lenders.searchsorted([genes.start, genes.stop]))
        weights[lenders[itself] - genes.start, itself] = -np.inf
        weights -= weights.max(axis=1, keepdims=True)
        sums[genes] = np.exp(np.maximum(weights, -300, out=weights), out=weights) @ estimates
    return sums[:, 0] / sums[:, 2], sums[:, 1] / sums[:, 2]


def _shrink(n: Floats, mean: Floats, squares: Floats, mean_only: bool) -> tuple[Floats, Floats]:
    """One batch's posterior shift and variance factor, from standardised summaries."""
    if (n > 0).sum() < 2:
        return zero_filled(mean), np.where((n > 1) & (not mean_only), ratio(squares, n - 1), 1.0)
    prior_mean, prior_variance = np.nanmean(mean), np.nanvar(mean, ddof=1)
    mean = np.where(n > 0, mean, prior_mean)

    def shift_given(scale: Floats) -> Floats:
        weight = prior_variance * (np.minimum(n, 1) if mean_only else n)  # as sva has it
        return np.asarray((weight * mean + scale * prior_mean) / (weight + scale))

    if mean_only or (n > 1).sum() < 2:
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
