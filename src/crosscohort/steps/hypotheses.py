"""Test the genes, signatures and interactions that the config names."""

from pathlib import Path

from crosscohort.config.interpretation import Names, words
from crosscohort.errors import InputError, concerning, listing
from crosscohort.interpret.hypotheses import check_hypotheses
from crosscohort.report.hypotheses import chapter
from crosscohort.sources.gene_sets import read_signature
from crosscohort.steps.annotation import gene_index
from crosscohort.steps.interpretation_tasks import HypothesesTask
from crosscohort.steps.interpreting import with_validation
from crosscohort.steps.job import Files
from crosscohort.steps.tables import write_tsv


def run(task: HypothesesTask, inputs: Files, outputs: Files) -> None:
    settings, outcome, pooling = task.settings, task.methods.outcome, task.settings.pooling.lower()
    summaries, validation = with_validation(inputs, outcome)
    with concerning("hypotheses"):
        signatures = {
            name: _weights(name, given)
            if isinstance(given, dict)
            else read_signature(Path(settings.tables[name]))
            for name, given in settings.signatures.items()
        }
        evidence = check_hypotheses(
            summaries,
            words(settings.genes),
            signatures,
            settings.pairs,
            index=gene_index(task.naming),
            validation=validation,
            pooling=pooling,
            adjust=task.methods.adjust,
            seed=task.seed,
        )
    write_tsv(evidence.pooled, outputs["pooled"])
    write_tsv(evidence.studies, outputs["studies"])
    for path in outputs.all("curves"):
        write_tsv(evidence.curves, path)
    chapter(evidence, outcome, pooling, task.fdr, outputs["chapter"]).write(outputs["chapter"])


def _weights(name: str, sides: dict[str, Names]) -> dict[str, float]:
    given = {side.lower(): [gene.upper() for gene in words(genes)] for side, genes in sides.items()}
    up, down = given.get("up", []), given.get("down", [])
    if both := [gene for gene in up if gene in down]:
        raise InputError(f"{name} has {listing(both)} both up and down. Keep one.")
    return dict.fromkeys(up, 1.0) | dict.fromkeys(down, -1.0)
