"""Give each gene one row, without looking at the groups."""

import numpy as np
import polars as pl

from crosscohort.stats.arrays import Floats, in_slices, row_means, row_quantiles


def collapse(values: Floats, rows: pl.DataFrame, by: str) -> tuple[Floats, pl.DataFrame]:
    """Keep the probe of largest `iqr` or `max-mean`, or take the probes' `mean` or `median`.

    Genes come out sorted. A probe missing in over half the samples is chosen only if its gene has
    no other. Ties go to the first probe by name, so the order of the file does not matter.
    """
    candidates = rows.with_row_index("row").drop_nulls("gene")
    if by in ("mean", "median"):
        return _summarise(values, candidates.sort("gene", "probe", "row"), by)
    contested = candidates.filter(pl.col("gene").is_duplicated())["row"].to_numpy()
    score, sparse = np.zeros(len(values)), np.zeros(len(values), dtype=bool)
    for part in in_slices(contested.size, values.shape[1]):
        some = contested[part]
        block = values[some]
        if (gaps := np.isnan(block)).any():
            sparse[some] = gaps.sum(axis=1) > values.shape[1] / 2
        if by == "iqr":
            score[some] = np.diff(row_quantiles(block, [0.25, 0.75]), axis=0)[0]
        else:
            score[some] = row_means(block)
    index = candidates["row"].to_numpy()
    # Rounded, so that ties stay ties whatever the order of the samples or the unit of the file.
    chosen = (
        candidates.with_columns(
            sparse=sparse[index], score=np.nan_to_num(-score[index].round(10), nan=np.inf)
        )
        .sort("gene", "sparse", "score", "probe", "row")
        .filter(pl.col("gene").is_first_distinct())
    )
    return values[chosen["row"].to_numpy()], chosen.select("gene", "symbol", "probe")


def _summarise(values: Floats, candidates: pl.DataFrame, by: str) -> tuple[Floats, pl.DataFrame]:
    genes = candidates.group_by("gene", maintain_order=True).agg(
        pl.col("symbol").first(), pl.col("probe").str.join(" | "), "row"
    )
    summary, sizes = np.empty((genes.height, values.shape[1])), genes["row"].list.len().to_numpy()
    for size in np.unique(sizes):
        block = values[genes["row"].filter(sizes == size).list.to_array(int(size)).to_numpy()]
        cells = _levelled(block).transpose(0, 2, 1).reshape(-1, size)
        middle = row_means(cells) if by == "mean" else row_quantiles(cells, [0.5])[0]
        summary[sizes == size] = middle.reshape(len(block), -1)
    return summary, genes.drop("row")


def _levelled(block: Floats) -> Floats:
    """Genes by probes by samples. Where a probe has a gap, all are moved to their common level.

    Else the gap would shift that sample by the difference between the probes.
    """
    gaps = np.isnan(block).any(axis=(1, 2))
    if gaps.any():
        levels = row_means(block[gaps].reshape(-1, block.shape[2])).reshape(-1, block.shape[1])
        block[gaps] -= (levels - row_means(levels)[:, None])[:, :, None]
    return block
