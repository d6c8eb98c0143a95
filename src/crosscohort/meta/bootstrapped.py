"""Each study's effects in bootstrap samples."""

from typing import Any

import numpy as np

from crosscohort.de.effects import hedges_g
from crosscohort.meta.summaries import Summaries
from crosscohort.stats.arrays import Floats, in_slices, ratio, row_means, row_variances
from crosscohort.stats.resampling import bootstrap_counts, resampled_moments


class Resampled:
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


def bootstrap_variances(
    studies: Summaries, rng: np.random.Generator, resamples: int = 500
) -> Floats:
    """The variance of each study's g over resamples, holding one study at a time."""
    variances = np.empty(studies.present.shape)
    for index, row in enumerate(variances):
        study = Resampled(studies, index, rng, resamples)
        for genes in in_slices(row.size, resamples, 100_000):
            row[genes] = spread_of(study.effects(genes)[0])
    return np.where(variances > 0, variances, studies["se"] ** 2)


def spread_of(draws: Any) -> Floats:
    return row_variances(draws.T.astype(np.float64))
