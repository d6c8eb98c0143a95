"""Write merged data in AnnData's format."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl

from crosscohort.files import replacing
from crosscohort.stats.arrays import Flags, Floats


def write_h5ad(
    values: Floats, genes: pl.DataFrame, samples: pl.DataFrame, imputed: Flags | None, path: Path
) -> None:
    """Samples are the rows there. The first column of each table is its index."""

    def frame(table: pl.DataFrame) -> pd.DataFrame:
        index, *others = table.fill_null("")
        # HDF5 would read a slash in a name as a folder.
        columns = {each.name.replace("/", "_"): pd.Categorical(each.to_list()) for each in others}
        return pd.DataFrame(columns, index=pd.Index(index.to_list(), dtype=object))

    layers = {} if imputed is None else {"imputed": imputed.T}
    with pd.option_context("future.infer_string", False), replacing(path) as temporary:
        data = anndata.AnnData(
            np.ascontiguousarray(values.T), frame(samples), frame(genes), layers=layers
        )
        data.write_h5ad(temporary)
