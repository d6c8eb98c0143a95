"""Merge the studies' samples by one method, test the result, and gather the evidence on it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl

from crosscohort.appraise import merging
from crosscohort.de.table import published
from crosscohort.merge import transform_file
from crosscohort.merge.impute import impute
from crosscohort.merge.merged import Merged, merge
from crosscohort.merge.simpson import marked
from crosscohort.merge.stack import batches_of
from crosscohort.record import MergeRecord, StudyRecord
from crosscohort.results import ranked
from crosscohort.stats.arrays import spaced_rows
from crosscohort.stats.pca import Components, first_two
from crosscohort.steps import store
from crosscohort.steps.job import Files
from crosscohort.steps.matrices import Imputed, write_h5ad, write_matrix
from crosscohort.steps.study import read_matched
from crosscohort.steps.tables import read_arrow, write_arrow, write_tsv
from crosscohort.steps.tasks import MergeTask
from crosscohort.study import InTurn, Study

_GENES_FOR_PCA, _CELLS_FOR_PCA = 5000, 20_000_000
_Layout = tuple[dict[str, float], Components]


def run(task: MergeTask, inputs: Files, outputs: Files) -> None:
    records = {record.name: record for record in store.read_records(inputs["records"], StudyRecord)}
    loaders = store.study_loaders(inputs, is_mapped=True)
    studies = InTurn([partial(_placed, load, task.platforms) for load in loaders.values()])
    transform = next(map(transform_file.load, inputs.all("transform")), None)
    layouts: list[_Layout] = []
    method, adjust = task.methods.merge[0], task.methods.adjust
    merged = merge(
        studies, method, task.test, adjust, transform, lambda s: layouts.append(_layout(s))
    )
    after, names = merged.after, sorted(loaders)

    # Genes that a study's filters dropped go only now, once the variance prior has seen them.
    tests = read_arrow(inputs["tests"], ["study", "gene"]).filter(pl.col("study").is_in(names))
    passes = pl.col("gene").is_in(
        tests["gene"].value_counts().filter(count=len(names))["gene"].implode()
    )
    table = published(ranked(merged.table.filter(passes), task.methods.adjust))
    each = (
        records[name].sample_table().filter("included").with_columns(study=pl.lit(name))
        for name in names
    )
    first = ["sample", "study", "group"]
    samples = pl.concat(each, how="diagonal").with_columns(sample=pl.Series(after.samples))
    samples = samples.select(*first, pl.exclude(*first, "included", "reason"))
    rows = after.genes.select(passes).to_series().arg_true().to_numpy()
    # Printing the numbers is half the work, and needs little of the interpreter.
    with ThreadPoolExecutor(1) as pool:
        printed = _beside(pool, partial(write_matrix, after, rows, outputs["expression"]))
        table = marked(table, merged)
        write_tsv(samples, outputs["samples"])
        write_tsv(table, outputs["de"])
        write_arrow(table, outputs["arrow"])
        imputed = None
        if task.impute:
            more, guessed, marks = impute(list(merged.studies), after.genes)
            wanted = more["gene"].is_in(tests["gene"].implode())
            imputed = Imputed(more.filter(wanted), guessed[wanted], marks[wanted])
        write_h5ad(after, rows, samples, imputed, outputs["h5ad"])
        record = _record(task, merged, layouts[0], samples, int(table["simpson"].sum()))
        printed()
    write_tsv(pl.DataFrame([record.evidence]).fill_nan(None), outputs["evidence"])
    store.write_records([record], outputs["record"])


def _beside(pool: ThreadPoolExecutor, work: Callable[[], None]) -> Callable[[], None]:
    """With a second thread the work starts now; else it waits to be called."""
    return pool.submit(work).result if pl.thread_pool_size() > 1 else work


def _placed(load: Callable[[], Study], platforms: dict[str, str]) -> Study:
    return store.on_platform(load(), platforms)


def _layout(joined: Study) -> _Layout:
    most = min(_GENES_FOR_PCA, max(_CELLS_FOR_PCA // len(joined.samples), 500))
    return merging.variances(joined), first_two(spaced_rows(joined.values, most))


def _record(
    task: MergeTask, merged: Merged, unmerged: _Layout, samples: pl.DataFrame, simpson: int
) -> MergeRecord:
    (earlier, before), (variances, after) = unmerged, _layout(merged.after)
    evidence = {f"{key}_before": value for key, value in earlier.items()}
    evidence |= variances | {"simpson_genes": simpson}
    if task.matched:
        *others, target = map(read_matched, task.matched)
        each = [merging.concordance(source, target, task.methods.merge[0]) for source in others]
        evidence |= {f"matched_{key}": float(np.mean([e[key] for e in each])) for key in each[0]}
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
