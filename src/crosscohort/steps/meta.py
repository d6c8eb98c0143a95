"""Combine the studies' tests by one method."""

from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import meta_analyse
from crosscohort.steps.job import Files
from crosscohort.steps.store import read_tests
from crosscohort.steps.tables import write_arrow, write_tsv
from crosscohort.steps.tasks import MetaTask


def run(task: MetaTask, inputs: Files, outputs: Files) -> None:
    table = meta_analyse(Summaries.of(read_tests(inputs["tests"])), task.method)
    write_arrow(table, outputs["arrow"])
    write_tsv(table, outputs["table"])
