"""Read a published table of results, or a list of significant genes."""

from pathlib import Path

import polars as pl

from crosscohort.errors import InputError, concerning, listing
from crosscohort.sources.delimited import opened_table, read_rows
from crosscohort.sources.opening import decode
from crosscohort.sources.samples import MISSING, loose_name, loose_value

_NAMES = (
    "probe",
    "probeid",
    "id",
    "idref",
    "gene",
    "geneid",
    "entrez",
    "entrezid",
    "genesymbol",
    "symbol",
)
# As limma, GEO2R, DESeq2, edgeR and this package call them.
_COLUMNS = {
    "log2fc": ("log2fc", "logfc", "log2foldchange"),
    "log2fc_se": ("log2fcse", "lfcse"),
    "effect": ("effect", "hedgesg"),
    "se": ("se", "standarderror"),
    "statistic": ("statistic", "t", "stat", "z"),
    "p": ("p", "pvalue", "pval"),
    "fdr": ("fdr", "adjpval", "adjpvalue", "adjustedpvalue", "padj", "adjp", "q", "qvalue"),
    "mean": ("mean", "aveexpr", "basemean", "logcpm"),
    "rank": ("rank",),
}
_DIRECTIONS = {"up": 1.0, "+": 1.0, "1": 1.0, "+1": 1.0, "down": -1.0, "-": -1.0, "-1": -1.0}


def read_published(path: Path, by_probe: bool) -> pl.DataFrame:
    """`probe`, which is the row's name, and each numeric column that is known; null if absent."""
    names, rows = _rows(path)
    keys = [loose_name(name) for name in names]
    cells = pl.DataFrame(rows, schema={str(i): pl.String for i in range(len(names))}, orient="row")

    def first_of(spellings: tuple[str, ...]) -> int | None:
        return next((keys.index(each) for each in spellings if each in keys), None)

    with concerning(path):
        if cells.is_empty():
            raise InputError("it lists no gene. Save it again.")
        table = {"probe": cells.to_series(first_of(_NAMES if by_probe else _NAMES[::-1]) or 0)}
        for column, spellings in _COLUMNS.items():
            index = first_of(spellings)
            empty = pl.Series([None] * cells.height, dtype=pl.Float64)
            table[column] = (
                empty if index is None else _numbers(cells.to_series(index), names[index])
            )
        index = first_of(("direction", "regulation"))
        table["sign"] = empty if index is None else _signs(cells.to_series(index))
        for column in ("p", "fdr"):
            if not table[column].is_between(0, 1).all():
                raise InputError(
                    f"its {column} column has values outside 0 to 1. Give plain p-values."
                )
        for column in ("se", "log2fc_se"):
            if (table[column] <= 0).any():
                raise InputError("a standard error is not positive. Mend it or leave it empty.")
    return pl.DataFrame(table)


def _rows(path: Path) -> tuple[list[str], list[list[str]]]:
    with opened_table(path) as stream:
        lines = [text for line in stream if (text := decode(line).strip()) and text[0] != "#"]
    # A bare list has one name a line, and perhaps no header.
    words = [line.strip('",;') for line in lines]
    if sum(any(mark in word for mark in "\t,;| ") for word in words) > len(words) / 2:
        return read_rows(path)
    start = next((n + 1 for n, word in enumerate(words[:5]) if loose_name(word) in _NAMES), 0)
    return ["gene"], [[word] for word in words[start:]]


def _numbers(cells: pl.Series, name: str) -> pl.Series:
    # A bound such as <0.001 counts as that bound.
    plain = cells.str.strip_chars_start("< ").str.replace_many([",", "\u2212"], [".", "-"])
    numbers = plain.cast(pl.Float64, strict=False)
    bad = cells.filter(numbers.is_null() & ~cells.str.to_lowercase().is_in(list(MISSING)))
    if bad.len():
        raise InputError(
            f'"{bad[0]}" in column "{name}" is not a number. Mend it or leave it empty.'
        )
    return numbers.set(~numbers.is_finite().fill_null(False), None)


def _signs(cells: pl.Series) -> pl.Series:
    words = [loose_value(cell).removesuffix("regulated") for cell in cells]
    words = [word.rstrip("- ") or word for word in words]
    if odd := sorted(set(words) - set(_DIRECTIONS) - MISSING):
        raise InputError(f"its direction column must say up or down, but has: {listing(odd)}.")
    return pl.Series([_DIRECTIONS.get(word) for word in words], dtype=pl.Float64)
