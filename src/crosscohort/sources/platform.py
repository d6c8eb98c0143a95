"""Read which genes each probe measures, from a GEO platform or a user's own table."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from crosscohort.errors import InputError, listing
from crosscohort.sources.platform_table import read_platform_table
from crosscohort.sources.samples import loose_name

_SYMBOLS = ("genesymbol", "symbol", "genesym", "genesymbols", "hgncsymbol")
_ENTREZ = ("entrezgeneid", "geneid", "entrezgene", "entrezid", "entrez", "locuslink", "locuslinkid")
_NOTHING = ["", "---", "NA", "null", "NULL"]


def read_platform(path: Path) -> pl.DataFrame:
    """A row a probe: `probe`, and the distinct `symbols` and `ids` listed for it.

    The two lists are not aligned: submitters sort each on its own.
    """
    platform = read_platform_table(path)
    table, names = platform.cells, [loose_name(name) for name in platform.names]

    def first_of(wanted: Iterable[str]) -> pl.Expr | None:
        found = (names.index(name, 1) for name in wanted if name in names[1:])
        return next((pl.nth(index) for index in found), None)

    def entries(column: pl.Expr | None, pattern: str = r"(?s)^(.*)$") -> pl.Expr:
        records = (pl.lit("") if column is None else column).str.split("///")
        found = pl.element().str.extract(pattern).str.strip_chars().replace(_NOTHING, None)
        return records.list.eval(found).list.drop_nulls().list.unique(maintain_order=True)

    symbol, entrez, number = first_of(_SYMBOLS), first_of(_ENTREZ), r"^\s*(\d+)(?:\.0)?\s*$"
    # Agilent's GENE is an Entrez ID, but in a user's map it is a symbol.
    if (gene := first_of(["gene"])) is not None:
        if table.select(gene.str.contains("[A-Za-z]").sum()).item() > table.height / 10:
            symbol = gene if symbol is None else symbol
        elif entrez is None:
            entrez = gene
    symbols, ids = entries(symbol), entries(entrez, number)
    if symbol is None and (assigned := first_of(["geneassignment"])) is not None:
        symbols = entries(assigned, r"^.*? // (.*?)(?: // |$)")
        ids = entries(assigned, r" // (\d+)\s*$")
    elif symbol is None and names.count("spotid") == 2:
        # Clariom: titles hold brackets too, and the symbol is the last one before a comma.
        records = pl.nth(len(names) - 1 - names[::-1].index("spotid"))
        symbols = entries(records, r" // RefSeq // .*\(([^()\s]+)\),")
    elif entrez is None and "ENTREZG" in platform.title.upper():
        ids = entries(pl.nth(0), r"^(\d+)_at$")

    is_control = pl.lit(False)
    if (kind := first_of(["controltype"])) is not None:
        is_control = kind.str.to_lowercase().is_in(["pos", "neg"])
    elif "geneassignment" in names and (kind := first_of(["category"])) is not None:
        is_control = kind != "main"
    is_control |= pl.nth(0).str.starts_with("AFFX-")
    probes = table.select(
        probe=pl.nth(0).str.strip_chars(),
        symbols=pl.when(~is_control).then(symbols).otherwise([]),
        ids=pl.when(~is_control).then(ids).otherwise([]),
    )
    if not (probes["symbols"].list.len() + probes["ids"].list.len()).sum():
        columns = zip(platform.names, table, strict=True)
        shown = (f"{name} ({listing(column.head(1))})" for name, column in columns)
        raise InputError(
            f"{path}: no column holds gene symbols or Entrez IDs. Its columns are: "
            f"{listing(shown, most=20)}. "
            "Give a table with the columns probe and symbol as `probes:`."
        )
    return probes
