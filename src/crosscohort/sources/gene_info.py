"""Read NCBI's gene table."""

from pathlib import Path

import polars as pl

from crosscohort.errors import InputError
from crosscohort.sources.opening import BrokenFile, incomplete, opened

_NEEDED = ("#tax_id", "GeneID", "Symbol", "Synonyms")


def read_gene_info(path: Path) -> pl.DataFrame:
    """A row a gene: `gene` (its Entrez ID), `symbol`, `synonyms`, `ensembl` and `approved`."""
    with opened(path) as stream:
        text = stream.read()
        names = text.partition(b"\n")[0].decode(errors="replace").strip().split("\t")
        if not set(_NEEDED) <= set(names):
            raise BrokenFile(
                f"it is not an NCBI gene_info file, which has the columns {', '.join(_NEEDED)}. "
                "Check `genes.reference`."
            )
        optional = ("dbXrefs", "Symbol_from_nomenclature_authority")
        try:
            table = pl.read_csv(
                text,
                separator="\t",
                quote_char=None,
                infer_schema=False,
                encoding="utf8-lossy",
                columns=[name for name in (*_NEEDED, *optional) if name in names],
            ).drop_nulls("GeneID")
        except pl.exceptions.PolarsError:
            raise incomplete("its rows do not fit its header") from None
        if table.is_empty():
            raise incomplete("it lists no gene")
        # One organism's file also lists a few genes of its close relatives.
        taxon, genes = table["#tax_id"].value_counts(sort=True).row(0)
        if genes < 0.9 * table.height:
            raise InputError("it lists many organisms. Give the gene_info file of one.")
    table = table.with_columns(pl.lit("-").alias(name) for name in optional if name not in names)
    return table.filter(pl.col("#tax_id") == taxon).select(
        gene="GeneID",
        symbol="Symbol",
        synonyms=pl.col("Synonyms").replace("-", None).str.split("|"),
        ensembl=pl.col("dbXrefs").str.extract_all(r"ENS[A-Z]*G\d+"),
        approved=pl.col(optional[1]) == pl.col("Symbol"),
    )
