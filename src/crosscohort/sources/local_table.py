"""Read a user's own expression and sample tables."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from crosscohort.errors import InputError, concerning, counted, listing
from crosscohort.sources.delimited import Head, opened_table, read_head, read_rows
from crosscohort.sources.measured import Measured
from crosscohort.sources.numbers import Layout, read_numbers
from crosscohort.sources.opening import blocks
from crosscohort.sources.samples import Column, Samples, loose_name
from crosscohort.study import Note


def read_samples(path: Path) -> Samples:
    """Samples are named in the column `sample`, or else in the first."""
    names, rows = read_rows(path)
    first = next((index for index in range(len(names)) if any(row[index] for row in rows)), 0)
    key = next((i for i, name in enumerate(names) if loose_name(name) == "sample"), first)
    # A row given twice over says nothing new.
    rows = [list(row) for row in dict.fromkeys(map(tuple, rows))]
    with concerning(path):
        _refuse_repeats([row[key] for row in rows], "sample")
        _refuse_repeats([name for name in names if name], "column")
    attributes: dict[str, Column] = {
        name: [(row[index],) if row[index] else () for row in rows]
        for index, name in enumerate(names)
        if name and index != key
    }
    return Samples([row[key] for row in rows], attributes)


def read_expression(path: Path, samples: Samples) -> Measured:
    """Read the columns that the sample table names. The first other column names the rows."""
    with opened_table(path) as stream:
        head = read_head(stream)
        _refuse_repeats([name for name in head.names if name], "column")
        rows = samples.rows_for(head.names)
        wanted = [index for index, row in enumerate(rows) if row is not None]
        if not wanted:
            raise InputError(
                f"none of its columns ({listing(head.names, 4)}) is a sample of the sample "
                f"table ({listing(samples.names, 4)}). It needs one column for each sample, named "
                "as in that table."
            )
        if not head.rows:
            raise InputError("it has a header but no rows. Save it again.")
        others = _telling_columns(head, [i for i, row in enumerate(rows) if row is None])
        if not others:
            raise InputError("no column names its rows. Put the probe or gene in the first.")
        commas = _has_decimal_commas(head, wanted)
        layout = Layout(head.names, wanted, head.separator, commas, others[0])
        probes, values = read_numbers(blocks(stream), layout)

    notes = _unmatched_rows(samples, head.names)
    if unknown := [head.names[index] for index in others[1:]]:
        text = f"Not in the sample table, and so not read: {listing(unknown)}."
        notes.append(Note(text, doubt=True))
    # A spreadsheet's totals would make log values look linear.
    is_summary = probes.str.contains(r"(?i)^((grand )?totals?|sum|mean|average|median):?$")
    if is_summary.any():
        notes.append(
            Note(f"Not read, being no gene: the row {listing(probes.filter(is_summary))}.")
        )
        probes, values = probes.filter(~is_summary), values[~is_summary.to_numpy()]
    found = samples.take([head.names[index] for index in wanted])
    return Measured(probes, values, found, id_header=head.names[others[0]], notes=notes)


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


def with_sample_table(measured: Measured, path: Path) -> Measured:
    """Join a table to a series by accession. Its values override GEO's."""
    table, names = read_samples(path), measured.samples.names
    if all(row is None for row in table.rows_for(names)):
        raise InputError(
            f"{path}: none of its samples ({listing(table.names, 3)}) is in the series "
            f"({listing(names, 3)}). Put the GEO accessions in its first column."
        )
    notes = measured.notes + _unmatched_rows(table, names)
    return replace(measured, samples=measured.samples.updated(table), notes=notes)


def _unmatched_rows(samples: Samples, measured: list[str]) -> list[Note]:
    used = set(samples.rows_for(measured))
    unused = [name for row, name in enumerate(samples.names) if row not in used]
    text = f"No values for {counted(len(unused), 'row')} of the sample table: {listing(unused)}."
    return [Note(text, doubt=True)] if unused else []


def _has_decimal_commas(head: Head, wanted: list[int]) -> bool:
    cells = [row[index] for row in head.rows[:20] for index in wanted if index < len(row)]
    with_comma = [cell for cell in cells if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?", cell)]
    # Alone, 1,234 could be a thousand; then the parser refuses it and says so.
    could_be_thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in with_comma)
    return bool(with_comma) and (head.separator == ";" or not could_be_thousands)


def _refuse_repeats(names: list[str], kind: str) -> None:
    repeated = [f'"{name}"' for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InputError(f"more than one {kind} is called {listing(repeated)}. Name each once.")
