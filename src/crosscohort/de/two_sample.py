"""Tests that treat each group on its own: Welch, the bootstrap t and Cyber-T."""

from typing import Any

import numpy as np

from crosscohort.de.limma import effects_alone
from crosscohort.de.model import Tested
from crosscohort.design import Design
from crosscohort.stats.arrays import (
    Floats,
    has_spread,
    in_slices,
    ratio,
    row_means,
    row_moments,
    stable_order,
)
from crosscohort.stats.null_counts import NullCounts
from crosscohort.stats.resampling import bootstrap_counts, resampled_moments
from crosscohort.stats.tails import log_two_sided_t


def sides(values: Floats, design: Design) -> list[Floats]:
    """Matrices whose means add up to the contrast.

    They are the cases and the negated controls; or the differences within pairs; or the ratios,
    each dye orientation counting equally so that a dye bias cancels.
    """
    if design.ratio is not None:
        signs = np.unique(design.ratio)
        return [values[:, design.ratio == sign] * sign / signs.size for sign in signs]
    assert design.case is not None
    order = np.argsort(design.blocks, kind="stable")
    cases, controls = (
        values.take(order[design.case[order] == flag], axis=1) for flag in (True, False)
    )
    return (
        [cases, np.negative(controls, out=controls)] if design.pair is None else [cases - controls]
    )


def _moments(values: Floats, design: Design) -> Floats:
    """The counts, means and sums of squares, each as sides by genes."""
    runs = in_slices(len(values), values.shape[1], 200_000)
    parts = ([row_moments(side) for side in sides(values[genes], design)] for genes in runs)
    return np.concatenate(list(parts), axis=2).transpose(1, 0, 2)


def welch_t(values: Floats, design: Design) -> tuple[Floats, Floats]:
    """t and its Satterthwaite df."""
    return _welch_t(*_moments(values, design))


def _welch_t(n: Floats, mean: Floats, squares: Floats) -> tuple[Floats, Floats]:
    errors = ratio(squares * has_spread(n, mean, squares), n * (n - 1))
    total = errors.sum(axis=0)
    return ratio(mean.sum(axis=0), np.sqrt(total)), ratio(total**2, ratio(errors**2, n - 1).sum(0))


def welch(values: Floats, design: Design) -> Tested:
    """The t test without equal variances (Welch 1947)."""
    t, df = welch_t(values, design)
    return effects_alone(values, design).retested(t, log_two_sided_t(t, df), df)


def bootstrap_t(
    values: Floats,
    design: Design,
    rng: np.random.Generator,
    resamples: int = 1000,
    pooled: bool = True,
) -> Tested:
    """Welch's t against resamples of groups moved to a common mean (Efron and Tibshirani 1993)."""
    groups = sides(values, design)
    moments = np.stack([row_moments(group) for group in groups], axis=1)
    t, _ = _welch_t(*moments)
    null = NullCounts(np.abs(t), np.zeros(t.size, np.int64) if pooled else None)
    counts = [bootstrap_counts(group.shape[1], rng, resamples) for group in groups]
    recentred = [group - mean[:, None] for group, mean in zip(groups, moments[1], strict=True)]
    for genes in in_slices(t.size, resamples, 100_000):
        difference: Any = 0
        error: Any = 0
        with np.errstate(divide="ignore", invalid="ignore"):
            for group, weights in zip(recentred, counts, strict=True):
                n, mean, squares = resampled_moments(group[genes], weights)
                difference, error = difference + mean, error + squares / (n * (n - 1))
            null.add(
                np.abs(difference) / np.sqrt(error) * (t[genes] * 0 + 1).astype(np.float32), genes
            )
    return effects_alone(values, design).retested(t, null.log_p())


def cyber_t(values: Floats, design: Design, window: int = 101, confidence: float = 10) -> Tested:
    """Blend each gene's variance with that of genes at a like level (Baldi and Long 2001)."""
    n, mean, squares = _moments(values, design)
    levels, sds = row_means(values)[None] if len(n) == 1 else mean, np.sqrt(ratio(squares, n - 1))
    background = np.array(
        [_running_mean(*each, window // 2) for each in zip(sds, levels, strict=True)]
    )
    variance = ratio(confidence * background**2 + squares, confidence + n - 2)
    pooled = ratio(((n - 1) * variance).sum(axis=0), (n - 1).sum(axis=0))
    t = ratio(mean.sum(axis=0), np.sqrt(pooled * ratio(1.0, n).sum(axis=0)))
    df = (n + confidence - 2).sum(axis=0)
    return effects_alone(values, design).retested(t, log_two_sided_t(t, df), df)


def _running_mean(values: Floats, along: Floats, reach: int) -> Floats:
    known = np.flatnonzero(~np.isnan(values))
    order = known[stable_order(along[known])]
    sums, places = np.append(0, np.cumsum(values[order])), np.arange(order.size)
    start, end = np.maximum(places - reach, 0), np.minimum(places + reach + 1, order.size)
    result = np.full(values.size, np.nan)
    result[order] = (sums[end] - sums[start]) / (end - start)
    return result
