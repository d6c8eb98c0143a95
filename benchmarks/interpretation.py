"""Count what gene sets and hubs find in public data when nothing is there.

uv run python -m benchmarks.interpretation [COLLECTION ...]
"""

import sys

import numpy as np
import polars as pl

from crosscohort.interpret import gene_sets, hubs
from crosscohort.loading import load_studies
from crosscohort.loading_genes import load_gene_index
from crosscohort.sources.gene_sets import read_gene_sets
from crosscohort.sources.network import read_edges
from tests.helpers import REAL
from tests.interpreting import permuted, summaries
from tests.real import collection


def rates(runs, by):
    """The share of p below 0.05 and 0.001, and of runs with a finding at FDR 0.05."""
    p, hit = pl.col("p"), (pl.col("fdr") <= 0.05).any()
    shares = {"p < 0.05": (p < 0.05).mean(), "p < 0.001": (p < 0.001).mean(), "any finding": hit}
    each = pl.concat(table.group_by(by).agg(**shares) for table in runs)
    return each.group_by(by[0]).agg(pl.col(*shares).mean()).sort(by[0]).rows()


def calibration(names, runs=100):
    rng, genes = np.random.default_rng(1), REAL / "genes"
    survival = collection("breast_er", time="os_months", event="os_event", column=None)
    configs = {
        "bladder": collection("bladder_stage", case="invasive", control="superficial"),
        "prostate": collection("prostate", case="tumor", control="normal"),
        "counts": collection("rnaseq_sex", case="male", control="female"),
        "survival": survival
        | {"outcome": "survival", "studies": {"s": survival["studies"]["GSE3143"]}},
    }
    for name in names or configs:
        real, index = summaries(*load_studies(configs[name])), load_gene_index(configs[name])
        sets = gene_sets.Sets.of(
            {"r": read_gene_sets(genes / "ReactomePathways.gmt.gz")}, real.genes, index
        )
        each = [gene_sets.in_each_study(permuted(real, rng), sets) for _ in range(runs)]
        print(name, "in each study", rates(each, ["test", "study"]))
        print(name, "pooled", rates(map(gene_sets.pooled, each), ["test"]))
        if name == "bladder":
            graph = hubs.graph_of(read_edges(genes / "ppi_edges.tsv.gz"), real.genes, index)
            degree = np.bincount(graph.ends.ravel(), minlength=real.genes.height) + 1
            for kind, chance in (("even", None), ("by degree", degree / degree.sum())):
                drawn = (rng.choice(degree.size, 1000, False, chance) for _ in range(runs))
                tables = (
                    hubs.hubs(graph, real.genes[d]).with_columns(k=pl.lit(kind)) for d in drawn
                )
                print("hubs", rates(tables, ["k"]))


if __name__ == "__main__":
    calibration(sys.argv[1:])
