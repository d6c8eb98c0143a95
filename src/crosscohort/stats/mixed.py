"""A random intercept for each subject, fitted to each gene by restricted maximum likelihood."""

from dataclasses import replace

import numpy as np

from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats, Integers, in_slices, indicators, ratio
from crosscohort.stats.linear import Fit, Terms

_SEARCH_STEPS = 26
_HIGHEST = 0.9999
_GOLDEN = (np.sqrt(5) - 1) / 2


def fit(values: Floats, terms: Terms, subjects: Integers) -> Fit:
    """As `linear.fit`, with samples of one subject correlated to a degree of each gene's own.

    `residual_variance` is scaled so that, times `unscaled_variance`, it is the coefficient's
    variance, and `df` is that variance's: Satterthwaite's blend of the df within and between
    subjects. The result can then be moderated like any other fit.
    """
    fixed = [terms.members(), *([] if terms.nuisance is None else [terms.nuisance])]
    columns = np.column_stack([terms.members(), terms.columns()])
    members = indicators(subjects)
    cells = max(len(columns), columns.shape[1] * max(members.shape[1], columns.shape[1]))
    # Removing the blocks' means changes no estimate, and keeps the sums small.
    parts = [
        _fit_some(*linear.centred(values[genes], terms.members()), columns, members, terms.width)
        for genes in in_slices(len(values), cells, 100_000)
    ]
    coefficient, unscaled, variance, explained, correlation = np.concatenate(parts, axis=1)

    plain = linear.fit(values, terms)
    within = linear.fit(values, Terms(terms.tested, subjects, np.hstack(fixed)))
    share = np.nan_to_num(unscaled / within.unscaled_variance).clip(0, 1) * (within.df > 0)
    between_df = np.maximum(plain.df - within.df, 1)
    df = 1 / (share**2 / np.maximum(within.df, 1) + (1 - share) ** 2 / between_df)
    scale = np.nan_to_num(unscaled / plain.unscaled_variance, nan=1.0)
    # Repeats that are all but identical add nothing to the variance, so they must add no df to it.
    copies = (correlation > _HIGHEST - 1e-5) & (share < 0.5)
    between = variance * plain.df - np.nan_to_num(within.residual_variance) * within.df
    variance = np.where(copies, between / between_df, variance)
    return replace(
        plain,
        coefficient=coefficient,
        residual_variance=np.where(plain.residual_variance == 0, 0.0, variance * scale),
        df=np.minimum(df, plain.df),
        explained=explained * scale,
    )


def _fit_some(y: Floats, seen: Floats, columns: Floats, members: Floats, width: int) -> Floats:
    sizes, sums, y_sums = seen @ members, linear.cross_products(seen, columns, members), y @ members
    whole = linear.cross_products(seen, columns, columns), y @ columns, (y * y).sum(axis=1)

    def solve(correlation: Floats) -> tuple[Floats, Floats]:
        """Minus twice the restricted log-likelihood, and the estimates."""
        odds = (correlation / (1 - correlation))[:, None]
        pull = odds / (1 + odds * sizes)
        pulled = sums * pull[:, None]
        xy = whole[1] - np.einsum("gpb,gb->gp", pulled, y_sums)
        pivots, explained = linear.eliminate(
            whole[0] - pulled @ sums.transpose(0, 2, 1), xy, columns
        )
        used = np.isfinite(pivots)
        df = seen.sum(axis=1) - used.sum(axis=1)
        left = np.maximum(whole[2] - (pull * y_sums**2).sum(axis=1) - explained.sum(axis=1), 1e-300)
        determinants = np.log1p(odds * sizes).sum(axis=1) + np.log(pivots).sum(axis=1, where=used)
        unscaled = np.where(used[:, -1], 1 / pivots[:, -1], np.nan)
        estimates = [xy[:, -1] * unscaled, unscaled, ratio(left, df), explained[:, -width:].sum(1)]
        return df * np.log(left) + determinants, np.stack(estimates)

    # Golden-section search, all genes in step.
    low, high = np.zeros(len(y)), np.full(len(y), _HIGHEST)
    best = low + _GOLDEN * (high - low)
    least = solve(best)[0]
    for _ in range(_SEARCH_STEPS):
        trial = low + high - best
        deviance = solve(trial)[0]
        better = deviance < least
        best, loser = np.where(better, trial, best), np.where(better, best, trial)
        least = np.minimum(least, deviance)
        low, high = np.where(loser < best, loser, low), np.where(loser < best, high, loser)
    return np.vstack([solve(best)[1], best])
