"""Merge the studies' samples by one method, test the result, and gather the evidence on it."""

import numpy as np
import polars as pl

from crosscohort.appraise import merging
from crosscohort.de.table import published
from crosscohort.merge import transform_file
from crosscohort.merge.impute import impute
from crosscohort.merge.merged import Merged, merge
from crosscohort.merge.stack import batches_of
from crosscohort.record import MergeRecord, StudyRecord
from crosscohort.results import ranked
from crosscohort.stats.arrays import spaced_rows
from crosscohort.stats.pca import first_two
from crosscohort.steps import store
from crosscohort.steps.h5ad import write_h5ad
from crosscohort.steps.job import Files
from crosscohort.steps.study import read_matched
from crosscohort.steps.tables import read_arrow, write_arrow, write_tsv
from crosscohort.steps.tasks import MergeTask

_GENES_FOR_PCA = 5000


def run(task: MergeTask, inputs: Files, outputs: Files) -> None:
    records = {record.name: record for record in store.read_records(inputs["records"], StudyRecord)}
    studies = store.named_platforms(
        [load() for load in store.study_loaders(inputs).values()], task.platforms
    )
    transform = next(map(transform_file.load, inputs.all("transform")), None)
    merged = merge(studies, task.methods.merge[0], task.test, task.methods.adjust, transform)
    after, names = merged.after, [study.name for study in merged.studies]

    # Genes that a study's filters dropped go only now, once the variance prior has seen them.
    tests = read_arrow(inputs["tests"]).filter(pl.col("study").is_in(names))
    passes = pl.col("gene").is_in(
        tests["gene"].value_counts().filter(count=len(names))["gene"].implode()
    )
    table = published(ranked(merged.table.filter(passes), task.methods.adjust))
    table = merging.marked(table, merged)
    each = (
        records[name].sample_table().filter("included").with_columns(study=pl.lit(name))
        for name in names
    )
    first = ["sample", "study", "group"]
    samples = pl.concat(each, how="diagonal").with_columns(sample=pl.Series(after.samples))
    samples = samples.select(*first, pl.exclude(*first, "included", "reason"))
    kept = after.genes.select(passes).to_series()
    genes, values = after.genes.filter(kept), after.values[kept]

    matrix = pl.DataFrame(values, schema=after.samples, orient="row").fill_nan(None)
    write_tsv(genes.select("gene").hstack(matrix), outputs["expression"], decimals=6)
    write_tsv(samples, outputs["samples"])
    write_tsv(table, outputs["de"])
    write_arrow(table, outputs["arrow"])
    imputed = None
    if task.impute:
        more, guessed, marks = impute(merged.studies, after.genes)
        wanted = more["gene"].is_in(tests["gene"].implode())
        imputed = np.vstack([np.zeros(values.shape, bool), marks[wanted]])
        genes, values = genes.vstack(more.filter(wanted)), np.vstack([values, guessed[wanted]])
    write_h5ad(values, genes, samples, imputed, outputs["h5ad"])
    record = _record(task, merged, samples, int(table["simpson"].sum()))
    write_tsv(pl.DataFrame([record.evidence]).fill_nan(None), outputs["evidence"])
    store.write_records([record], outputs["record"])


def _record(task: MergeTask, merged: Merged, samples: pl.DataFrame, simpson: int) -> MergeRecord:
    evidence = {f"{key}_before": value for key, value in merging.variances(merged.before).items()}
    evidence |= merging.variances(merged.after) | {"simpson_genes": simpson}
    if task.matched:
        *others, target = map(read_matched, task.matched)
        each = [merging.concordance(source, target, task.methods.merge[0]) for source in others]
        evidence |= {f"matched_{key}": float(np.mean([e[key] for e in each])) for key in each[0]}
    before, after = (
        first_two(spaced_rows(s.values, _GENES_FOR_PCA)) for s in (merged.before, merged.after)
    )
    sources = samples["study"].to_list()
    if len(merged.studies) == 1:  # then its batches are what was merged
        batch = batches_of(merged.studies, merged.after)
        sources = [
            f"batch of {merged.after.samples[batch.members[code][0]]}" for code in batch.codes
        ]
    return MergeRecord(
        sources,
        samples["group"].to_list(),
        before.scores.tolist(),
        before.explained,
        after.scores.tolist(),
        after.explained,
        merged.after.notes,
        evidence,
        {
            s.name: [
                s.genes.height - merged.after.genes.height,
                merging.co_inertia(s, merged.after.genes),
            ]
            for s in merged.studies
        },
    )
