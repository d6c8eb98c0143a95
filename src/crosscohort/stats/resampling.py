"""Resamples as matrices of counts, so that a thousand of them are one matrix product."""

from typing import Any

import numpy as np

from crosscohort.stats.linear import observed


def bootstrap_counts(size: int, rng: np.random.Generator, resamples: int) -> Any:
    """Resamples by samples: how often each was drawn."""
    return rng.multinomial(size, np.full(size, 1 / size), resamples).astype(np.float32)


def resampled_moments(values: Any, counts: Any) -> tuple[Any, Any, Any]:
    """The count, mean and sum of squared deviations, as resamples by genes in single precision.

    Centre the values first, or the sums of squares lose their digits.
    """
    y, seen = (part.astype(np.float32).T for part in observed(values))
    n, total = counts @ seen, counts @ y
    mean = total / n
    squares = counts @ (y * y)
    total *= mean
    squares -= total
    return n, mean, np.maximum(squares, 0, out=squares)
