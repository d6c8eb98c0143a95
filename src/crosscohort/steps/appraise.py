"""Compare each study with the others, and repeat the headline test without it."""

from crosscohort.appraise.influence import influence
from crosscohort.meta.summaries import Summaries
from crosscohort.steps.job import Files
from crosscohort.steps.store import read_tests
from crosscohort.steps.tables import write_arrow, write_tsv
from crosscohort.steps.tasks import AppraiseTask


def run(task: AppraiseTask, inputs: Files, outputs: Files) -> None:
    table = influence(Summaries.of(read_tests(inputs["tests"])), task.method, task.significance)
    write_arrow(table, outputs["arrow"])
    write_tsv(table, outputs["table"])
