"""Significance analysis of microarrays (Tusher, Tibshirani and Chu 2001)."""

from typing import Any

import numpy as np

from crosscohort.de.limma import ordinary
from crosscohort.de.model import Tested
from crosscohort.de.shuffles import REAL, SHUFFLED, Shuffles
from crosscohort.design import Design
from crosscohort.stats.arrays import Floats, row_quantiles
from crosscohort.stats.null_counts import NullCounts

_FEWEST_TO_SEARCH = 500


def sam(
    values: Floats, design: Design, rng: np.random.Generator, permutations: int = 1000
) -> Tested:
    """Test d = difference / (standard error + s0) against shuffles pooled over genes.

    `sam_q` is the smallest median FDR at which SAM's own rule calls the gene.
    """
    tested = ordinary(values, design)
    usable = tested.usable
    difference, error = tested.estimates["log2fc"][usable], tested.estimates["log2fc_se"][usable]
    s0 = exchangeability_factor(difference, error)
    shuffles = Shuffles(values[usable], design, rng, permutations)
    # Shuffles works in units of the standard error that the gene would have with no effect.
    damping = s0 / np.sqrt(difference**2 + tested.df[usable] * error**2)
    real = shuffles.t(rows=REAL, damping=damping)[0]
    null = np.empty((permutations, real.size), np.float32)
    counts = NullCounts(np.abs(real), np.zeros(real.size, np.int64))
    for start in range(0, permutations, 50):
        block = shuffles.t(rows=slice(SHUFFLED.start + start, start + 51), damping=damping)
        block.sort(axis=1)
        null[start : start + 50] = block
        counts.add(np.abs(block))
    d, log_p, q = np.full((3, len(values)), np.nan)
    d[usable], log_p[usable] = difference / (error + s0), counts.log_p()
    q[usable] = _q_values(d[usable], null)
    return tested.retested(d, log_p, sam_q=q)


def exchangeability_factor(difference: Floats, error: Floats) -> float:
    """The s0, among percentiles of the errors, that makes the spread of d least depend on them."""
    if error.size < _FEWEST_TO_SEARCH:
        return float(np.quantile(error, 0.05))
    candidates = np.append(0, np.quantile(error, np.linspace(0.05, 1, 20)))
    edges = np.unique(np.quantile(error, np.linspace(0, 1, 101)))
    bins, spreads = np.maximum(np.searchsorted(edges, error), 1), []
    for level in np.unique(bins):
        d = difference[bins == level] / (error[bins == level] + candidates[:, None])
        spreads.append(row_quantiles(np.abs(d - row_quantiles(d, [0.5]).T), [0.5])[0])
    variation = np.std(spreads, axis=0) / np.maximum(np.mean(spreads, axis=0), 1e-300)
    best = int(variation.argmin())
    return float(candidates[best] if best else error.min())


def calls(d: Floats, null: Any, deltas: Floats) -> tuple[Floats, Floats, Floats]:
    """For each delta, the two cuts on d and the median FDR. Rows of `null` are sorted."""
    ordered, expected = np.sort(d), null.mean(axis=0)
    gap = ordered - expected
    upper = np.where((gap > deltas[:, None]) & (expected > 0), ordered, np.inf).min(axis=1)
    lower = np.where((-gap > deltas[:, None]) & (expected < 0), ordered, -np.inf).max(axis=1)
    cuts = np.concatenate([lower, upper]).astype(np.float32)
    below, up_to = np.split(np.array([row.searchsorted(cuts) for row in null]), 2, axis=1)
    first, third = np.quantile(null[:20], [0.25, 0.75])
    null_share = min(1.0, 2 * float(((d > first) & (d < third)).mean()))
    called = ordered.searchsorted(lower, "right") + d.size - ordered.searchsorted(upper)
    false = null_share * np.median(below + d.size - up_to, axis=0)
    return lower, upper, np.minimum(false / np.maximum(called, 1), 1)


def _q_values(d: Floats, null: Any) -> Floats:
    widest = np.abs(np.sort(d) - null.mean(axis=0)).max()
    lower, upper, fdr = calls(d, null, widest * np.linspace(0, 1, 100, endpoint=False) ** 2)
    called = (d <= lower[:, None]) | (d >= upper[:, None])
    return np.asarray(np.where(called, fdr[:, None], 1.0).min(axis=0))
