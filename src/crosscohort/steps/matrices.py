"""Write merged samples as text and in AnnData's format, without copying them whole."""

from dataclasses import dataclass
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import polars as pl

from crosscohort.files import replacing
from crosscohort.progress import progress
from crosscohort.stats.arrays import Flags, Floats, Integers, in_slices, transposed
from crosscohort.steps.tables import as_text, printed, tsv_file
from crosscohort.study import Study

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Imputed:
    """Genes that some study lacks, with a mark on each value that was not measured."""

    genes: pl.DataFrame
    values: Floats
    marks: Flags


def write_matrix(study: Study, rows: Integers, path: Path) -> None:
    """To six decimals. A frame with a column for each sample would take four times as long."""
    genes, width = as_text(study.genes["gene"]), len(study.samples)
    with tsv_file(path, ["gene", *study.samples]) as file:
        for run in progress(in_slices(rows.size, width, _CELLS_AT_ONCE), f"Writing {path}"):
            numbers = pl.Series(study.values[rows[run]].round(6).ravel(), nan_to_null=True)
            lines = numbers.cast(pl.String).fill_null("NA").reshape((-1, width)).arr.join("\t")
            file.write(printed(pl.DataFrame({"gene": genes.gather(rows[run]), "values": lines})))


def write_h5ad(
    study: Study, rows: Integers, samples: pl.DataFrame, imputed: Imputed | None, path: Path
) -> None:
    """Samples are the rows there."""
    genes, layers = study.genes[rows], {}
    if imputed is not None:
        genes = genes.vstack(imputed.genes)
        layers["imputed"] = np.pad(imputed.marks, ((rows.size, 0), (0, 0))).T
    with pd.option_context("future.infer_string", False), replacing(path) as temporary:
        anndata.AnnData(None, _frame(samples), _frame(genes), layers=layers).write_h5ad(temporary)
        with h5py.File(temporary, "r+") as file:
            matrix = file.create_dataset("X", (samples.height, genes.height), np.float64)
            matrix.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
            for run in in_slices(samples.height, genes.height, _CELLS_AT_ONCE):
                more = [] if imputed is None else [imputed.values[:, run].T]
                matrix[run] = np.hstack([transposed(study.values[rows, run]), *more])


def _frame(table: pl.DataFrame) -> pd.DataFrame:
    """The first column is the index."""
    index, *others = table.fill_null("")
    # HDF5 would read a slash in a name as a folder.
    columns = {each.name.replace("/", "_"): pd.Categorical(each.to_list()) for each in others}
    return pd.DataFrame(columns, index=pd.Index(index.to_list(), dtype=object))
