"""Choose one probe for each gene, without looking at the groups."""

import numpy as np
import polars as pl

from crosscohort.stats.arrays import Floats, in_slices, row_means, row_quantiles


def collapse(values: Floats, rows: pl.DataFrame, by: str) -> tuple[Floats, pl.DataFrame]:
    """Keep the probe of largest `iqr` or `max-mean`; genes come out sorted.

    A probe missing in over half the samples is used only if its gene has no other. Ties go to the
    first probe by name, so the order of the file does not matter.
    """
    candidates = rows.with_row_index("row").drop_nulls("gene")
    contested = candidates.filter(pl.col("gene").is_duplicated())["row"].to_numpy()
    score, sparse = np.zeros(len(values)), np.zeros(len(values), dtype=bool)
    for part in in_slices(contested.size, values.shape[1]):
        some = contested[part]
        block = values[some]
        sparse[some] = np.count_nonzero(np.isnan(block), axis=1) > values.shape[1] / 2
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
