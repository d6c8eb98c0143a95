"""Pooled effects judged by permuting or resampling each study's own samples."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from crosscohort.de.effects import hedges_g
from crosscohort.de.shuffles import REAL, SHUFFLED, Shuffles
from crosscohort.design import Design
from crosscohort.meta import effects, pooling
from crosscohort.meta.bootstrapped import Resampled, spread_of
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import in_slices, ratio
from crosscohort.stats.linear import Terms, fit
from crosscohort.stats.null_counts import NullCounts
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
    each = [Resampled(studies, i, rng, resamples) for i in range(len(studies.studies))]
    df, se = (studies.counts - 1).astype(np.float32), np.empty(studies.genes.height)
    for genes in in_slices(df.size, len(each) * resamples, _CELLS):
        se[genes] = (
            spread_of(_pooled([study.effects(genes) for study in each], df[genes]).mean) ** 0.5
        )
    combined = effects.dersimonian_laird(studies)
    assert combined.effect is not None
    # The SD is itself an estimate, limited by the samples and by the resamples.
    se_df = 1 / (1 / np.nansum(studies["n"] - 2, axis=0) + 1 / (resamples - 1))
    margin = special.stdtrit(se_df, 0.975) * se
    details = {"se": se, "ci_low": combined.effect - margin, "ci_high": combined.effect + margin}
    log_p = log_two_sided_t(ratio(combined.effect, se), se_df)
    return replace(combined, log_p=log_p, details=lambda: details)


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


def _pooled(each: list[tuple[Any, Any]], df: Any) -> pooling.Pooled:
    effect, variance = (np.stack(parts) for parts in zip(*each, strict=True))
    if np.isnan(variance.sum()):
        effect, variance = pooling.filled(effect, variance)
    variance += pooling.dersimonian_laird(effect, variance, df)
    return pooling.pool(effect, np.reciprocal(variance, out=variance))
