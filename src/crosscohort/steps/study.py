"""Take one study from its files to its test."""

import numpy as np
import polars as pl

from crosscohort.de.model import check_design
from crosscohort.de.table import differential
from crosscohort.digests import digest
from crosscohort.errors import concerning
from crosscohort.prepare.assay import check_assay
from crosscohort.prepare.collapse import collapse
from crosscohort.prepare.design import build_design
from crosscohort.prepare.labels import select
from crosscohort.prepare.mapping import map_by_name, map_by_platform
from crosscohort.prepare.scale import to_log2
from crosscohort.qc.arrays import check_arrays
from crosscohort.record import StudyRecord
from crosscohort.sources.archive import ORGANISMS, Archive
from crosscohort.sources.local_table import read_expression, read_samples, with_sample_table
from crosscohort.sources.locate import StudyFiles, locate
from crosscohort.sources.measured import Measured
from crosscohort.sources.series_matrix import read_series
from crosscohort.steps.annotation import Annotation
from crosscohort.steps.job import Files
from crosscohort.steps.store import write_records, write_study
from crosscohort.steps.tables import write_arrow, write_tsv
from crosscohort.steps.tasks import StudyTask
from crosscohort.study import Study


def run(task: StudyTask, inputs: Files, outputs: Files) -> None:
    study, record, arrays = prepare(task)
    write_arrow(differential(study, task.test), outputs["test"])
    write_study(study, outputs["genes"], outputs["design"])
    write_records([record], outputs["record"])
    write_arrow(arrays, outputs["arrays"])
    write_tsv(arrays, outputs["qc"])


def prepare(task: StudyTask) -> tuple[Study, StudyRecord, pl.DataFrame]:
    """The study ready to test, the account of it, and the checks of its arrays."""
    settings = task.settings
    organism = task.genes.organism if task.genes.reference == "ncbi" else None
    with concerning(task.name):
        files = locate(settings, task.genes, Archive.of(task.mirror))
        measured = _read(files)
        selection = select(measured.samples, settings)
        design = build_design(measured.samples, settings, selection)
        check_design(design)
        included = selection.included
        names = np.array(measured.samples.names)[included].tolist()
        notes = check_assay(measured, settings, included, organism and ORGANISMS[organism])
        scaled = to_log2(measured, included, settings.scale)
        arrays = check_arrays(scaled.values, names)
        annotation = Annotation(files.gene_info, task.mapping_code)
        if files.probes:
            source = settings.probes or str(files.platform)
            mapped = map_by_platform(measured, annotation.platform(files.probes), source)
        else:
            mapped = map_by_name(measured, annotation.index(), organism)
        values, genes = collapse(scaled.values, mapped.rows, task.genes.collapse)

    notes += selection.notes + measured.notes + scaled.notes + arrays.notes + mapped.notes
    record = StudyRecord(
        name=task.name,
        title=measured.title,
        series=settings.series,
        platform=files.platform,
        scale=scaled.scale,
        has_level=scaled.has_level,
        samples=measured.samples.names,
        groups=np.select([selection.case, selection.control], ["case", "control"], "").tolist(),
        reasons=selection.reasons,
        attributes={
            key: [" | ".join(values) for values in column]
            for key, column in measured.samples.attributes.items()
        },
        explained=arrays.explained,
        digests={path.name: digest(path) for path in files.paths()},
        notes=notes,
    )
    study = Study(task.name, values, genes, names, design, scaled.scale != "zscore", notes)
    return study, record, arrays.table


def _read(files: StudyFiles) -> Measured:
    if files.samples is None:
        return read_series(files.expression)
    if files.is_geo:
        return with_sample_table(read_series(files.expression), files.samples)
    return read_expression(files.expression[0], read_samples(files.samples))
