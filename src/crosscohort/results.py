"""What all tables of tested genes share."""

import numpy as np
import polars as pl

from crosscohort.stats.fdr import benjamini_hochberg


def ranked(table: pl.DataFrame) -> pl.DataFrame:
    """Derive `p`, `fdr` and `log10_p` from `log_p`, and put the strongest genes first."""
    log_p = table["log_p"].to_numpy()
    return (
        table.with_columns(
            p=np.exp(log_p), fdr=benjamini_hochberg(log_p), log10_p=log_p / np.log(10)
        )
        .fill_nan(None)
        .sort("log_p", "gene", nulls_last=True)
    )
