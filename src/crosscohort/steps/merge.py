"""Merge the studies' samples by one method, and test the result."""

import polars as pl

from crosscohort.de.table import differential, published
from crosscohort.merge.merged import adjust, stack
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
    records = store.read_records(inputs["records"], StudyRecord)
    files = zip(records, inputs.all("genes"), inputs.all("designs"), strict=True)
    merged = stack([store.read_study(*each) for each in files])
    before = first_two(spaced_rows(merged.values, _GENES_FOR_PCA))
    merged = adjust(merged, task.method)
    after = first_two(spaced_rows(merged.values, _GENES_FOR_PCA))

    # Genes that a study's filters dropped go only now, once the variance prior has seen them.
    counts = read_arrow(inputs["tests"])["gene"].value_counts()
    passes = pl.col("gene").is_in(counts.filter(count=len(records))["gene"].implode())
    table = published(ranked(differential(merged, task.test).filter(passes)))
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
        merged.design.case.tolist(),
        before.scores.tolist(),
        before.explained,
        after.scores.tolist(),
        after.explained,
        merged.notes,
    )
    store.write_records([record], outputs["record"])
