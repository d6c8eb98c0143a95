"""Parse the body of an expression table: an ID, then a number for each sample."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from crosscohort.errors import InputError
from crosscohort.sources.opening import decode
from crosscohort.sources.samples import MISSING
from crosscohort.stats.arrays import Floats, in_slices

_BYTES_A_COLUMN = 20_000
_USUAL_CELLS = 1 << 24
_UNDETECTED = ("undetermined", "undetected", "no ct", "no cq", "nd")  # as RT-PCR software has it
_USUAL_MISSING = ["null", "NULL", "Null", "NA"]


@dataclass(frozen=True)
class Layout:
    """`names` has every column; only those at `wanted` are read as numbers."""

    names: Sequence[str]
    wanted: Sequence[int]
    separator: str = "\t"
    decimal_comma: bool = False
    id_column: int = 0
    has_short_rows: bool = False  # SOFT leaves out the empty cells at the end of a row


def read_numbers(blocks: Iterable[bytes], layout: Layout) -> tuple[pl.Series, Floats]:
    """Row IDs as text, and rows by wanted columns with NaN for a missing value."""
    names, width, end = [pl.Series(dtype=pl.String)], len(layout.wanted), 0
    # Memory costs nothing until it is written to, and most tables fit this much.
    values = np.empty((_USUAL_CELLS // max(width, 256), width))
    for block in _gathered(blocks, _BYTES_A_COLUMN * len(layout.names)):
        frame, start = _parse(block, layout), end
        names.append(frame.to_series())
        end += frame.height
        if end > len(values):  # it grows in place, so the matrix is never held twice
            values.resize((end, width), refcheck=False)
        values[start:end] = frame[:, 1:].to_numpy(order="c")
        blank_infinities(values[start:end])
    values.resize((end, width), refcheck=False)
    return pl.concat(names).str.strip_chars().fill_null("").alias("probe"), values


def blank_infinities(values: Floats) -> None:
    """The log of zero is a missing value."""
    for rows in in_slices(len(values), values.shape[1]):
        values[rows][np.isinf(values[rows])] = np.nan


def _gathered(blocks: Iterable[bytes], least: int) -> Iterator[bytes]:
    """The parser pays for each column of each block, so a wide table needs larger ones."""
    waiting: list[bytes] = []
    for block in blocks:
        waiting += [block] * bool(block and not block.isspace())
        if sum(map(len, waiting)) >= least:
            yield b"".join(waiting)
            waiting = []
    if waiting:
        yield b"".join(waiting)


def frame_numbers(frame: pl.DataFrame, layout: Layout) -> tuple[pl.Series, Floats]:
    """As `read_numbers`, from typed columns."""
    kinds = frame.dtypes
    if not all(kinds[index].is_numeric() for index in layout.wanted):
        return read_numbers(
            [frame.write_csv(include_header=False, separator="\t").encode()], layout
        )
    values = frame[:, list(layout.wanted)].cast(pl.Float64).to_numpy(order="c", writable=True)
    blank_infinities(values)
    return frame.to_series(layout.id_column).cast(pl.String).fill_null("").alias("probe"), values


def _parse(block: bytes, layout: Layout) -> pl.DataFrame:
    wanted = [str(index) for index in (layout.id_column, *layout.wanted)]
    schema = {str(index): pl.String() for index in range(len(layout.names))}
    # Looking out for words adds a quarter to the time, and most tables have none.
    for words in () if layout.decimal_comma else (None, _USUAL_MISSING):
        with suppress(pl.exceptions.PolarsError):
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=layout.separator,
                schema=schema | dict.fromkeys(wanted[1:], pl.Float64()),
                null_values=words,
            )
            # A null ID may be a probe called NA, and a null last cell a row cut short.
            ends = frame.to_series(frame.width - 1)
            if not frame[wanted[0]].has_nulls() and (
                not ends.has_nulls() or layout.has_short_rows or _is_even(block, layout)
            ):
                return frame[wanted]
    return _parse_as_text(block, layout, wanted)


def _is_even(block: bytes, layout: Layout) -> bool:
    lines = block.count(b"\n") + (not block.endswith(b"\n"))
    return block.count(layout.separator.encode()) == lines * (len(layout.names) - 1)


def _parse_as_text(block: bytes, layout: Layout, wanted: list[str]) -> pl.DataFrame:
    """Whatever the typed parser balks at: tidy it, or say exactly which cell is at fault."""
    width, rows = len(layout.names), []
    for row in csv.reader(decode(block).split("\n"), delimiter=layout.separator):
        row += [""] * (width - len(row)) * layout.has_short_rows
        filled = sum(bool(cell.strip()) for cell in row)
        if not filled or (filled == 1 and len(row) < width):
            continue  # an empty row, or a remark under the table
        if len(row) < width or any(cell.strip() for cell in row[width:]):
            raise InputError(
                f'row "{row[0]}" has {len(row)} cells, but the header has {width}. '
                "Mend the row; if it is the last, the file may be incomplete."
            )
        rows.append(row[:width])
    schema = {str(index): pl.String() for index in range(width)}
    text = pl.DataFrame(rows, schema=schema, orient="row")[wanted]
    columns = [text.to_series()]
    for column in text[:, 1:]:
        cells = column.str.strip_chars()
        plain = cells.str.replace("\u2212", "-", literal=True)
        if layout.decimal_comma:
            # A point is then a thousands mark or a slip; the swap makes it fail.
            plain = plain.str.replace_many([",", "."], [".", ","])
        numbers = plain.cast(pl.Float64, strict=False)
        bad = (
            numbers.is_null() & ~cells.str.to_lowercase().is_in([*MISSING, *_UNDETECTED])
        ).arg_true()
        if bad.len():
            cell, name = cells[bad[0]], layout.names[int(column.name)]
            marks = re.fullmatch(r"[-+\d.,'\s]+", cell)
            fix = (
                "Use one decimal mark and no thousands marks"
                if marks
                else "Mend it or leave it empty"
            )
            raise InputError(
                f'"{cell}" in row "{text[bad[0], 0]}", column "{name}" is not a number. {fix}.'
            )
        columns.append(numbers)
    return pl.DataFrame(columns)
