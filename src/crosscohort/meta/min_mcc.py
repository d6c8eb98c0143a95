"""The minimum multi-class correlation (Lu et al. 2010)."""

from typing import Any

import numpy as np

from crosscohort.design import shuffles_within
from crosscohort.errors import InputError, listing
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import in_slices, standardised
from crosscohort.stats.null_counts import NullCounts
from crosscohort.stats.resampling import resampled_moments


def min_mcc(studies: Summaries, rng: np.random.Generator, permutations: int = 200) -> Combined:
    """Test for one pattern over the classes in every study: the least correlation of two studies'.

    Classes are matched by name. They are shuffled within study, and the null is pooled over the
    genes that are in equally many studies.
    """
    each, names = [], None
    for index, name in enumerate(studies.studies):
        study = studies.samples_of(index)
        classes = study.design.classes
        assert classes is not None
        names = np.unique(classes) if names is None else names
        if set(classes) != set(names):
            raise InputError(
                f"min-mcc needs the same classes in every study, but {name} has "
                f"{listing(np.unique(classes))} and {studies.studies[0]} {listing(names)}. "
                "Name the classes alike."
            )
        labels = np.vstack(
            [classes, classes[shuffles_within(study.design.blocks, rng, permutations)]]
        )
        members = (labels == names[:, None, None]).astype(np.float32)
        each.append((standardised(study.values).astype(np.float32), members))

    def least(genes: slice, rows: slice) -> Any:
        patterns = np.stack([_pattern(values[genes], members[:, rows]) for values, members in each])
        pairs = (np.einsum("cbg,kcbg->kbg", patterns[k], patterns[:k]) for k in range(1, len(each)))
        return np.fmin.reduce([np.fmin.reduce(pair, axis=0) for pair in pairs], axis=0)

    real = least(slice(None), slice(0, 1))[0].astype(np.float64)
    null = NullCounts(real, studies.counts)
    for genes in in_slices(real.size, len(each) * permutations, 200_000):
        null.add(least(genes, slice(1, None)), genes)
    return Combined(null.log_p(), None, details=lambda: {"min_mcc": real}, statistic=1 + real)


def _pattern(values: Any, members: Any) -> Any:
    """The class means, centred and scaled so that two studies' dot product is their MCC."""
    shape = (*members.shape[:2], len(values))
    with np.errstate(divide="ignore", invalid="ignore"):
        n, mean, squares = resampled_moments(values, members.reshape(-1, members.shape[2]))
        mean, variance = (
            mean.reshape(shape),
            (squares / np.where(n > 1, n - 1, np.nan)).reshape(shape),
        )
        mean -= mean.mean(axis=0)
        variance += mean * mean
        return mean / np.sqrt(variance.sum(axis=0))
