"""Read a user's own expression and sample tables."""

import re
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import polars as pl

from crosscohort.errors import InputError, concerning, counted, listing
from crosscohort.sources.delimited import Head, opened_table, read_head, read_rows
from crosscohort.sources.frames import read_parquet
from crosscohort.sources.kinds import format_of
from crosscohort.sources.measured import Measured
from crosscohort.sources.numbers import Layout, frame_numbers, read_numbers
from crosscohort.sources.opening import blocks
from crosscohort.sources.platform_columns import PROBES
from crosscohort.sources.samples import MISSING, Column, Samples, loose_name
from crosscohort.study import Note

# Columns about the gene, as featureCounts and others write them.
_ANNOTATION = re.compile(
    r"^(gene|transcript)?(symbol|name|id|description|biotype|type|length|chr|start|end|strand)$"
)


def read_samples(path: Path) -> Samples:
    """Samples are named in the column `sample`, or else in the first."""
    names, rows = read_rows(path)
    first = next((index for index in range(len(names)) if any(row[index] for row in rows)), 0)
    key = next((i for i, name in enumerate(names) if loose_name(name) == "sample"), first)
    # A row given twice over says nothing new.
    return _keyed(path, names, [list(row) for row in dict.fromkeys(map(tuple, rows))], key)


def _keyed(path: Path, names: list[str], rows: list[list[str]], key: int) -> Samples:
    with concerning(path):
        _refuse_repeats([row[key] for row in rows], "sample")
        _refuse_repeats([name for name in names if name], "column")
    attributes: dict[str, Column] = {
        name: [(row[index],) if row[index] else () for row in rows]
        for index, name in enumerate(names)
        if name and index != key
    }
    return Samples([row[key] for row in rows], attributes)


def read_expression(path: Path, samples: Samples | None = None) -> Measured:
    """Read the columns that name these samples, or else all that hold numbers.

    The first other column names the rows. A table may also have a row for each sample.
    """
    frame = None
    if format_of(path) == "parquet":
        with concerning(path):
            frame = read_parquet(path)
    with nullcontext() if frame is not None else opened_table(path) as stream:
        head = _head_of(frame) if frame is not None else read_head(cast(BinaryIO, stream))
        _refuse_repeats([name for name in head.names if name], "column")
        if not head.rows:
            raise InputError("it has a header but no rows. Save it again.")
        numeric = _numeric_columns(head)
        samples = samples or Samples([head.names[index] for index in numeric], {})
        rows = samples.match(head.names)
        wanted = [index for index, row in enumerate(rows) if row is not None]
        is_turned = not wanted and set(samples.match([row[0] for row in head.rows])) != {None}
        wanted = numeric if is_turned else wanted
        if not wanted:
            raise InputError(
                f"none of its columns ({listing(head.names, 4)}) is a sample of the sample "
                f"table ({listing(samples.names, 4)}). It needs one column for each sample, named "
                "as in that table."
            )
        others = _telling_columns(head, sorted(set(range(len(rows))) - set(wanted)))
        if not others:
            raise InputError("no column names its rows. Put the probe or gene in the first.")
        layout = Layout(
            head.names, wanted, head.separator, has_decimal_commas(head, wanted), others[0]
        )
        probes, values = (
            frame_numbers(frame, layout)
            if frame is not None
            else read_numbers(blocks(cast(BinaryIO, stream)), layout)
        )

    unknown, header = [head.names[index] for index in others[1:]], head.names[others[0]]
    if is_turned:
        rows = samples.match(probes.to_list())
        known = np.array([row is not None for row in rows])
        unknown, header = probes.filter(~known).to_list(), ""
        probes, values = pl.Series("probe", [head.names[i] for i in wanted]), values[known].T.copy()
    notes = _unmatched_rows(samples, rows)
    if unknown := [name for name in unknown if not _ANNOTATION.search(loose_name(name))]:
        text = f"Not in the sample table, and so not read: {listing(unknown)}."
        notes.append(Note(text, doubt=True))
    # A spreadsheet's totals would make log values look linear.
    is_summary = probes.str.contains(r"(?i)^((grand )?totals?|sum|mean|average|median):?$")
    if is_summary.any():
        notes.append(
            Note(f"Not read, being no gene: the row {listing(probes.filter(is_summary))}.")
        )
        probes, values = probes.filter(~is_summary), values[~is_summary.to_numpy()]
    found = samples.take([samples.names[row] for row in rows if row is not None])
    return Measured(probes, values, found, id_header=header, notes=notes)


