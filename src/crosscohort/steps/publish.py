"""Count each sample once, apply the gene filters, and write every study's tables."""

import shutil
from functools import partial
from pathlib import Path

import polars as pl

from crosscohort.config.model import Genes
from crosscohort.de.model import can_test
from crosscohort.de.table import differential, published, untested
from crosscohort.errors import InputError, concerning
from crosscohort.files import replacing
from crosscohort.prepare.filters import filter_genes
from crosscohort.prepare.naming import known_genes, own_index
from crosscohort.progress import progress
from crosscohort.qc.counting import give_up, identity_of
from crosscohort.qc.duplicates import find_repeats
from crosscohort.record import StudyRecord
from crosscohort.steps import store
from crosscohort.steps.annotation import gene_index
from crosscohort.steps.job import Files
from crosscohort.steps.tables import read_arrow, write_tsv
from crosscohort.steps.tasks import PublishTask


def run(task: PublishTask, inputs: Files, outputs: Files) -> None:
    records = {
        record.name: record
        for path in inputs.all("records")
        for record in store.read_records(path, StudyRecord)
    }
    files = zip(*map(inputs.all, ("genes", "designs", "sketches", "tests")), strict=True)
    tables = _count_once(task, records, dict(zip(records, files, strict=True)))

    excluded = _excluded_genes(task, list(tables.values()))
    for name, record in progress(records.items(), "Writing the tables"):
        genes = task.genes if record.included() or not record.samples else Genes()
        tables[name], notes = filter_genes(
            tables[name], genes, excluded, record.has_level, task.methods.adjust
        )
        if tables[name].is_empty():
            raise InputError(f"{name}: the filters under `genes` leave no gene. Loosen them.")
        record.notes += notes
        write_tsv(published(tables[name]), outputs["tables"] / name / "de.tsv")
        write_tsv(record.sample_table(), outputs["tables"] / name / "samples.tsv")
    for made in inputs.all("frozen"):
        with replacing(outputs["tables"] / made.parent.name / made.name) as temporary:
            shutil.copyfile(made, temporary)
    for prefix in ("", "validation_"):
        names = [name for name in records if (name in task.validation) == bool(prefix)]
        store.write_tests({name: tables[name] for name in names}, outputs[f"{prefix}tests"])
        store.write_records([records[name] for name in names], outputs[f"{prefix}records"])


def _count_once(
    task: PublishTask, records: dict[str, StudyRecord], files: dict[str, tuple[Path, ...]]
) -> dict[str, pl.DataFrame]:
    """Each study's test, made anew for just those that give up a sample."""
    tables, identities = {name: read_arrow(files[name][3]) for name in records}, []
    for name, record in records.items():
        genes, design, sketch, _ = files[name]
        if record.samples:
            load = partial(store.read_study, record, genes, design)
            expression = read_arrow(sketch)["sketch"].to_numpy(), tables[name]["gene"], load
            identities.append(identity_of(record, name in task.validation, expression))
    repeats = find_repeats(identities)
    for name in sorted({repeat.study for repeat in repeats}):
        record, (genes, design, *_) = records[name], files[name]
        if give_up(record, repeats, records, store.read_design(design)[1], can_test):
            if record.included():
                study = store.read_study(record, genes, design)
                is_tested = not study.design.has_one_group
                tables[name] = differential(study, task.test) if is_tested else untested(study)
            else:
                nothing = pl.when(False).then(pl.col(pl.Float64))
                tables[name] = tables[name].with_columns(nothing, usable=False).sort("gene")
    return tables


def _excluded_genes(task: PublishTask, tables: list[pl.DataFrame]) -> list[str]:
    if not task.genes.exclude:
        return []
    index = gene_index(task.naming)
    if index is None:
        index = own_index(pl.concat([table.select("gene", "symbol") for table in tables]))
    with concerning("genes.exclude"):
        return [gene for gene, _ in known_genes(task.genes.exclude, index).values()]
