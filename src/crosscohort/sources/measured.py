"""What every reader of expression data returns."""

from dataclasses import dataclass, field

import polars as pl

from crosscohort.sources.samples import Samples
from crosscohort.stats.arrays import Floats
from crosscohort.study import Note


@dataclass(frozen=True)
class Measured:
    """Probes by samples, on the scale of the file."""

    probes: pl.Series
    values: Floats
    samples: Samples
    title: str = ""
    processing: str = ""  # the submitter's account of the values
    channels: int = 1
    is_array: bool = False  # known not to hold sequencing counts
    id_header: str = ""
    notes: list[Note] = field(default_factory=list)
