"""Pooled effects judged by permuting or resampling each study's own samples."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from crosscohort.de.effects import hedges_g
from crosscohort.de.shuffles import REAL, SHUFFLED, Shuffles
from crosscohort.design import Design
from crosscohort.meta import effects, pooling
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats, in_slices, ratio, row_means, row_variances
from crosscohort.stats.linear import Terms, fit
from crosscohort.stats.null_counts import NullCounts
from crosscohort.stats.resampling import bootstrap_counts, resampled_moments
from crosscohort.stats.tails import log_two_sided_t
from crosscohort.study import Study

_CELLS = 400_000


def permutation(
    studies: Summaries, rng: np.random.Generator, permutations: int = 1000, pooled: bool = True
) -> Combined:
    """DerSimonian and Laird's z, redone with each study's labels shuffled (Choi et al. 2003).

    Pooled over genes, the adjusted p-value is GeneMeta's FDR, made monotone and capped at one.
    """
    each = [
        _Shuffled(studies.samples_of(i), rng, permutations) for i in range(len(studies.studies))
    ]
    df = (studies.counts - 1).astype(np.float32)

    def scores(genes: slice, rows: slice) -> Any:
        fitted = _pooled([study.effects(genes, rows) for study in each], df[genes])
        return np.abs(fitted.mean) / np.sqrt(fitted.variance)

    real = scores(slice(None), REAL)[0]
    null = NullCounts(real, studies.counts if pooled else None)
    for genes in in_slices(df.size, len(each) * permutations, _CELLS):
        null.add(scores(genes, SHUFFLED), genes)
    return replace(effects.dersimonian_laird(studies), log_p=null.log_p(), statistic=real)


def bootstrap(studies: Summaries, rng: np.random.Generator, resamples: int = 1000) -> Combined:
    """DerSimonian and Laird's mean, over its SD in resamples drawn within study and group."""
    each = [_Resampled(studies, i, rng, resamples) for i in range(len(studies.studies))]
    df, se = (studies.counts - 1).astype(np.float32), np.empty(studies.genes.height)
    for genes in in_slices(df.size, len(each) * resamples, _CELLS):
        se[genes] = (
            _spread(_pooled([study.effects(genes) for study in each], df[genes]).mean) ** 0.5
        )
    combined = effects.dersimonian_laird(studies)
    assert combined.effect is not None
    # The SD is itself an estimate, limited by the samples and by the resamples.
    se_df = 1 / (1 / np.nansum(studies["n"] - 2, axis=0) + 1 / (resamples - 1))
    margin = special.stdtrit(se_df, 0.975) * se
    details = {"se": se, "ci_low": combined.effect - margin, "ci_high": combined.effect + margin}
    log_p = log_two_sided_t(ratio(combined.effect, se), se_df)
    return replace(combined, log_p=log_p, details=lambda: details)


def bootstrap_variances(
    studies: Summaries, rng: np.random.Generator, resamples: int = 500
) -> Floats:
    """The variance of each study's g over resamples, holding one study at a time."""
    variances = np.empty(studies.present.shape)
    for index, row in enumerate(variances):
        study = _Resampled(studies, index, rng, resamples)
        for genes in in_slices(row.size, resamples, 100_000):
            row[genes] = _spread(study.effects(genes)[0])
    return np.where(variances > 0, variances, studies["se"] ** 2)


class _Shuffled:
    """One study's unmoderated g under shuffled labels."""

    def __init__(self, study: Study, rng: np.random.Generator, count: int) -> None:
        design, self._shuffles = study.design, Shuffles(study.values, study.design, rng, count)
        # g is t times the contrast's error in SDs. That factor must not depend on the labels, so
        # it comes from models without them.
        plain = Design(design.case, design.batch, ratio=design.ratio)
        spread = fit(study.values, Terms(np.zeros(design.size), plain.blocks))
        variance = spread.residual_variance / (1 if design.ratio is None else 2)
        narrowing = ratio(ratio(self._shuffles.squares, self._shuffles.df), variance)
        self._error = (self._shuffles.unscaled * narrowing).astype(np.float32)
        self._df = (spread.df - 1).astype(np.float32)

    def effects(self, genes: slice, rows: slice) -> tuple[Any, Any]:
        d = self._shuffles.t(genes, rows)
        d *= np.sqrt(self._error[genes])
        return hedges_g(d, self._error[genes], self._df[genes])


class _Resampled:
    """One study's unmoderated g in bootstrap samples. Pairs are drawn together."""

    def __init__(
        self, studies: Summaries, index: int, rng: np.random.Generator, count: int
    ) -> None:
        study = studies.samples_of(index)
        case, order = study.design.case, np.argsort(study.design.blocks, kind="stable")
        assert case is not None
        groups = [study.values[:, order[case[order] == flag]] for flag in (True, False)]
        means = [row_means(group) for group in groups]
        self._groups = [
            (g - m[:, None]).astype(np.float32) for g, m in zip(groups, means, strict=True)
        ]
        self._counts = [bootstrap_counts(group.shape[1], rng, count) for group in groups]
        if study.design.pair is not None:
            self._counts[1] = self._counts[0]
        df = studies["n"][index] - 2
        error = studies["se"][index] ** 2 - ratio(studies["effect"][index] ** 2, 2 * (df + 2))
        # A resample that repeats one sample has no spread, and its g would be infinite.
        floor = 0.05 * df * np.fmax(*map(row_variances, groups))
        parts = means[0] - means[1], df, error, floor
        self._difference, self._df, self._error, self._floor = np.array(parts, np.float32)

    def effects(self, genes: slice) -> tuple[Any, Any]:
        with np.errstate(divide="ignore", invalid="ignore"):
            (_, d, squares), (_, mean, more) = (
                resampled_moments(group[genes], counts)
                for group, counts in zip(self._groups, self._counts, strict=True)
            )
            d += self._difference[genes] - mean
            squares += more
            d *= np.sqrt(self._df[genes] / np.maximum(squares, self._floor[genes]))
        return hedges_g(d, self._error[genes], self._df[genes])


def _pooled(each: list[tuple[Any, Any]], df: Any) -> pooling.Pooled:
    effect, variance = (np.stack(parts) for parts in zip(*each, strict=True))
    if np.isnan(variance.sum()):
        effect, variance = pooling.filled(effect, variance)
    variance += pooling.dersimonian_laird(effect, variance, df)
    return pooling.pool(effect, np.reciprocal(variance, out=variance))


def _spread(draws: Any) -> Floats:
    return row_variances(draws.T.astype(np.float64))
