"""Combine the studies' tests by one method."""

from crosscohort.errors import concerning
from crosscohort.meta.table import meta_analyse
from crosscohort.steps.job import Files
from crosscohort.steps.store import read_summaries
from crosscohort.steps.tables import write_arrow, write_tsv
from crosscohort.steps.tasks import MetaTask


def run(task: MetaTask, inputs: Files, outputs: Files) -> None:
    (method,), summaries = task.methods.meta, read_summaries(inputs, task.methods.outcome)
    with concerning(method.name):
        table = meta_analyse(summaries, method, task.methods.adjust)
    write_arrow(table, outputs["arrow"])
    write_tsv(table, outputs["table"])
