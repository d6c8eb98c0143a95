"""Gather the checks of arrays, duplicates, labels and studies."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import polars as pl

from crosscohort.appraise.agreement import discord, pairwise
from crosscohort.appraise.quality import FEWEST_STUDIES, MEASURES, study_quality
from crosscohort.files import write_text
from crosscohort.meta.summaries import Summaries
from crosscohort.prepare.gene_names import resolve
from crosscohort.prepare.naming import own_index
from crosscohort.record import Repeat, StudyRecord
from crosscohort.report.quality import Checked, chapter, page
from crosscohort.sources.gene_sets import read_gene_sets
from crosscohort.steps import store
from crosscohort.steps.annotation import gene_index
from crosscohort.steps.job import Files
from crosscohort.steps.tables import read_arrow, write_tsv
from crosscohort.steps.tasks import QualityTask


def run(task: QualityTask, inputs: Files, outputs: Files) -> None:
    prefixes = ("", "validation_")
    found = {
        r.name: r for p in prefixes for r in store.read_records(inputs[f"{p}records"], StudyRecord)
    }
    records = [found[name] for name in task.studies]
    tests = store.read_tests(inputs["tests"])
    summaries = Summaries.of(tests, task.methods.outcome, store.study_loaders(inputs))
    summaries = summaries.for_studies(np.asarray(summaries.present.any(axis=1)))
    names, pairs = summaries.studies, pairwise(summaries)
    for name, flag in discord(pairs, names).items() if len(names) > 1 else ():
        found[name].flags.insert(0, flag)
    quality = None
    if len(names) >= FEWEST_STUDIES:
        quality = study_quality(summaries, _gene_sets(task, summaries.genes), task.seed)
    checked = Checked(
        records,
        task.studies,
        [read_arrow(path) for path in inputs.all("arrays")],
        tests | store.read_tests(inputs["validation_tests"]),
        names,
        pairs,
        quality,
        next(map(read_arrow, inputs.all("influence")), None),
    )
    made = chapter(checked)
    made.write(outputs["chapter"])
    write_text(outputs["page"], page(task.title, made))

    flags = [(r.name, flag.sample, flag.check, flag.text) for r in records for flag in r.flags]
    columns = ("study", "sample", "check", "evidence")
    write_tsv(
        pl.DataFrame(flags, dict.fromkeys(columns, pl.String), orient="row"), outputs["labels"]
    )
    repeats = [vars(repeat) for record in records for repeat in record.repeats]
    write_tsv(
        pl.DataFrame(repeats, [f.name for f in fields(Repeat)], infer_schema_length=None),
        outputs["duplicates"],
    )
    matrix = pl.DataFrame(pairs, [f"r_{name}" for name in names], orient="row").fill_nan(None)
    write_tsv(pl.DataFrame({"study": names}).hstack(matrix), outputs["correlations"], decimals=6)
    nothing = pl.DataFrame(schema=["study", *MEASURES, "mean_rank", "weak", "pc1", "pc2"])
    write_tsv(quality.table if quality else nothing, outputs["studies"], decimals=4)


def _gene_sets(task: QualityTask, genes: pl.DataFrame) -> list[list[str]]:
    if not task.gene_sets:
        return []
    index = gene_index(task.naming)
    sets = read_gene_sets(Path(task.gene_sets))
    names = pl.Series(sorted(set().union(*sets.values())))
    known = dict(
        zip(
            names, resolve(names, own_index(genes) if index is None else index)["gene"], strict=True
        )
    )
    return [list({known[name] for name in each} - {None}) for each in sets.values()]
