"""Vote counting (Rhodes et al. 2004), with the permutation test's expectation computed exactly."""

from dataclasses import replace
from typing import Any

import numpy as np

from crosscohort.meta.pvalues import better_of
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Flags, Floats, row_ranks

_LARGEST_SIGNATURE_FDR = 0.1


def vote_counting(
    studies: Summaries, threshold: float = 0.1, top: float = 0.05, one_sided: bool = True
) -> Combined:
    """Count the studies that call a gene, against votes cast on their genes at random.

    A full table votes for its genes with an FDR below `threshold`, but for no more than the share
    `top`, since a study that calls most genes tells nothing. A list votes for all that it names.
    `signature` marks the genes that pass Rhodes's own rule, which lowers the threshold instead.
    """
    signed = one_sided and studies.is_signed
    ways = [studies["sign"] == sign for sign in (1, -1)] if signed else [studies.present]
    places = [row_ranks(np.where(way, studies["log_p"], np.nan)) for way in ways]
    most = np.ceil(top * studies.present.sum(axis=1, keepdims=True))
    tallies = [
        _tally(studies, way & ~(place > most), threshold)
        for way, place in zip(ways, places, strict=True)
    ]
    log_p = [np.log(np.maximum(np.take_along_axis(t, v[None], 0)[0], 1e-300)) for v, t in tallies]
    combined = better_of(*log_p) if signed else Combined(log_p[0], None)

    def details() -> dict[str, Any]:
        names = ("votes_up", "votes_down") if signed else ("votes",)
        signature = np.any([_signature(studies, way, threshold) for way in ways], axis=0)
        return {n: votes for n, (votes, _) in zip(names, tallies, strict=True)} | {
            "signature": signature
        }

    return replace(combined, details=details)


def _tally(studies: Summaries, way: Flags, threshold: float) -> tuple[Any, Floats]:
    """Each gene's votes, and its null chance of at least 0, 1, 2... of them."""
    is_list = np.isin(studies.studies, list(studies.lists))[:, None]
    votes = way & np.where(is_list, ~np.isnan(studies["rank"]), studies["fdr"] < threshold)
    mass = np.zeros((len(votes) + 1, votes.shape[1]))
    mass[0] = 1
    for index, name in enumerate(studies.studies):
        present, seen = studies.present[index], index + 1
        rate = votes[index].sum() / max(present.sum(), 1)
        if name in studies.lists:
            # Its listed genes that no other study has are out of sight here, so take the larger.
            rate = max(rate, votes[index].sum() / studies.lists[name])
        moved = mass[:seen] * (rate * present)
        mass[:seen] -= moved
        mass[1 : seen + 1] += moved
    return votes.sum(axis=0), np.minimum(np.cumsum(mass[::-1], axis=0)[::-1], 1)


def _signature(studies: Summaries, way: Flags, threshold: float) -> Flags:
    """The genes with the votes at which (expected + 1) / found is least, if it is small."""
    for _ in range(30):
        votes, tail = _tally(studies, way, threshold)
        found = np.cumsum(np.bincount(votes, minlength=len(tail))[::-1])[::-1]
        fdr = (tail.sum(axis=1) + 1) / np.maximum(found, 1)
        if fdr.min() < _LARGEST_SIGNATURE_FDR:
            return np.asarray(votes >= fdr.argmin())
        if found[2] <= 1 / _LARGEST_SIGNATURE_FDR:
            break
        threshold /= 2
    return np.zeros(votes.size, dtype=bool)