def _head_of(frame: pl.DataFrame) -> Head:
    rows = frame.head(20).cast(pl.String).fill_null("").rows()
    return Head("\t", frame.columns, [list(row) for row in rows])


def _numeric_columns(head: Head) -> list[int]:
    """The first column is taken for IDs, unless it has fractions and another has the names."""
    numeric = [index for index in range(len(head.names)) if _holds_numbers(head, index)]
    has_fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", row[0]) for row in head.rows)
    is_sample = has_fractions and loose_name(head.names[0]) not in PROBES
    return [i for i in numeric if i or (is_sample and len(numeric) < len(head.names))]


def _holds_numbers(head: Head, index: int) -> bool:
    cells = [row[index] for row in head.rows[:20] if index < len(row)]
    cells = [cell for cell in cells if cell.lower() not in MISSING]
    numbers = sum(bool(re.fullmatch(r"[-+\u2212]?[\d.,]+([eE][-+]?\d+)?", cell)) for cell in cells)
    is_named = head.names[index] and not _ANNOTATION.search(loose_name(head.names[index]))
    return bool(is_named) and numbers >= len(cells) / 2


def _telling_columns(head: Head, columns: list[int]) -> list[int]:
    """Without the empty ones, nor the row numbers that R and pandas write under no name."""

    def cells(index: int) -> list[str]:
        return [row[index] for row in head.rows if index < len(row)]

    filled = [index for index in columns if any(cells(index))]
    if len(filled) > 1 and not head.names[filled[0]]:
        numbered = cells(filled[0])[:3] in (["0", "1", "2"], ["1", "2", "3"])
        if numbered and any(re.search("[a-zA-Z]{3}|_", cell) for cell in cells(filled[1])):
            return filled[1:]
    return filled


def with_sample_table(samples: Samples, path: Path) -> tuple[Samples, list[Note]]:
    """Join a clinical table by accession or title, from whichever of its columns fits best.

    Its values override those on record.
    """
    names, rows = read_rows(path)
    rows = [list(row) for row in dict.fromkeys(map(tuple, rows))]
    tries = [samples.match([row[index] for row in rows]) for index in range(len(names))]
    key = min(range(len(names)), key=lambda index: tries[index].count(None))
    if set(tries[key]) <= {None}:
        raise InputError(
            f"{path}: none of its samples ({listing((row[0] for row in rows), 3)}) is in the "
            f"series ({listing(samples.names, 3)}). Give it a column of accessions or titles."
        )
    table = _keyed(path, names, [row for row in rows if row[key]], key)
    places = samples.match(table.names)
    lost = [name for name, place in zip(table.names, places, strict=True) if place is None]
    lost += ["(unnamed)"] * (len(rows) - len(table.names))
    bare = [name for place, name in enumerate(samples.names) if place not in set(places)]
    notes = [
        Note(f"{text}: {listing(found)}.", doubt=True)
        for text, found in (
            (f"No sample matches {counted(len(lost), 'row')} of {path.name}", lost),
            (f"{path.name} has no row for {counted(len(bare), 'sample')}", bare),
        )
        if found
    ]
    known = ["" if place is None else samples.names[place] for place in places]
    return samples.updated(Samples(known, table.attributes)), notes


def _unmatched_rows(samples: Samples, rows: list[int | None]) -> list[Note]:
    used = set(rows)
    unused = [name for row, name in enumerate(samples.names) if row not in used]
    text = f"No values for {counted(len(unused), 'sample')}: {listing(unused)}."
    return [Note(text, doubt=True)] if unused else []


def has_decimal_commas(head: Head, wanted: list[int]) -> bool:
    cells = [row[index] for row in head.rows[:20] for index in wanted if index < len(row)]
    with_comma = [cell for cell in cells if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", cell)]
    # Alone, 1,234 could be a thousand; then the parser refuses it and says so.
    could_be_thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in with_comma)
    return bool(with_comma) and (head.separator == ";" or not could_be_thousands)


def _refuse_repeats(names: list[str], kind: str) -> None:
    repeated = [f'"{name}"' for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"more than one {kind} is called {listing(repeated)}. Name each once.")
