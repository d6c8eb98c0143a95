"""P-values from resampled statistics, counted as they come so that none need be kept."""

from typing import Any

import numpy as np

from crosscohort.stats.arrays import Floats, Integers

# Resampling runs in single precision; a draw that equals the observed value must still count.
_TIE = 1e-5


class NullCounts:
    """Large values are extreme. A gene is compared with the draws of all genes in its stratum.

    Without strata, each gene is compared with its own draws alone.
    """

    def __init__(self, observed: Floats, strata: Integers | None) -> None:
        self._bar = (observed - _TIE * np.abs(observed)).astype(np.float32)
        self._strata = strata
        self._hits, self._draws = np.zeros((2, observed.size), np.int64)
        self._waiting: dict[int, list[Any]] = {}
        self._cells = 0

    def add(self, null: Any, genes: slice = slice(None)) -> None:
        """Take draws by genes. NaN is no draw."""
        if self._strata is None:
            self._hits[genes] += (null >= self._bar[genes]).sum(axis=0)
            self._draws[genes] += (~np.isnan(null)).sum(axis=0)
        else:
            self.add_pooled(null, self._strata[genes])

    def add_pooled(self, null: Any, strata: Integers) -> None:
        """Take draws whose last axis lies in these strata."""
        levels = np.flatnonzero(np.bincount(strata))
        for level in levels:
            part = null if levels.size == 1 else null[..., strata == level]
            self._waiting.setdefault(int(level), []).append(part.ravel())
        self._cells += null.size
        if self._cells > 1_000_000:
            self._count()

    def log_p(self) -> Floats:
        self._count()
        log_p = np.log((1 + self._hits) / (1 + self._draws))
        return np.where(np.isnan(self._bar), np.nan, log_p)

    def _count(self) -> None:
        for level, parts in self._waiting.items():
            draws, genes = np.concatenate(parts, dtype=np.float32), self._strata == level
            draws.sort()
            valid = np.searchsorted(draws, np.float32(np.nan))
            self._hits[genes] += np.maximum(valid - np.searchsorted(draws, self._bar[genes]), 0)
            self._draws[genes] += valid
        self._waiting, self._cells = {}, 0
