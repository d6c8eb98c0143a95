"""Read GEO's series matrix files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crosscohort.errors import InputError, listing
from crosscohort.sources.geo_header import MATRIX_END, Header, cells, read_header
from crosscohort.sources.measured import Measured
from crosscohort.sources.numbers import Layout, read_numbers
from crosscohort.sources.opening import blocks, blocks_until, decode, incomplete, opened
from crosscohort.sources.samples import Column, Samples, loose_name
from crosscohort.study import Note

# Personal details, and long texts that say nothing of a single sample.
_NOT_ATTRIBUTES = re.compile(
    r"contact_|protocol|data_processing|data_row_count|geo_accession|supplementary_file|taxid"
)


def read_series(parts: Sequence[Path]) -> Measured:
    """Read one matrix, or the parts of one that was split by samples."""
    first, *others = (_read_part(path) for path in parts)
    if not others:
        return first
    if not all(part.probes.equals(first.probes) for part in others):
        raise InputError(f"{listing(parts)} do not list the same probes. Download them again.")
    samples = Samples([name for part in (first, *others) for name in part.samples.names], {})
    for part in (first, *others):
        samples = samples.updated(part.samples)
    values = np.hstack([part.values for part in (first, *others)])
    return replace(first, values=values, samples=samples)


def _read_part(path: Path) -> Measured:
    with opened(path) as stream:
        header = read_header(stream)
        line = stream.readline()
        if line.startswith(MATRIX_END):
            raise _no_values(header)
        if not line.endswith(b"\n"):
            raise incomplete("it ends at the start of its table")
        names = cells(decode(line).rstrip())
        samples = _samples(header)
        if sorted(names[1:]) != sorted(samples.names) or len(set(names)) < len(names):
            odd = listing(sorted(set(names[1:]) ^ set(samples.names))) or "a name occurs twice"
            raise InputError(
                f"its table and its !Sample_geo_accession line list different samples ({odd}). "
                "Use the file as GEO serves it, and leave samples out with `exclude`."
            )
        layout = Layout(names, range(1, len(names)))
        probes, values = read_numbers(blocks_until(MATRIX_END, stream), layout)
        for _ in blocks(stream):
            pass  # gzip's checksum is at the very end
        if probes.is_empty():
            raise _no_values(header)
    return Measured(
        probes,
        values,
        samples.take(names[1:]),
        title=" ".join(header.series["title"]),
        processing=" ".join(header.distinct("data_processing")),
        channels=2 if "2" in header.distinct("channel_count") else 1,
        is_array="SRA" not in header.distinct("type"),
        notes=_superseries_note(header),
    )


def _samples(header: Header) -> Samples:
    names = header.distinct("geo_accession")
    characteristics: dict[str, Column] = {}
    fields: dict[str, Column] = {}
    spellings: dict[str, str] = {}

    def add(table: dict[str, Column], key: str, sample: int, value: str) -> None:
        key = spellings.setdefault(" ".join(key.casefold().split()), key)
        if key not in table:
            table[key] = [()] * len(names)
        if value and value not in table[key][sample]:
            table[key][sample] += (value,)

    for key, rows in header.samples.items():
        if _NOT_ATTRIBUTES.search(key):
            continue
        channel = " (ch2)" if key.endswith("_ch2") else ""
        field = re.sub(r"(_name)?_ch[12]$", "", key)
        for row in rows:
            if any(row[len(names) :]) or (len(row) < len(names) and field != "characteristics"):
                raise InputError(
                    f"its !Sample_{key} line has {len(row)} cells for {len(names)} samples. "
                    "Use the file as GEO serves it."
                )
            for sample, cell in enumerate(row[: len(names)]):
                add(fields, field + channel, sample, cell)
                # Cells are packed upwards, so each must be read by its own key.
                label, colon, value = cell.partition(":")
                if field == "characteristics" and colon and label.strip():
                    add(characteristics, label.strip() + channel, sample, value.strip())
    taken = {loose_name(key) for key in characteristics}
    fields = {f"sample_{k}" if loose_name(k) in taken else k: v for k, v in fields.items()}
    return Samples(names, characteristics | fields)


def _no_values(header: Header) -> InputError:
    kind = "this is a sequencing series, and " if "SRA" in header.distinct("type") else ""
    return InputError(
        f"{kind}GEO keeps no values in its matrix. Take them from the series' supplementary files, "
        "normalise them to log2, and give them with `expression:` and `samples:`."
    )


def _superseries_note(header: Header) -> list[Note]:
    parts = re.findall(r"SuperSeries of: *(GSE\d+)", " ".join(header.series["relation"]))
    text = (
        f"It is a SuperSeries of {listing(parts)}, whose parts may have been normalised apart. "
        "Use one part, or set `batch`."
    )
    return [Note(text, doubt=True)] if parts else []
