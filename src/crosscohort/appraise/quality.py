"""Rank the studies by MetaQC's six measures (Kang et al. 2012)."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from crosscohort.appraise import coexpression
from crosscohort.appraise.concordance import concordance, set_log_p
from crosscohort.meta.summaries import Summaries
from crosscohort.method import generator
from crosscohort.progress import progress
from crosscohort.stats.arrays import Floats, row_means, row_ranks, standardised, zero_filled

MEASURES = ("iqc", "eqc", "cqc_g", "cqc_p", "aqc_g", "aqc_p")
FEWEST_STUDIES = 3
_GENES_FOR_IQC = 500


@dataclass(frozen=True)
class Quality:
    table: pl.DataFrame  # study, each measure, mean_rank, weak, and the biplot's pc1 and pc2
    loadings: dict[str, list[float]]  # each measure's arrow in the biplot
    explained: list[float]


def study_quality(
    summaries: Summaries, gene_sets: Sequence[Collection[str]] = (), seed: int = 1
) -> Quality:
    """Without gene sets, given by the genes' IDs, there are no EQC, CQCp and AQCp.

    One study's samples are held at a time.
    """
    names, genes = summaries.studies, summaries.genes["gene"]
    scores = {measure: np.full(len(names), np.nan) for measure in MEASURES}
    rows = {gene: row for row, gene in enumerate(genes.to_list())}
    sets = [np.array(sorted(rows[g] for g in each if g in rows), np.int64) for each in gene_sets]
    scores["cqc_g"], scores["aqc_g"] = concordance(summaries["log_p"])
    if sets:
        scores["cqc_p"], scores["aqc_p"] = concordance(set_log_p(summaries["log_p"], sets))

    # The genes that most studies have; among equals, an arbitrary but fixed choice.
    order = np.lexsort(np.array([[zlib.crc32(g.encode()) for g in rows], -summaries.counts]))
    chosen = np.isin(np.arange(genes.len()), order[:_GENES_FOR_IQC])
    some = summaries if sets else summaries.for_genes(chosen)
    ranks = np.full((len(names), int(chosen.sum() * (chosen.sum() - 1) / 2)), np.nan).T
    for index, name in enumerate(progress(names, "Measuring the studies")):
        if name in summaries.matrices and ranks.size:
            values = some.samples_of(index).values
            ranks[:, index] = coexpression.pair_ranks(values[chosen] if sets else values)
            if sets:
                scores["eqc"][index] = coexpression.external(values, sets, generator(seed, name))
    scores["iqc"] = coexpression.internal(ranks)
    return _summarised(names, scores)


def _summarised(names: list[str], scores: dict[str, Floats]) -> Quality:
    every = np.array(list(scores.values()))
    counts = (~np.isnan(every)).sum(axis=1, keepdims=True)
    # Where some studies lack a measure, its ranks are stretched over the same range.
    ranks = 1 + (row_ranks(-every) - 1) * (len(names) - 1) / np.maximum(counts - 1, 1)
    is_weak = every < -np.log10(0.05 / len(names))
    weak = [", ".join(np.array(MEASURES)[column]) for column in is_weak.T]
    scaled = zero_filled(standardised(every))
    axes, sizes, places = np.linalg.svd(scaled, full_matrices=False)
    signs = np.where(axes[:, :2].sum(axis=0) < 0, -1, 1)  # better is to the right
    points = (places[:2].T * sizes[:2] * signs).round(12)
    columns = {
        "mean_rank": row_means(ranks.T),
        "weak": weak,
        "pc1": points[:, 0],
        "pc2": points[:, 1],
    }
    return Quality(
        pl.DataFrame({"study": names} | scores | columns).fill_nan(None),
        {m: (axes[i, :2] * signs).tolist() for i, m in enumerate(MEASURES) if scaled[i].any()},
        (sizes[:2] ** 2 / max((sizes**2).sum(), 1e-300)).tolist(),
    )
