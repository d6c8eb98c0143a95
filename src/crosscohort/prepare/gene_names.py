"""Resolve symbols, old symbols and IDs to current Entrez genes."""

import polars as pl

# What a spreadsheet makes of SEPT2 or MARCH1. 1-Mar was MARCH1 or MARC1, so none is guessed.
DATE = (
    r"(?i)^(\d{1,2}[- ](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|(mar|sep|oct|dec)-\d+"
    r"|\d{4}-\d\d-\d\d|\d+[/.]\d+[/.]\d+)\b"
)


def name_index(genes: pl.DataFrame) -> pl.DataFrame:
    """Every name that means exactly one gene: `name` (upper case), `gene` and `symbol`.

    An approved symbol outranks an unapproved one, and both outrank a synonym. A name that several
    genes share at its best rank is left out.
    """

    def named(name: pl.Expr, rank: pl.Expr | int) -> pl.DataFrame:
        return genes.select("gene", "symbol", name=name, rank=rank).cast({"rank": pl.Int8})

    names = pl.concat(
        [
            named(pl.col("gene"), 0),
            named(pl.col("symbol"), 2 - pl.col("approved").cast(pl.Int8)),
            named(pl.col("ensembl"), 3).explode("name"),
            named(pl.col("synonyms"), 4).explode("name").filter(pl.col("name").str.contains(r"\D")),
        ]
    )
    best = (
        names.drop_nulls("name")
        .with_columns(pl.col("name").str.to_uppercase())
        .filter(pl.col("rank") == pl.col("rank").min().over("name"))
        .unique(["name", "gene"])
    )
    return best.filter(pl.col("name").is_unique()).select("name", "gene", "symbol").sort("name")


def resolve(names: pl.Series, index: pl.DataFrame) -> pl.DataFrame:
    """The `gene` and `symbol` of each name, in order; null where it is unknown."""
    key = names.str.to_uppercase().str.replace(r"^(ENS[A-Z]*G\d+)\.\d+$", "$1")
    found = key.to_frame("name").join(index, on="name", how="left", maintain_order="left")
    return found.select("gene", "symbol")
