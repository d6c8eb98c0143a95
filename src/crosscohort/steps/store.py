"""The files that pass between jobs. They are a cache, remade whenever the code changes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from crosscohort.files import write_text
from crosscohort.meta.summaries import COLUMNS
from crosscohort.record import MergeRecord, StudyRecord
from crosscohort.steps.tables import read_arrow, write_arrow
from crosscohort.study import Design, Note, Study

Record = TypeVar("Record", StudyRecord, MergeRecord)


def write_records(records: Sequence[Record], path: Path) -> None:
    write_text(path, json.dumps(records, default=vars))


def read_records(path: Path, kind: type[Record]) -> list[Record]:
    return [
        kind(**fields | {"notes": [Note(**note) for note in fields["notes"]]})
        for fields in json.loads(path.read_bytes())
    ]


def write_study(study: Study, genes: Path, design: Path) -> None:
    write_arrow(study.genes.with_columns(values=pl.Series(study.values)), genes)
    parts = {name: part for name, part in vars(study.design).items() if part is not None}
    write_arrow(pl.DataFrame({"sample": study.samples} | parts), design)


def read_design(path: Path) -> tuple[list[str], Design]:
    table = read_arrow(path)
    parts: dict[str, Any] = {column.name: column.to_numpy() for column in table.drop("sample")}
    return table["sample"].to_list(), Design(**parts)


def read_study(record: StudyRecord, genes: Path, design: Path) -> Study:
    """The study with just the samples that its record includes."""
    table, (samples, whole) = read_arrow(genes), read_design(design)
    values, is_log2 = table["values"].to_numpy(), record.scale != "zscore"
    study = Study(record.name, values, table.drop("values"), samples, whole, is_log2)
    keep = np.isin(samples, record.included())
    return study if keep.all() else study.take(keep)


def write_tests(tables: dict[str, pl.DataFrame], path: Path) -> None:
    """Just what the later steps need of every study's test."""
    columns = ("gene", "symbol", "p", "fdr", "log10_p", *COLUMNS)
    slim = [table.select(*columns, study=pl.lit(name)) for name, table in tables.items()]
    write_arrow(pl.concat(slim), path)


def read_tests(path: Path) -> dict[str, pl.DataFrame]:
    parts = read_arrow(path).partition_by("study", maintain_order=True)
    return {part["study"][0]: part for part in parts}
