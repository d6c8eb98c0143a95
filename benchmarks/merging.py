"""Time every way to merge, on 2 x 10,000 x 60 beside its peers and on 10 x 20,000 x 100.

    OPENBLAS_NUM_THREADS=1 RAYON_NUM_THREADS=1 uv run --with combaters python -m benchmarks.merging

R needs sva and preprocessCore.
"""

import subprocess
from functools import partial
from tempfile import NamedTemporaryFile

import combaters
import numpy as np
from scipy import stats

from benchmarks import plain
from benchmarks.timing import seconds
from crosscohort.merge.batches import Batches
from crosscohort.merge.merged import run
from crosscohort.merge.transform import fit_lines
from crosscohort.method import Choice

# These do not install from a registry. Their times are from a faster machine, which favours them.
RECORDED = {"xpn": ("CONOR", 39), "dwd": ("dwd", 0.094), "matchmixer": ("MatchMixeR", 0.071)}
IN_R = """x <- matrix(readBin(commandArgs(TRUE)[1], "double", 1.2e6), ncol = 120, byrow = TRUE)
best <- function(f) min(replicate(3, system.time(capture.output(suppressMessages(y <- f())))[[3]]))
cat(best(function() sva::ComBat(x, rep(1:2, each = 60))), "")
cat(best(function() preprocessCore::normalize.quantiles(x)))"""


def simulate(studies, genes, samples):
    rng = np.random.default_rng(4)
    level, loadings = rng.normal(8, 2, (genes, 1)), rng.normal(0, 0.2, (genes, 5))
    parts = [
        level
        + rng.normal(0, 0.7, (genes, 1))
        + loadings @ rng.normal(size=(5, samples))
        + rng.lognormal(-1, 0.3, (genes, 1)) * rng.standard_t(8, (genes, samples))
        for _ in range(studies)
    ]
    return np.hstack(parts), Batches(
        np.repeat(range(studies), samples), [*map(str, range(studies))]
    )


def ours(name, values, batches):
    if name == "matchmixer":
        *sources, target = (values[:, members] for members in batches.members)
        return seconds(lambda: [fit_lines(source, target, "flmer") for source in sources])
    choice = (
        Choice("combat", {"parametric": False}) if name.startswith("combat, non") else Choice(name)
    )
    return seconds(partial(run, choice, values, batches))


def peers(values, batches):
    a, b = np.hsplit(values, 2)
    with NamedTemporaryFile() as file:
        values.tofile(file.name)
        sva, quantile = map(
            float, subprocess.check_output(["Rscript", "-e", IN_R, file.name]).split()
        )
    by_combaters = partial(combaters.combat, np.ascontiguousarray(values.T), batches.codes)
    yield "combat", "sva", sva
    yield "combat", "combaters", seconds(by_combaters)
    yield "combat, non-parametric", "combaters", seconds(partial(by_combaters, par_prior=False))
    yield (
        "mean-center",
        "plain",
        seconds(lambda: np.hstack([x - x.mean(1, keepdims=True) for x in (a, b)])),
    )
    yield (
        "standardize",
        "scipy",
        seconds(lambda: np.hstack([stats.zscore(x, 1, 1) for x in (a, b)])),
    )
    yield "quantile", "preprocessCore", quantile
    yield "mrs", "plain", seconds(lambda: plain.rank_scores(a, b))
    yield "gq", "plain", seconds(lambda: plain.gene_quantiles(a, b))
    yield "qd", "plain", seconds(lambda: np.ceil(stats.rankdata(values, axis=0) * 8 / len(values)))
    yield "nordi", "plain", seconds(lambda: [plain.nordi(sample) for sample in values.T])
    yield "poe", "plain, scaled", 100 * seconds(lambda: [plain.poe(gene) for gene in a[:200]])
    yield from ((name, f"{peer}, recorded", taken) for name, (peer, taken) in RECORDED.items())


def main():
    small, large, times = simulate(2, 10_000, 60), simulate(10, 20_000, 100), {}
    print("| Method | Ours, s | Peer | Its s | Times as fast | Ours on the large size, s |")
    print("|---|---|---|---|---|---|")
    for name, peer, theirs in peers(*small):
        own, bigger = times[name] = times.get(name) or (ours(name, *small), ours(name, *large))
        cells = (f"{float(f'{n:.2g}'):g}" for n in (own, theirs, theirs / own, bigger))
        print("| {0} | {2} | {1} | {3} | {4} | {5} |".format(name, peer, *cells), flush=True)


if __name__ == "__main__":
    main()
