"""Simulate the two default methods' error rates in each design: python -m benchmarks.defaults

Four studies of 48 samples and 2,000 genes. Each gene's effect varies between studies with an SD
that is log-normal about 0.2; a tenth of the genes have a mean effect, of about 0.8 SD.
"""

import numpy as np
import polars as pl

from crosscohort.analysis import analyse
from tests.null_designs import designs, null_study

GENES, STUDIES, RUNS, NULL_RUNS = 2000, 4, 60, 300
KINDS = (
    "two groups",
    "covariate and batch",
    "pairs",
    "continuous with covariate",
    "survival in strata",
)


def run(kind, rng, true_genes, spread):
    """Each default's findings: those with a mean effect, the false ones, and all."""
    mean = (np.arange(GENES) < true_genes) * rng.choice([-1, 1], GENES) * rng.gamma(4, 0.2, GENES)
    effects = rng.normal(mean, spread * rng.lognormal(0, 0.6, GENES), (STUDIES, GENES))
    studies = []
    for index, own in enumerate(effects):
        design = designs(rng)[kind]
        # Along a standardised outcome, half the size is the same strength.
        own = own * (1 if design.outcome == "two-class" else 0.5)
        studies.append(null_study(rng, f"s{index}", design, GENES, effects=own))
    # Each is judged by its own claim: a mean effect, or the same sign in most of the studies.
    claims = mean != 0, np.abs(np.sign(effects).sum(axis=0)) >= 2
    for table, is_true in zip(analyse(studies, details=False).meta.values(), claims, strict=True):
        found = table.filter(pl.col("fdr") <= 0.05)["gene"].str.slice(1).cast(int).to_numpy() - 1
        yield (mean[found] != 0).sum(), (~is_true[found]).sum(), found.size


def main():
    rng = np.random.default_rng(2027)
    print("| Design | FDR | Power | Null: false runs | Heterogeneous null: false runs |")
    print("|---|---|---|---|---|")
    for kind in KINDS:
        true, false, found = np.array([[*run(kind, rng, GENES // 10, 0.2)] for _ in range(RUNS)]).T
        rates = [false / np.maximum(found, 1), true / (GENES // 10)]
        for spread in (0, 0.2):
            rates.append(
                np.array([[*run(kind, rng, 0, spread)] for _ in range(NULL_RUNS)]).T[1] > 0
            )
        cells = (" / ".join(f"{100 * rate:.1f}" for rate in each.mean(axis=1)) for each in rates)
        print(f"| {kind} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
