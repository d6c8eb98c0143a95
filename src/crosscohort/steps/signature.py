"""Find the signature, validate it, and save it."""

from dataclasses import replace

import polars as pl

from crosscohort.errors import concerning
from crosscohort.interpret.prediction.discovery import discover
from crosscohort.interpret.prediction.signature import Signature
from crosscohort.report.signature import signature_chapter
from crosscohort.steps.annotation import gene_index
from crosscohort.steps.evidence import read_evidence
from crosscohort.steps.job import Files
from crosscohort.steps.prediction_tasks import SignatureTask
from crosscohort.steps.tables import write_tsv


def run(task: SignatureTask, inputs: Files, outputs: Files) -> None:
    evidence, validation = read_evidence(task, inputs)
    with concerning("signature"):
        found = discover(evidence, validation, task.settings, task.significance, task.test.seed)
    _with_aliases(found.signature, task).save(outputs["signature"])
    for name, table in vars(found).items():
        if isinstance(table, pl.DataFrame):
            write_tsv(table, outputs[name])
    fdr = task.settings.fdr or task.significance.fdr
    path = outputs["chapter"]
    signature_chapter(found, task.settings, fdr, evidence.ranked_by, path).write(path)


def _with_aliases(signature: Signature, task: SignatureTask) -> Signature:
    index = gene_index(task.naming)
    if index is None:
        return signature
    own = index.join(signature.genes, "gene", "semi").filter(
        pl.col("name") != pl.col("gene"), pl.col("name") != pl.col("symbol").str.to_uppercase()
    )
    aliases = dict(own.group_by("gene").agg(pl.col("name").sort()).rows())
    genes = task.naming.genes
    organism = genes.organism if genes.reference == "ncbi" else None
    return replace(signature, aliases=aliases, organism=organism)
