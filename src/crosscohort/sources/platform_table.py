"""Read a platform's table as text: GEO's SOFT, its web download, or a user's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import polars as pl

from crosscohort.errors import InputError
from crosscohort.sources.delimited import read_rows
from crosscohort.sources.geo_header import PLATFORM_BEGIN, PLATFORM_END
from crosscohort.sources.opening import blocks, blocks_until, decode, opened
from crosscohort.sources.samples import loose_name

_PROBE_COLUMNS = ("probe", "probeid", "probeset", "probesetid", "idref")


@dataclass(frozen=True)
class PlatformTable:
    names: list[str]  # beside the cells, because GEO repeats names
    cells: pl.DataFrame
    title: str = ""


def read_platform_table(path: Path) -> PlatformTable:
    with opened(path) as stream:
        first = decode(stream.readline())
        is_soft = first.startswith(("^", "!"))
        if is_soft or (first.startswith("#") and " =" in first):
            stream.seek(0)
            return _read_geo(stream, is_soft)
    names, rows = read_rows(path, least_cells=1)
    cells = pl.DataFrame(rows, schema=_schema(names), orient="row")
    # In a user's table, the probes need not come first.
    order = sorted(range(len(names)), key=lambda i: loose_name(names[i]) not in _PROBE_COLUMNS)
    return PlatformTable([names[index] for index in order], cells[:, order])


def _read_geo(stream: BinaryIO, is_soft: bool) -> PlatformTable:
    title, begun = "", not is_soft
    for line in stream:
        if begun and line.strip() and not line.startswith((b"#", b"!")):
            break
        begun |= line.startswith(PLATFORM_BEGIN)
        if line.startswith((b"!Platform_title", b"!Annotation_platform_title")):
            title = decode(line)
    else:
        raise InputError(
            "it has no table of probes. Give one with the columns probe and symbol as `probes:`."
        )
    names = decode(line).rstrip("\r\n").split("\t")
    frames = [
        # Under its header, a block that starts with a short row is still padded to full width.
        pl.read_csv(
            "\t".join(_schema(names)).encode() + b"\n" + block,
            separator="\t",
            quote_char=None,
            schema=_schema(names),
            encoding="utf8-lossy",
            truncate_ragged_lines=True,
        )
        for block in (blocks_until(PLATFORM_END, stream) if is_soft else blocks(stream))
    ]
    cells = pl.concat([pl.DataFrame(schema=_schema(names)), *frames])
    return PlatformTable(names, cells.drop_nulls("0").fill_null(""), title)


def _schema(names: list[str]) -> dict[str, pl.DataType]:
    return {str(index): pl.String() for index in range(len(names))}
