"""Tell from expression alone whether two arrays are of one sample.

Unrelated tumours of one subtype correlate more than true copies on two platforms. But what makes
them alike is in other samples too, so the partial correlation, given all the others, tells them
apart.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from crosscohort.stats.arrays import Floats, centred_rows, ratio, spaced_rows, zero_filled
from crosscohort.study import Study, rows_of

FEWEST_GENES = 200
FEWEST_SAMPLES = 4
_MOST_GENES = 5000
_BUCKETS = 1024
# Partial correlations of a mutual best match. Unrelated public samples reach 0.35.
_CERTAIN, _SUSPECT, _AMONG_COPIES = 0.45, 0.35, 0.2
_GAP = 2.5
_WORTH_A_LOOK = 0.36
_ALIKE_WITHIN = 0.7

Sketch = NDArray[np.float32]


@dataclass(frozen=True)
class Match:
    first: int
    second: int
    likeness: float
    is_certain: bool


def can_compare(study: Study) -> bool:
    return study.genes.height >= FEWEST_GENES and len(study.samples) >= FEWEST_SAMPLES


def sketch(study: Study) -> Sketch:
    """A short fingerprint of each sample, whose dot products follow those over all shared genes.

    Each gene is added to a bucket, with a sign, that its name decides (Charikar et al. 2002).
    """
    if not can_compare(study):
        return np.empty((0, _BUCKETS), np.float32)
    crcs = np.fromiter(map(zlib.crc32, study.genes["gene"].cast(pl.Binary).to_list()), np.uint64)
    # CRCs of like names are alike, so they are scrambled.
    keys = (crcs * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(53)).astype(np.uint16)
    order = np.argsort(keys, kind="stable")
    signed = _profiles(study.values, np.float32)[order]
    signed *= 1 - 2 * (keys[order, None] & 1).astype(np.float32)
    buckets, starts = np.unique(keys[order] >> 1, return_index=True)
    sums = np.zeros((_BUCKETS, len(study.samples)))
    sums[buckets] = np.add.reduceat(signed, starts)
    # Damp the study's main patterns, which unrelated samples share.
    sizes, axes = np.linalg.eigh(sums.T @ sums)
    sums = sums @ (axes / np.sqrt(np.maximum(sizes, max(np.median(sizes), 0.1)))) @ axes.T
    return _unit(sums).T.astype(np.float32)


def worth_comparing(
    sketches: Sequence[Sketch], genes: Sequence[pl.Series]
) -> Iterator[tuple[int, int]]:
    """The pairs of studies in which some two samples stand out as alike."""
    every = (names := pl.concat(genes)).unique()
    owners = np.repeat(np.arange(len(genes)), [each.len() for each in genes])
    has = np.zeros((len(genes), every.len()), np.float32)
    has[owners, rows_of(names, every).to_numpy()] = 1
    shared = has @ has.T
    reach = shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal())).clip(1)
    stacked, ends = np.concatenate(sketches), np.cumsum([len(each) for each in sketches])
    for second, own in enumerate(sketches):
        if len(own):
            best = (stacked[: ends[second] - len(own)] @ own.T).max(axis=1)
            for first, part in enumerate(np.split(best, ends[:second])[:second]):
                is_alike = part.max(initial=0) > _WORTH_A_LOOK * reach[first, second]
                if is_alike and shared[first, second] >= FEWEST_GENES:
                    yield first, second


def across(first: Study, second: Study) -> list[Match]:
    """The samples of two studies that are each other's best match, by a clear gap."""
    rows = (
        first.genes.with_row_index("a").join(second.genes.with_row_index("b"), "gene").sort("gene")
    )
    rows = rows.gather_every(-(-rows.height // _MOST_GENES) or 1)
    both = [_profiles(s.values[rows[key].to_numpy()]) for s, key in ((first, "a"), (second, "b"))]
    joined, sizes = np.hstack(both), [len(first.samples), len(second.samples)]
    partial = _partial(joined.T @ joined, sizes, len(joined))[: sizes[0], sizes[0] :]
    pairs = [pair for pair in _mutual(partial) if pair[2] > max(_AMONG_COPIES, _GAP * pair[3])]
    # Once two studies are known to overlap, weaker matches are no longer a coincidence.
    overlap = sum(r > _CERTAIN for _, _, r, _ in pairs) > 1
    overlap |= sum(r > 4 * next_best for _, _, r, next_best in pairs) > 3
    return [
        Match(a, b, r, overlap or r > _CERTAIN) for a, b, r, _ in pairs if overlap or r > _SUSPECT
    ]


def within(study: Study) -> list[Match]:
    """Copies of one array, which are certain, and pairs that look like one subject."""
    if not can_compare(study):
        return []
    profiles = _profiles(spaced_rows(study.values, _MOST_GENES))
    products = profiles.T @ profiles
    distance = np.sqrt((2 - 2 * products).clip(0))
    np.fill_diagonal(distance, np.inf)
    # In a handful of samples, a group's two replicates are close for good reason.
    is_large = len(distance) >= 8
    near = np.median(np.partition(distance, 1)[:, 1]) * (0.3 if is_large else 0.03)
    partial = _partial(products, [len(products)], len(profiles))
    found = np.triu((distance < near) | (is_large & (partial > _ALIKE_WITHIN)), 1)
    return [
        Match(int(a), int(b), float(partial[a, b]), bool(distance[a, b] < near))
        for a, b in zip(*found.nonzero(), strict=True)
    ]


def _profiles(values: Floats, kind: type = np.float64) -> Floats:
    """Each sample's departure from its study, of unit length, with no gene counting for much."""
    profiles = centred_rows(values, kind)
    profiles -= profiles.mean(axis=0)
    # Each row still sums to zero.
    spread = np.sqrt(np.einsum("gi,gi->g", profiles, profiles) / max(values.shape[1] - 1, 1))
    profiles /= np.hypot(spread, 0.3 * np.median(spread) + 1e-12).astype(kind)[:, None]
    return _unit(profiles.clip(-2, 2, out=profiles))


def _unit(columns: Floats) -> Floats:
    columns *= zero_filled(ratio(1.0, np.sqrt(np.einsum("gi,gi->i", columns, columns))))
    return columns


def _partial(products: Floats, sizes: list[int], genes: int) -> Floats:
    """Each two samples' partial correlation, given all the others. `sizes` are the studies'."""
    owner = np.repeat(range(len(sizes)), sizes)
    # Centring makes a study's samples sum to zero; the large term takes that direction out.
    products = products + 10 * (owner[:, None] == owner)
    precision = np.linalg.inv(products + (0.02 + owner.size / genes / 2) * np.eye(owner.size))
    scale = np.sqrt(precision.diagonal())
    return np.asarray(-precision / np.outer(scale, scale))


def _mutual(partial: Floats) -> Iterator[tuple[int, int, float, float]]:
    """Each mutual best match, with the next best of either sample."""
    by_row, by_column = np.sort(partial)[:, -2], np.sort(partial, axis=0)[-2]
    best = partial.argmax(axis=0)
    for row, column in enumerate(partial.argmax(axis=1)):
        if best[column] == row:
            yield (
                row,
                int(column),
                float(partial[row, column]),
                float(max(by_row[row], by_column[column])),
            )
