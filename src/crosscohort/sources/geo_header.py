"""GEO's table markers, and the lines of a series matrix above its table."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from crosscohort.errors import InputError, listing
from crosscohort.sources.opening import BrokenFile, decode, incomplete, opened

MATRIX_BEGIN = b"!series_matrix_table_begin"
MATRIX_END = b"!series_matrix_table_end"
PLATFORM_BEGIN = b"!platform_table_begin"
PLATFORM_END = b"!platform_table_end"


@dataclass(frozen=True)
class Header:
    """Keys lack their prefix. A key may repeat, so each has a list of values or of rows."""

    series: dict[str, list[str]]
    samples: dict[str, list[list[str]]]

    def distinct(self, key: str) -> list[str]:
        """The different values that the samples have for a key."""
        return list(dict.fromkeys(c for row in self.samples.get(key, []) for c in row if c))


def cells(line: str) -> list[str]:
    """GEO does not escape quotes inside a cell, so only the outer pair means anything."""
    trimmed = (cell.strip() for cell in line.split("\t"))
    return [c[1:-1].strip() if len(c) > 1 and c[0] == c[-1] == '"' else c for c in trimmed]


def read_header(stream: BinaryIO) -> Header:
    """Read up to the table's first line."""
    records: list[str] = []
    for raw in stream:
        if raw.startswith(MATRIX_BEGIN):
            break
        line = decode(raw)
        if line.startswith("!"):
            records.append(line)
        elif line.strip() and not records:
            raise BrokenFile("it is not a series matrix: it does not start with a !Series line.")
        elif line.strip():
            records[-1] += line  # a line break inside a cell
    else:
        raise incomplete(f"it has no {MATRIX_BEGIN.decode()} line")
    header = Header(defaultdict(list), defaultdict(list))
    for record in records:
        key, *values = cells(record)
        if key.startswith("!Series_"):
            header.series[key.removeprefix("!Series_")].extend(filter(None, values))
        elif key.startswith("!Sample_"):
            header.samples[key.removeprefix("!Sample_")].append(values)
    return header


def is_series_matrix(path: Path) -> bool:
    with opened(path) as stream:
        start = decode(stream.read(200)).lstrip()
        if re.match(r"\^(DATABASE|SERIES|DATASET|SAMPLE|PLATFORM|Annotation)", start):
            raise InputError("it is a SOFT file. Give the series matrix, or a plain table.")
        return start.startswith(("!Series_", "!Sample_"))


def platform_of(path: Path) -> str:
    """The platform of this file's samples; the series as a whole may list more."""
    with opened(path) as stream:
        found = read_header(stream).distinct("platform_id")
        if len(found) != 1 or not re.fullmatch(r"GPL\d+", found[0]):
            raise InputError(
                f"its !Sample_platform_id line must name one platform, but has: "
                f"{listing(found) or 'none'}. Use the file as GEO serves it."
            )
        return found[0]
