"""Test whether the effects depend on one attribute of the studies."""

from crosscohort.errors import concerning
from crosscohort.meta.regression import moderate
from crosscohort.record import StudyRecord
from crosscohort.steps.job import Files
from crosscohort.steps.store import read_records, read_summaries
from crosscohort.steps.tables import write_arrow, write_tsv
from crosscohort.steps.tasks import ModeratorTask


def run(task: ModeratorTask, inputs: Files, outputs: Files) -> None:
    records = read_records(inputs["records"], StudyRecord) if task.name == "platform" else []
    values = {record.name: record.platform for record in records if record.platform} | task.values
    with concerning(f"meta.moderators: {task.name}"):
        table = moderate(read_summaries(inputs, task.methods.outcome), values, task.methods.adjust)
    write_arrow(table, outputs["arrow"])
    write_tsv(table, outputs["table"])
