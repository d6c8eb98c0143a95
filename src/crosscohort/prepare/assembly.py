"""Bring a study's parts to one scale, and lay them into one matrix of probes by samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from crosscohort.config.study import Scale, StudySettings
from crosscohort.errors import InputError
from crosscohort.prepare.assay import check_assay
from crosscohort.prepare.channels import orient
from crosscohort.prepare.joining import Joined
from crosscohort.prepare.labels import Selection
from crosscohort.prepare.mapping import Mapped
from crosscohort.prepare.reading import Read
from crosscohort.prepare.scale import to_log2
from crosscohort.sources.measured import side_by_side
from crosscohort.stats.arrays import Flags, Floats, spaced_rows
from crosscohort.study import Note

Mapper = Callable[[Read, pl.Series], Mapped]


@dataclass(frozen=True)
class Block:
    """One platform's probes by the included samples: in log2, or else counts."""

    values: Floats
    rows: pl.DataFrame  # probe, gene, symbol and status
    scale: Scale
    has_level: bool
    notes: list[Note]
    library: Floats | None = None  # set once counts have become log counts per million


def leave_out_unmeasured(parts: Sequence[Read], joined: Joined, selection: Selection) -> None:
    """A sample needs values on every platform."""
    platforms = np.zeros(len(joined.samples.names), np.int64)
    for read, places in zip(parts, joined.places, strict=True):
        has_values = ~np.isnan(spaced_rows(read.measured.values, 5000)).all(axis=0)
        for name in np.array(read.measured.samples.names)[has_values]:
            if name in places:
                platforms[places[name]] += 1
    selection.leave_out(platforms == 0, "no values")
    needed = len({read.part.platform for read in parts})
    selection.leave_out(platforms < needed, "not on every platform")


def assemble(
    parts: Sequence[Read],
    joined: Joined,
    included: Flags,
    settings: StudySettings,
    organism: str | None,
    mapper: Mapper,
) -> list[Block]:
    """A block for each platform. Each part's scale is told on its own."""
    blocks = []
    for platform in dict.fromkeys(read.part.platform for read in parts):
        order: list[int] = []
        scales: list[Scale] = []
        tables, notes, has_level = [], [], True
        for read, places in zip(parts, joined.places, strict=True):
            measured, names = read.measured, read.measured.samples.names
            wanted = np.array([name in places and included[places[name]] for name in names])
            if read.part.platform != platform or not wanted.any():
                continue
            own = [places[name] for name in np.array(names)[wanted]]
            samples = joined.samples.take([joined.samples.names[place] for place in own])
            check_assay(samples, organism)
            by_probe = replace(measured, is_by_probe=read.part.probes is not None)
            scaled = to_log2(by_probe, wanted, settings.scale)
            if settings.flip is not None or (measured.channels == 2 and not settings.ratio):
                notes += orient(scaled.values, samples, settings)
            tables.append((measured.probes, scaled.values))
            order, notes = order + own, notes + measured.notes + scaled.notes
            scales, has_level, last = [*scales, scaled.scale], has_level and scaled.has_level, read
        if len({scale if scale in ("counts", "zscore", "ct") else "" for scale in scales}) > 1:
            raise InputError(f"its series cannot be joined, being {' and '.join(scales)}.")
        probes, values = side_by_side(tables)
        if order != sorted(order):
            values = values[:, np.argsort(order)]
        mapped = mapper(last, probes)
        blocks.append(Block(values, mapped.rows, scales[0], has_level, notes + mapped.notes))
    return blocks
