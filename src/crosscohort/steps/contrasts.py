"""Set the contrasts' findings side by side."""

from crosscohort.appraise.findings import membership
from crosscohort.files import write_text
from crosscohort.report.page import render_contrasts
from crosscohort.steps.job import Files
from crosscohort.steps.tables import read_arrow, write_tsv
from crosscohort.steps.tasks import ContrastsTask


def run(task: ContrastsTask, inputs: Files, outputs: Files) -> None:
    found = dict(zip(task.studies, map(read_arrow, inputs.all("findings")), strict=True))
    table = membership(found)
    write_tsv(table, outputs["table"])
    write_text(outputs["page"], render_contrasts(task.title, task.studies, table))
    shared = table.drop_nulls(list(found)).height
    each = "".join(path.read_text(encoding="utf-8") for path in inputs.all("summaries"))
    last = (
        f"\nFound in every contrast: {shared:,} of {table.height:,}.\nReport: {outputs['page']}\n"
    )
    write_text(outputs["summary"], each + last)
