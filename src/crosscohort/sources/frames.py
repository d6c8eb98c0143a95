"""Read the typed formats: Parquet and AnnData."""

import warnings
from pathlib import Path

import polars as pl

from crosscohort.errors import InputError, concerning
from crosscohort.sources.limits import check_cells
from crosscohort.sources.measured import Measured
from crosscohort.sources.numbers import blank_infinities
from crosscohort.sources.samples import Column, Samples
from crosscohort.stats.arrays import transposed

_PANDAS_INDEX = "__index_level_0__"


def read_parquet(path: Path) -> pl.DataFrame:
    """The row names that pandas writes last come first."""
    try:
        scan = pl.scan_parquet(path, glob=False)
        check_cells(scan.select(pl.len()).collect().item(), scan.collect_schema().len())
        table = scan.collect()
    except pl.exceptions.PolarsError:
        raise InputError("it is not a whole Parquet file. Write or copy it again.") from None
    flat = [name for name, kind in table.schema.items() if not kind.is_nested()]
    return table[sorted(flat, key=lambda name: name != _PANDAS_INDEX)]


def read_h5ad(path: Path) -> Measured:
    """`X`, with `obs` as the samples' attributes and the index of `var` as the rows' names."""
    import anndata  # it brings pandas, which few runs need

    with concerning(path), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of repeated names, which are dealt with later
        try:
            data = anndata.read_h5ad(path, backed="r")
            check_cells(*data.shape)
            matrix = data.X[:]
            data.file.close()
        except (OSError, KeyError, TypeError, ValueError):
            raise InputError("it is not a whole AnnData file with an X. Write it again.") from None
        if not data.obs_names.is_unique:
            raise InputError("its samples' names are not unique. Name each once.")
    values = transposed(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
    blank_infinities(values)
    attributes: dict[str, Column] = {
        str(name): [
            () if gap else (str(cell),) for cell, gap in zip(cells, cells.isna(), strict=True)
        ]
        for name, cells in data.obs.items()
    }
    return Measured(
        pl.Series("probe", data.var_names.to_list(), pl.String, strict=False),
        values,
        Samples(list(map(str, data.obs_names)), attributes),
        id_header=str(data.var_names.name or ""),
    )
