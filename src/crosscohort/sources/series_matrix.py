"""Read GEO's series matrix files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crosscohort.errors import InputError, listing
from crosscohort.sources.geo_header import MATRIX_END, cells, read_header
from crosscohort.sources.geo_samples import described
from crosscohort.sources.measured import Measured
from crosscohort.sources.numbers import Layout, read_numbers
from crosscohort.sources.opening import decode, incomplete, last_table, opened
from crosscohort.sources.samples import Samples


def read_series(parts: Sequence[Path]) -> Measured:
    """Read one matrix, or the parts of one that was split by samples. It may have no rows."""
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
        measured = described(read_header(stream))
        samples, line = measured.samples, stream.readline()
        if line.startswith(MATRIX_END):
            return measured
        if not line.endswith(b"\n"):
            raise incomplete("it ends at the start of its table")
        names = cells(decode(line).rstrip())
        if sorted(names[1:]) != sorted(samples.names) or len(set(names)) < len(names):
            odd = listing(sorted(set(names[1:]) ^ set(samples.names))) or "a name occurs twice"
            raise InputError(
                f"its table and its !Sample_geo_accession line list different samples ({odd}). "
                "Use the file as GEO serves it, and leave samples out with `exclude`."
            )
        layout = Layout(names, range(1, len(names)))
        probes, values = read_numbers(last_table(MATRIX_END, stream), layout)
    return replace(measured, probes=probes, values=values, samples=samples.take(names[1:]))
