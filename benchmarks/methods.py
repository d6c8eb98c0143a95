"""Time every test and combination on 10 studies of 20,000 genes by 100 samples, beside its peers.

    OPENBLAS_NUM_THREADS=1 uv run --with pylimma,pymare python -m benchmarks.methods [NAME ...]

R needs the packages that peers.R names.
"""

import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pylimma
from pymare import estimators
from scipy import stats

from benchmarks import plain
from benchmarks.timing import seconds
from crosscohort.analysis import analyse
from crosscohort.de import methods as de
from crosscohort.de.surrogates import with_surrogates
from crosscohort.design import Design
from crosscohort.meta import methods as meta
from crosscohort.meta.table import usable_by
from crosscohort.method import Choice
from crosscohort.study import Study

GENES, SAMPLES, STUDIES = 20_000, 100, 10
RNG = np.random.default_rng(7)
CASE, CLASSES, SUBJECT = np.arange(SAMPLES) < 50, np.arange(SAMPLES) % 3, np.arange(SAMPLES) // 2
TIME, EVENT = RNG.exponential(1000, SAMPLES).round(), RNG.random(SAMPLES) < 0.6
TWO, THREE = Design(CASE), Design(classes=CLASSES.astype(str))
TESTS = {
    name: (Choice(name), TWO)
    for name, method in de.METHODS.items()
    if "two-class" in method.outcomes
}
TESTS |= {
    "savage-dickey": (Choice("savage-dickey", {"restrict": "up"}), TWO),
    "regression": (Choice("regression"), Design(measure=TIME)),
    "correlation": (Choice("correlation"), Design(measure=TIME)),
    "moderated-f": (Choice("moderated-f"), THREE),
    "cox": (Choice("cox"), Design(time=TIME, event=EVENT)),
    "log-rank": (Choice("log-rank"), Design(time=TIME, event=EVENT)),
    "limma, trend and robust": (Choice("limma", {"trend": True, "robust": True}), TWO),
    "limma, subject": (Choice("limma"), Design(CASE, subject=SUBJECT)),
    "limma, surrogates": (Choice("limma"), Design(CASE, surrogates=2)),
}


def simulate():
    genes = pl.DataFrame({"gene": [f"{n:05d}" for n in range(GENES)]}).with_columns(symbol="gene")
    mean, sd = (
        (RNG.random(GENES) < 0.1) * RNG.normal(0, 0.6, GENES),
        RNG.lognormal(-1, 0.4, (GENES, 1)),
    )
    for index in range(STUDIES):
        shift = np.outer(RNG.normal(mean, 0.1), CASE)
        values = RNG.normal(8, 2, (GENES, 1)) + sd * (RNG.normal(size=(GENES, SAMPLES)) + shift)
        yield Study(f"s{index}", values, genes, [f"{n}" for n in range(SAMPLES)], TWO)


def our_runs(studies, summaries):
    """Each method's own function, as the peers' calls are: no file is read or table built."""

    def test(choice, design):
        return [
            de.METHODS.load(choice)(s.values, with_surrogates(s.values, design, RNG))
            for s in studies
        ]

    yield from ((name, partial(test, *each)) for name, each in TESTS.items())
    classes = analyse([replace(study, design=THREE) for study in studies], meta=[]).summaries
    for name, method in meta.METHODS.items():
        # The peers' p-value methods take one direction at a time.
        choice = Choice(
            name,
            {"one_sided": False} if "one_sided" in method.options and name != "replicated" else {},
        )
        usable = usable_by(classes if name == "min-mcc" else summaries, choice)

        def combine(choice=choice, usable=usable):
            combined = meta.METHODS.load(choice)(usable)
            return combined.details() if choice.name == "metradisc" else combined

        yield f"pooled {name}" if name in de.METHODS else name, combine


