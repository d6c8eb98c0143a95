"""What the commands that look at a study before any config share."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crosscohort.config.load import load_one
from crosscohort.config.study import StudySettings
from crosscohort.errors import InputError
from crosscohort.prepare.reading import Read, read_part, read_record
from crosscohort.prepare.scale import to_log2
from crosscohort.sources.archive import SeveralPlatforms, Source, local_file
from crosscohort.sources.kinds import RECORDS, kind_of
from crosscohort.sources.local_table import with_sample_table
from crosscohort.sources.locate import NoValues, locate_values
from crosscohort.sources.samples import Samples
from crosscohort.sources.server import fetching


@dataclass(frozen=True)
class Look:
    """One series on one platform."""

    name: str
    settings: StudySettings  # which locate it
    platform: str | None
    is_one_of_several: bool
    title: str
    samples: Samples
    rows: list[str]
    channels: int
    read: Read
    scale: str | None  # None where it cannot be told
    remarks: list[str]


def add_source_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--mirror", help="a folder or URL laid out like NCBI's file server")
    parser.add_argument("--platform", help="one of the series' platforms; by default, each")
    parser.add_argument("--samples", help="a table of the samples' attributes")
    parser.add_argument("--cdf", help="the chip definition, for CEL files")


def look_at(source: str, arguments: Namespace) -> list[Look]:
    given = {key: getattr(arguments, key) for key in ("mirror", "platform", "samples", "cdf")}
    config = load_one(source, given)
    ((name, settings),) = config.studies.items()
    if settings.expression:
        name = re.sub(r"(_series_matrix|_family)?(\..*)?$", "", Path(source).name, count=1)
    with fetching(config.mirror, config.downloads) as server:
        try:
            return [_look(name, settings, server, False)]
        except SeveralPlatforms as error:
            return [_look(name, replace(settings, platform=p), server, True) for p in error.names]


def _look(name: str, settings: StudySettings, server: Source, is_one_of_several: bool) -> Look:
    keys = ("samples", "cdf")
    named = {key: path for key in keys if (path := local_file(getattr(settings, key), key))}
    if "samples" in named and kind_of(named["samples"]) in RECORDS:
        del named["samples"]
    try:
        part, *_ = locate_values(settings, server)
        read = read_part(part, named)
        scale, remarks = _scale(read)
    except NoValues as error:
        # Its samples are still worth a look.
        record = read_record(part := error.part)
        read, scale, remarks = Read(part, record, record.samples), None, [str(error)]
    samples, measured = read.listed, read.measured
    if "samples" in named and part.record:
        samples, notes = with_sample_table(samples, named["samples"])
        remarks += [note.text for note in notes]
    remarks += [note.text for note in measured.notes]
    rows = measured.probes.to_list()
    return Look(
        name,
        settings,
        part.platform,
        is_one_of_several,
        measured.title,
        samples,
        rows,
        measured.channels,
        read,
        scale,
        remarks,
    )


def _scale(read: Read) -> tuple[str | None, list[str]]:
    try:
        scaled = to_log2(read.measured, np.ones(len(read.measured.samples.names), bool), None)
    except InputError as error:
        return None, [str(error)[0].upper() + str(error)[1:]]
    is_ratio = scaled.scale.startswith("l") and not scaled.has_level
    return scaled.scale + " ratios" * is_ratio, [note.text for note in scaled.notes]
