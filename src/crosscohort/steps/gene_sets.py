"""Test the gene sets: in each study, pooled, and among the findings."""

from functools import partial

import polars as pl

from crosscohort.errors import concerning
from crosscohort.interpret import gene_sets
from crosscohort.report.gene_sets import SetResults, chapter
from crosscohort.sources.pathways import read_collections
from crosscohort.steps.annotation import gene_index
from crosscohort.steps.interpretation_tasks import GeneSetsTask
from crosscohort.steps.interpreting import candidates, headline
from crosscohort.steps.job import Files
from crosscohort.steps.store import read_summaries, read_tests
from crosscohort.steps.tables import write_tsv


def run(task: GeneSetsTask, inputs: Files, outputs: Files) -> None:
    settings, outcome, adjust = task.settings, task.methods.outcome, task.methods.adjust
    summaries, tests = read_summaries(inputs, outcome), settings.tests_for(outcome)
    with concerning("gene_sets"):
        sets = gene_sets.Sets.of(
            read_collections(task.collections),
            summaries.genes,
            gene_index(task.naming),
            settings.min_size,
            settings.max_size,
        )
    pooled, each = {}, {}
    if on_samples := [test for test in tests if test in gene_sets.TESTS]:
        rows = gene_sets.in_each_study(summaries, sets, on_samples, adjust, task.seed)
        combined = gene_sets.pooled(rows, settings.pooling.lower(), adjust)
        for test in on_samples:
            each[test], pooled[test] = (t.filter(test=test).drop("test") for t in (rows, combined))
    if (test := "over-representation") in tests:
        count = partial(gene_sets.over_representation, sets=sets, adjust=adjust)
        pooled[test] = count(*headline(inputs, outcome, task.significance))
        each[test] = pl.concat(
            count(*candidates(table, task.significance)).insert_column(
                2, pl.lit(name).alias("study")
            )
            for name, table in read_tests(inputs["tests"]).items()
        )
    for tables, paths in ((pooled, outputs.all("pooled")), (each, outputs.all("studies"))):
        for test, path in zip(tests, paths, strict=True):
            write_tsv(tables[test], path)
    write_tsv(sets.unknown, outputs["unknown"])
    results = SetResults(settings, sets, summaries.studies, pooled, each, task.significance.fdr)
    chapter(results, outputs["chapter"]).write(outputs["chapter"])
