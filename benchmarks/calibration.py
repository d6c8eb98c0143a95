"""Permute the labels within each study of a config, and count the runs that still find a gene.

uv run python -m benchmarks.calibration my.yaml [--runs 400]
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from crosscohort.analysis import analyse
from crosscohort.config.load import load
from crosscohort.config.text import read_config
from crosscohort.loading import load_studies


def permuted(study, rng):
    """Shuffle within pairs or batches, where the study has them."""
    design, case = study.design, study.design.case.copy()
    blocks = next(b for b in (design.pair, design.batch, np.zeros(case.size)) if b is not None)
    for block in np.unique(blocks):
        case[blocks == block] = rng.permutation(case[blocks == block])
    return replace(study, design=replace(design, case=case))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("config", type=Path)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    config, studies = load(read_config(arguments.config)), load_studies(arguments.config)
    rng, outcomes = np.random.default_rng(arguments.seed), defaultdict(list)
    for _ in range(arguments.runs):
        shuffled = [permuted(study, rng) for study in studies]
        result = analyse(shuffled, meta=config.meta.methods, merge=config.merge.methods)
        for name, table in (result.meta | result.merge).items():
            outcomes[name].append((table["fdr"].min() <= 0.05, (table["p"] < 0.05).mean()))
    print("| Method | Runs with a finding | Genes with p < 0.05 |\n|---|---|---|")
    for name, each in outcomes.items():
        runs, genes = np.mean(each, axis=0)
        print(f"| `{name}` | {runs:.1%} | {genes:.1%} |")


if __name__ == "__main__":
    main()
