"""Read a spreadsheet as tab-separated text, so that it is understood like any other table."""

import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

from crosscohort.errors import InputError, listing
from crosscohort.sources import limits


def workbook_text(path: Path) -> bytes:
    """Its one sheet with a table. Sheets of notes are passed over."""
    from python_calamine import CalamineError, CalamineWorkbook  # few runs need it

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                inflated = sum(each.file_size for each in archive.infolist())
            limits.check_inflation(inflated, path.stat().st_size, limits.WORKBOOK_BYTES)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: _rows(book.get_sheet_by_name(name, load_merged_cells=path.suffix != ".ods"))
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(
            "it is neither text nor a whole workbook. Unpack it, or save it again as xlsx or CSV."
        ) from None
    sizes = {
        name: sum(len(row) - row.count("") > 1 for row in rows) or len(rows) / 1e7
        for name, rows in sheets.items()
    }
    tables = [name for name, size in sizes.items() if size >= max(sizes.values()) / 2 > 0]
    if len(tables) != 1:
        raise InputError(
            f"it must have one sheet with a table, but has: {listing(tables) or 'none'}. "
            "Save the right sheet as a file of its own."
        )
    return _as_text(sheets[tables[0]])


def _as_text(rows: list[list[Any]]) -> bytes:
    import polars as pl  # planning must not import it

    columns: dict[str, pl.Series] = {}
    for cells in zip(*rows, strict=True):
        numbers = pl.Series(
            [cell if type(cell) is float else None for cell in cells], dtype=pl.Float64
        )
        # A workbook stores the ID 7 as 7.0, and a day as its midnight.
        text, rest = numbers.cast(pl.String).str.strip_suffix(".0"), numbers.is_null().arg_true()
        others = [_word(cells[row]) or None for row in rest.to_list()]
        columns[str(len(columns))] = text.scatter(rest, pl.Series(others, dtype=pl.String))
    return pl.DataFrame(columns).write_csv(include_header=False, separator="\t").encode()


def _rows(sheet: Any) -> list[list[Any]]:
    """A cell that is merged downwards, as a group's name often is, counts in each of its rows."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1] if left == right else []:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _word(value: object) -> str:
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)
