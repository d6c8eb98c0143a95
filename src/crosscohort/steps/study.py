"""Take one study from its files to its test."""

from dataclasses import replace

import numpy as np
import polars as pl

from crosscohort.de.model import check_design
from crosscohort.de.published import from_published
from crosscohort.de.table import differential, untested
from crosscohort.design import Design
from crosscohort.digests import digest
from crosscohort.errors import InputError, concerning
from crosscohort.files import write_text
from crosscohort.prepare.assay import check_assay, check_ratios
from crosscohort.prepare.collapse import collapse
from crosscohort.prepare.design import build_design, single_values
from crosscohort.prepare.detection import with_detection
from crosscohort.prepare.labels import select
from crosscohort.prepare.mapping import Mapped, map_by_name, map_by_platform
from crosscohort.prepare.scale import to_log2
from crosscohort.qc.arrays import check_arrays
from crosscohort.record import StudyRecord
from crosscohort.sources.archive import ORGANISMS, Archive
from crosscohort.sources.local_table import read_expression, read_samples, with_sample_table
from crosscohort.sources.locate import StudyFiles, locate
from crosscohort.sources.measured import Measured
from crosscohort.sources.published import read_published
from crosscohort.sources.samples import Samples
from crosscohort.sources.series_matrix import read_series
from crosscohort.steps.annotation import Annotation
from crosscohort.steps.job import Files
from crosscohort.steps.store import write_records, write_study
from crosscohort.steps.tables import write_arrow, write_tsv
from crosscohort.steps.tasks import StudyTask
from crosscohort.study import Note, Study

_NO_ARRAYS = {"sample": pl.String(), "flagged": pl.Boolean(), "reason": pl.String()}


def run(task: StudyTask, inputs: Files, outputs: Files) -> None:
    if task.settings.results:
        (test, record), arrays = read_results(task), pl.DataFrame(schema=_NO_ARRAYS)
        write_text(outputs["genes"], "")
        write_text(outputs["design"], "")
    else:
        study, record, arrays = prepare(task)
        test = untested(study) if task.settings.has_one_group else differential(study, task.test)
        write_study(study, outputs["genes"], outputs["design"])
    write_arrow(test, outputs["test"])
    write_records([record], outputs["record"])
    write_arrow(arrays, outputs["arrays"])
    write_tsv(arrays, outputs["qc"])


def read_results(task: StudyTask) -> tuple[pl.DataFrame, StudyRecord]:
    """A study that is known only by its published results: its test, and the account of it."""
    with concerning(task.name):
        files = locate(task.settings, task.genes, Archive.of(task.mirror))
        rows = read_published(files.expression[0], by_probe=files.probes is not None)
        mapped = _map(task, files, rows["probe"], "")
        test, notes = from_published(rows.hstack(mapped.rows["gene", "symbol"]), task.settings)
    return test, _record(task, files, notes + mapped.notes)


def prepare(task: StudyTask) -> tuple[Study, StudyRecord, pl.DataFrame]:
    """The study ready to test, the account of it, and the checks of its arrays."""
    settings, organism = task.settings, _organism(task)
    with concerning(task.name):
        files = locate(settings, task.genes, Archive.of(task.mirror))
        measured = _read(files)
        selection = select(measured.samples, settings)
        design = build_design(measured.samples, settings, selection, task.spline_df)
        if not settings.has_one_group:
            check_design(design)
        included = selection.included
        names = np.array(measured.samples.names)[included].tolist()
        notes = check_assay(measured, settings, included, organism and ORGANISMS[organism])
        scaled = to_log2(measured, included, settings.scale)
        arrays = check_arrays(scaled.values, names)
        mapped = _map(task, files, measured.probes, measured.id_header)
        values, genes = collapse(scaled.values, mapped.rows, task.genes.collapse)
        if files.detection:
            genes = with_detection(genes, read_expression(files.detection, Samples(names, {})))
        if settings.ratio:
            notes += check_ratios(arrays.table["median"].to_numpy())

    notes += selection.notes + measured.notes + scaled.notes + arrays.notes + mapped.notes
    record = replace(
        _record(task, files, notes),
        title=measured.title,
        scale=scaled.scale,
        has_level=scaled.has_level,
        samples=measured.samples.names,
        groups=selection.groups,
        reasons=selection.reasons,
        attributes={
            key: [" | ".join(values) for values in column]
            for key, column in measured.samples.attributes.items()
        },
        explained=arrays.explained,
    )
    study = Study(task.name, values, genes, names, design, scaled.scale != "zscore", notes)
    return record.describing(study), record, arrays.table


def read_matched(task: StudyTask) -> Study:
    """Samples that were run on several platforms, named by their `subject` if that is set."""
    settings = task.settings
    with concerning(f"merge.matched: {task.name}"):
        files = locate(settings, task.genes, Archive.of(task.mirror))
        measured = _read(files)
        selection = select(measured.samples, settings)
        keys = single_values(measured.samples, settings.subject or "sample", "subject")
        selection.leave_out(np.array(keys) == "", "no subject")
        names = np.array(keys)[selection.included].tolist()
        if len(set(names)) < len(names) or len(names) < 2:
            raise InputError("each sample needs a `subject` of its own. Use `where` to keep one.")
        scaled = to_log2(measured, selection.included, settings.scale)
        mapped = _map(task, files, measured.probes, measured.id_header)
        values, genes = collapse(scaled.values, mapped.rows, task.genes.collapse)
    return Study(
        task.name, values, genes, names, Design(np.zeros(len(names), bool)), platform=task.name
    )


def _record(task: StudyTask, files: StudyFiles, notes: list[Note]) -> StudyRecord:
    digests = {path.name: digest(path) for path in files.paths()}
    return StudyRecord(task.name, task.settings.series, files.platform, digests, notes)


def _organism(task: StudyTask) -> str | None:
    return task.genes.organism if task.genes.reference == "ncbi" else None


def _map(task: StudyTask, files: StudyFiles, names: pl.Series, header: str) -> Mapped:
    annotation = Annotation(files.gene_info, task.mapping_code)
    if files.probes is None:
        return map_by_name(names, header, annotation.index(), _organism(task))
    source = task.settings.probes or str(files.platform)
    return map_by_platform(names, annotation.platform(files.probes), source)


def _read(files: StudyFiles) -> Measured:
    if files.samples is None:
        return read_series(files.expression)
    if files.is_geo:
        return with_sample_table(read_series(files.expression), files.samples)
    return read_expression(files.expression[0], read_samples(files.samples))
