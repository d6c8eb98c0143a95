"""Adaptively weighted Fisher (Li and Tseng 2011). `python -m` of this remakes its table."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import special

from crosscohort.files import write_text
from crosscohort.meta.pvalues import directions
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats, Integers
from crosscohort.stats.tails import LOG_2, log_gamma_tail

_TABLE = Path(__file__).parent / "data" / "adaptive_fisher.json"
_MOST_TABULATED = 40
_NODES = np.geomspace(0.1, 600, 72)


def aw_fisher(studies: Summaries, one_sided: bool = True) -> Combined:
    """Test for a change in any study, by Fisher's method on the subset that gives most evidence.

    Each study's column has 1 or -1 where it is in that subset, by its direction, and else 0.
    """
    log_p, sign = studies["log_p"], None
    if one_sided and studies.is_signed:
        up, down = directions(studies)
        (for_up, up_bar), (for_down, down_bar) = best_subset(up), best_subset(down)
        rises = for_up >= for_down
        log_p, sign = np.where(rises, up, down), np.sign(for_up - for_down)
        statistic, bar = np.maximum(for_up, for_down), np.where(rises, up_bar, down_bar)
    else:
        statistic, bar = best_subset(log_p)
    tail = null_tail(statistic, studies.counts) + (0 if sign is None else LOG_2)

    def details() -> dict[str, Any]:
        signs = np.where(studies["sign"] < 0, -1, 1) if studies.is_signed else 1
        weights = np.where(studies.present, (log_p <= bar) * signs, np.nan)
        return {f"weight_{name}": row for name, row in zip(studies.studies, weights, strict=True)}

    return Combined(np.minimum(tail, 0), sign, details=details)


def best_subset(log_p: Floats) -> tuple[Floats, Floats]:
    """The statistic, and the largest log p-value in the subset that attains it."""
    ordered = np.sort(log_p, axis=0)
    sums, sizes = -np.cumsum(ordered, axis=0), np.arange(1, len(ordered) + 1)[:, None]
    evidence = np.nan_to_num(-log_gamma_tail(sizes + np.zeros(sums.shape, np.int64), sums), nan=-1)
    best, genes = evidence.argmax(axis=0), np.arange(sums.shape[1])
    return evidence[best, genes], ordered[best, genes]


def null_tail(statistic: Floats, counts: Integers) -> Floats:
    """The log p-value. Its excess over -statistic is smooth, so that is interpolated."""
    log_p = -statistic
    for k in np.unique(counts[counts > 1]):
        excess = _stored().get(str(k)) or _sampled(int(k), draws=4000)
        nodes, values = np.append(0, _NODES), np.append(0, excess)
        log_p[counts == k] += np.interp(statistic[counts == k], nodes, values)
    return log_p


@cache
def _stored() -> dict[str, list[float]]:
    table: dict[str, list[float]] = json.loads(_TABLE.read_bytes())
    return table


@cache
def _sampled(k: int, draws: int) -> list[float]:
    """Importance sampling. The sum of the j largest of k exponentials is linear in k others."""
    rng, j = np.random.default_rng(k), np.arange(1, k + 1)
    loads, log_p = np.minimum(j[:, None], j) / j, []
    base, picks = rng.exponential(size=(draws, k)), (np.arange(draws) + 0.5) / draws
    for level in _NODES:
        bars = special.gammainccinv(j, np.exp(-level))
        low, high = np.zeros(k), np.ones(k)
        for _ in range(40):  # tilt each sum until its mean is its bar
            tilt = (low + high) / 2
            short = (loads / (1 - tilt[:, None] * loads)).sum(axis=1) < bars
            low, high = np.where(short, tilt, low), np.where(short, high, tilt)
        rates = 1 - tilt[:, None] * loads
        cumulant = -np.log(rates).sum(axis=1)
        log_share = special.log_softmax(cumulant - tilt * bars)
        sums = (
            base / rates[np.exp(log_share).cumsum().searchsorted(picks).clip(0, k - 1)]
        ) @ loads.T
        exponents = (log_share + tilt * sums - cumulant)[(sums >= bars).any(axis=1)]
        peak = exponents.max(axis=1)
        log_weights = -peak - np.log(np.exp(exponents - peak[:, None]).sum(axis=1))
        log_p.append(min(special.logsumexp(log_weights) - np.log(draws), 0))
    excess: list[float] = (np.minimum.accumulate(log_p) + _NODES).round(4).tolist()
    return excess


if __name__ == "__main__":
    made = {k: _sampled(k, 100_000 if k <= 12 else 30_000) for k in range(2, _MOST_TABULATED + 1)}
    write_text(_TABLE, json.dumps(made, separators=(",", ":")).replace("],", "],\n") + "\n")
