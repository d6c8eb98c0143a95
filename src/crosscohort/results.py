"""What all tables of tested genes share."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from crosscohort.stats import fdr


def ranked(table: pl.DataFrame, adjust: str = "bh") -> pl.DataFrame:
    """Derive `p`, `fdr` and `log10_p` from `log_p`, and put the strongest genes first."""
    log_p = table["log_p"].to_numpy()
    table = table.with_columns(
        p=np.exp(log_p), fdr=fdr.adjust(log_p, adjust), log10_p=log_p / np.log(10)
    )
    # Resampled p-values tie at their floor, where the statistic still tells genes apart.
    size = -pl.col("statistic").abs() if "statistic" in table.columns else pl.lit(0.0)
    keys = table.select(pl.col("log_p").fill_nan(None), "gene", size=size.fill_nan(None))
    order = keys.select(pl.arg_sort_by("log_p", "size", "gene", nulls_last=True)).to_series()
    return table[order].fill_nan(None)


def completed(table: pl.DataFrame, columns: Iterable[str]) -> pl.DataFrame:
    """The table with an empty numeric column for each of these that it lacks."""
    absent = [name for name in columns if name not in table.columns]
    return table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in absent)


def direction(sign: pl.Expr) -> pl.Expr:
    """`up` or `down`; null for zero or no value."""
    sign = sign.fill_nan(None)
    return pl.when(sign > 0).then(pl.lit("up")).when(sign < 0).then(pl.lit("down"))


def with_direction(table: pl.DataFrame) -> pl.DataFrame:
    """A table without a `direction` gets that of its effect, or else of its fold change."""
    if "direction" in table.columns:
        return table
    sizes = [name for name in ("effect", "log2fc") if name in table.columns]
    return table.with_columns(direction=direction(pl.coalesce(sizes)))
