"""Compare each study with the others, and repeat the headline test without it."""

from crosscohort.appraise.influence import influence
from crosscohort.errors import concerning
from crosscohort.steps.job import Files
from crosscohort.steps.store import read_summaries
from crosscohort.steps.tables import write_arrow, write_tsv
from crosscohort.steps.tasks import AppraiseTask


def run(task: AppraiseTask, inputs: Files, outputs: Files) -> None:
    methods, headline = task.methods, next(iter(task.methods.meta), None)
    with concerning(headline and headline.name):
        found = influence(
            read_summaries(inputs, methods.outcome), headline, task.significance, methods.adjust
        )
    for name, table in vars(found).items():
        write_arrow(table, outputs[f"{name}_arrow"])
        write_tsv(table, outputs[name])
