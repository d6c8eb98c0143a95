"""Time the study measures beside the per-study stages, and the search for duplicates at scale.

OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 uv run python -m benchmarks.quality FOLDER
"""

import sys
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.workload import config_of, make_mirror
from crosscohort.analysis import analyse
from crosscohort.appraise.quality import study_quality
from crosscohort.design import Design
from crosscohort.loading import load_studies
from crosscohort.qc.duplicates import Identity, find_repeats
from crosscohort.qc.likeness import sketch
from crosscohort.study import Study

GENES = pl.DataFrame({"gene": np.arange(20_000).astype(str)}).with_columns(symbol="gene")
PATTERNS = np.random.default_rng(0).normal(0, 0.2, (20_000, 10)).astype(np.float32)


def measures(folder):
    start = time.process_time()
    summaries = analyse(load_studies(config_of(make_mirror(folder, 10, 100))), meta=[]).summaries
    stages, rng = time.process_time() - start, np.random.default_rng(0)
    genes = summaries.genes["gene"].to_numpy()
    sets = [rng.choice(genes, int(size)) for size in rng.lognormal(3.3, 1, 2000).clip(5, 2000)]
    for name, given in (("three measures", []), ("all six, with 2,000 sets", sets)):
        start = time.process_time()
        study_quality(summaries, given)
        taken = time.process_time() - start
        print(f"{name}: {taken:.1f} s; the per-study stages: {stages:.1f} s")


def simulated(number):
    """All share ten patterns. Every tenth study has a noisy copy of a sample of the one before."""
    rng = np.random.default_rng(number)
    values = PATTERNS @ rng.standard_normal((10, 100), np.float32)
    values += 0.5 * rng.standard_normal(values.shape, np.float32)
    if number % 10 == 9:
        values[:, 0] = simulated(number - 1).values[:, 5] + rng.normal(0, 0.3, len(values))
    names = [f"{number}-{index}" for index in range(100)]
    return Study(f"s{number:03}", values.astype(float), GENES, names, Design(np.arange(100) < 50))


def duplicates(count):
    identities = [
        Identity(
            study.name,
            study.samples,
            expression=(sketch(study), GENES["gene"], partial(simulated, n)),
        )
        for n, study in enumerate(map(simulated, range(count)))
    ]
    tracemalloc.start()
    start = time.process_time()
    found = [(each.sample, each.other_sample) for each in find_repeats(identities)]
    taken, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    planted = {(f"{n}-0", f"{n - 1}-5") for n in range(9, count, 10)}
    print(
        f"{100 * count:,} samples: {taken:.1f} s and {peak:.0f} MB beside the fingerprints; "
        f"{len(planted & set(found))} of {len(planted)} copies found, "
        f"{len(set(found) - planted)} false"
    )


if __name__ == "__main__":
    measures(Path(sys.argv[1]))
    duplicates(20)
    duplicates(200)
