"""Merge the studies' samples by one method, and test the result."""

import polars as pl

from crosscohort.de.table import differential, published
from crosscohort.merge.merged import adjusted, merged_test, stack
from crosscohort.record import MergeRecord, StudyRecord
from crosscohort.results import ranked
from crosscohort.stats.arrays import spaced_rows
from crosscohort.stats.pca import first_two
from crosscohort.steps import store
from crosscohort.steps.job import Files
from crosscohort.steps.tables import read_arrow, write_arrow, write_tsv
from crosscohort.steps.tasks import MergeTask

_GENES_FOR_PCA = 5000


def run(task: MergeTask, inputs: Files, outputs: Files) -> None:
    records = [each for each in store.read_records(inputs["records"], StudyRecord) if each.samples]
    merged = stack([load() for load in store.study_loaders(inputs).values()], task.test.seed)
    before = first_two(spaced_rows(merged.values, _GENES_FOR_PCA))
    merged = adjusted(merged, task.methods.merge[0])
    after = first_two(spaced_rows(merged.values, _GENES_FOR_PCA))

    # Genes that a study's filters dropped go only now, once the variance prior has seen them.
    names = [record.name for record in records]
    counts = read_arrow(inputs["tests"]).filter(pl.col("study").is_in(names))["gene"].value_counts()
    passes = pl.col("gene").is_in(counts.filter(count=len(records))["gene"].implode())
    table = differential(merged, merged_test(task.test, merged)).filter(passes)
    table = published(ranked(table, task.methods.adjust))
    matrix = pl.DataFrame(merged.values, schema=merged.samples, orient="row").fill_nan(None)
    samples = pl.concat(
        [
            record.sample_table().filter("included").with_columns(study=pl.lit(record.name))
            for record in records
        ],
        how="diagonal",
    ).with_columns(sample=pl.Series(merged.samples))

    first = ["sample", "study", "group"]
    write_tsv(samples.select(*first, pl.exclude(*first, "included", "reason")), outputs["samples"])
    write_tsv(merged.genes.select("gene").hstack(matrix).filter(passes), outputs["expression"], 6)
    write_tsv(table, outputs["de"])
    write_arrow(table, outputs["arrow"])
    record = MergeRecord(
        samples["study"].to_list(),
        samples["group"].to_list(),
        before.scores.tolist(),
        before.explained,
        after.scores.tolist(),
        after.explained,
        merged.notes,
    )
    store.write_records([record], outputs["record"])