def python_peers(matrices, effect, variance, p):
    """Method, peer, the factor from the timed part to the whole, and the work."""
    x, ranks, ones = matrices[0], stats.rankdata(p, axis=0), np.ones((STUDIES, 1))
    design = np.column_stack([np.ones(SAMPLES), CASE])

    def by_pymare(estimator):
        return lambda: estimator.fit(y=effect.T, v=variance.T, X=ones)

    def within_groups():
        return np.concatenate([RNG.integers(0, 50, 50), RNG.integers(50, 100, 50)])

    def shuffled(table, statistic):
        return partial(plain.shuffled_genes, table, statistic, 50)

    scaled = "plain, scaled"
    yield "limma", "pylimma", 10, lambda: pylimma.e_bayes(pylimma.lm_fit(x, design))
    for name in ("student", "welch"):
        yield (
            name,
            "scipy",
            10,
            lambda n=name: stats.ttest_ind(
                x[:, CASE], x[:, ~CASE], axis=1, equal_var=n == "student"
            ),
        )
    for name in ("correlation", "regression"):  # one test, and scipy's faster way to it
        yield name, "scipy pearsonr", 10, lambda: stats.pearsonr(x, TIME, axis=1)
    yield "bootstrap", scaled, 1000, lambda: plain.bootstrap_t(x, CASE, 10)
    yield "cyber-t", "plain", 10, lambda: plain.cyber_t(x, CASE)
    yield (
        "best",
        "plain, mode only, scaled",
        10_000,
        lambda: [plain.best_mode(g, CASE) for g in x[:20]],
    )
    yield "random-effects", "plain", 1, lambda: plain.random_effects(effect, variance)
    yield "replicated", "plain", 1, lambda: plain.replicated(p)
    yield "fixed-effect", "pymare", 1, by_pymare(estimators.WeightedLeastSquares())
    yield "dersimonian-laird", "pymare", 1, by_pymare(estimators.DerSimonianLaird())
    yield "reml", "pymare", 1, by_pymare(estimators.VarianceBasedLikelihoodEstimator("reml"))
    yield (
        "pooled permutation",
        scaled,
        1000,
        lambda: plain.pooled_z(matrices, CASE, partial(RNG.permutation, SAMPLES)),
    )
    yield "pooled bootstrap", scaled, 1000, lambda: plain.pooled_z(matrices, CASE, within_groups)
    yield "conlon", "plain", 1, lambda: plain.conlon(effect, variance)
    for name, called in (("fisher", "fisher"), ("stouffer", "stouffer"), ("minp", "tippett")):
        yield name, "scipy", 1, partial(stats.combine_pvalues, p, called, axis=1)
    yield (
        "edgington",
        "scipy, scaled",
        10,
        lambda: stats.irwinhall.cdf(p[:2000].sum(axis=1), STUDIES),
    )
    yield "aw-fisher", "plain, simulated null", 1, lambda: plain.aw_fisher(p)
    yield "min-mcc", scaled, 200, lambda: plain.min_mcc(matrices, CLASSES)
    simulated = "plain, 1,000 shuffles, scaled"
    yield "vote-counting", simulated, 20, shuffled(p < 0.01, lambda table: table.sum(axis=1))
    yield "metradisc", simulated, 20, shuffled(ranks, lambda table: table.var(axis=1))
    for name in ("rank-sum", "sum-of-ranks", "rank-product", "product-of-ranks"):
        table = ranks if "sum" in name else np.log(ranks)
        yield name, simulated, 20, shuffled(table, lambda table: table.sum(axis=1))


def r_peers(x, effect, variance, p, only):
    samples = np.column_stack([CASE, TIME, EVENT, CLASSES, SUBJECT])
    with TemporaryDirectory() as folder:
        for name, table in {
            "values": x,
            "samples": samples,
            "effect": effect,
            "variance": variance,
            "p": p,
        }.items():
            table.astype(np.float64).tofile(Path(folder, name))
        command = ["Rscript", Path(__file__).with_name("peers.R"), folder, *only]
        return [
            line.split("\t") for line in subprocess.check_output(command, text=True).splitlines()
        ]


def main(only):
    studies = list(simulate())
    summaries = analyse(studies, meta=[]).summaries
    tables = summaries["effect"].T, summaries["se"].T ** 2, np.exp(summaries["log_p"].T)
    peers = defaultdict(list)
    for name, peer, taken in r_peers(studies[0].values, *tables, only):
        peers[name].append((float(taken), peer))
    for name, peer, scale, work in python_peers([study.values for study in studies], *tables):
        if name in only or not only:
            peers[name].append((scale * seconds(work), peer))
    print("| Method | Ours, s | Fastest peer | Its s | Times as fast |\n|---|---|---|---|---|")
    for name, work in our_runs(studies, summaries):
        if name in only or not only:
            ours, (theirs, peer) = seconds(work), min(peers[name])
            cells = [float(f"{number:.2g}") for number in (ours, theirs, theirs / ours)]
            print("| {0} | {2:g} | {1} | {3:,g} | {4:,g} |".format(name, peer, *cells), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
