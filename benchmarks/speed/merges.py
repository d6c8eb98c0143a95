"""The ways to merge."""

import combaters
import numpy as np
from dwd.socp_dwd import DWD
from scipy import stats

from benchmarks.speed import plain
from benchmarks.speed.jobs import Job
from benchmarks.speed.timing import Operation, Way
from crosscohort.merge.merged import run
from crosscohort.merge.transform import fit_lines
from crosscohort.method import Choice


def _merge(name, *peers, label="", **options):
    config = {"merge": {"methods": [{"name": name} | options]}}
    return Operation(
        f"`{name}`{label}",
        lambda x, batches: run(Choice(name, options), x, batches),
        list(peers),
        Job("merge_method", config),
    )


def _each(adjust):
    return lambda matrices: np.hstack([adjust(x) for x in matrices])


def _first_two(adjust):
    """The peers that take two studies do so once for each further study."""
    return lambda matrices: adjust(*matrices[:2])


def _others(count):
    return count - 1


def _by_dwd(first, second):
    centred = np.hstack([first, second])
    centred -= centred.mean(axis=1, keepdims=True)
    points = np.linalg.qr(centred, mode="r").T
    return DWD(C="auto").fit(points, np.arange(len(points)) < first.shape[1])


def _non_parametric(filled, batch):
    two = batch < 2
    return combaters.combat(np.ascontiguousarray(filled[:, two].T), batch[two], par_prior=False)


def _halves(x):
    half = x.shape[1] // 2
    return x[:, :half], x[:, half : 2 * half]


MERGES = [
    _merge("combat", Way("combaters", lambda turned, batch: combaters.combat(turned, batch))),
    _merge(
        "combat",
        Way("combaters", _non_parametric, 2, lambda batch: batch.size / (batch < 2).sum()),
        label=", non-parametric",
        parametric=False,
    ),
    _merge("mean-center", Way("plain", _each(lambda x: x - x.mean(axis=1, keepdims=True)))),
    _merge("standardize", Way("scipy", _each(lambda x: stats.zscore(x, 1, 1)))),
    _merge("quantile", Way("preprocessCore", "preprocessCore::normalize.quantiles(x)")),
    _merge("mrs", Way("plain", plain.rank_scores)),
    _merge("gq", Way("plain", plain.gene_quantiles)),
    _merge("qd", Way("plain", _each(lambda x: np.ceil(stats.rankdata(x, axis=0) * 8 / len(x))))),
    _merge("nordi", Way("plain", _first_two(plain.nordi), times=plain.share_of_two)),
    _merge("poe", Way("plain", _first_two(plain.poe), 1, plain.share_of_two)),
    _merge(
        "xpn",
        Way("plain", _first_two(plain.xpn), times=lambda batch: 30 * plain.share_of_two(batch)),
    ),
    _merge("dwd", Way("dwd", _first_two(_by_dwd), times=_others)),
    Operation(
        "`matchmixer`, learning from half the samples",
        lambda x: fit_lines(*_halves(x), "flmer"),
        [Way("plain, least squares only", lambda filled: plain.lines(*_halves(filled)))],
    ),
]
