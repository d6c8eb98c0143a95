"""Gather every result into the page and the terminal summary."""

from crosscohort.files import write_text
from crosscohort.meta.summaries import Summaries
from crosscohort.record import MergeRecord, StudyRecord
from crosscohort.report.content import Results
from crosscohort.report.page import render
from crosscohort.report.summary import summarise
from crosscohort.steps.job import Files
from crosscohort.steps.store import read_records, read_tests
from crosscohort.steps.tables import read_arrow
from crosscohort.steps.tasks import ReportTask


def run(task: ReportTask, inputs: Files, outputs: Files) -> None:
    tests = read_tests(inputs["tests"])
    results = Results(
        config=task.config,
        records=read_records(inputs["records"], StudyRecord),
        tests=tests,
        summaries=Summaries.of(tests),
        arrays=[read_arrow(path) for path in inputs.all("arrays")],
        meta=[read_arrow(path) for path in inputs.all("meta")],
        merged=[read_arrow(path) for path in inputs.all("merged")],
        merges=[read_records(path, MergeRecord)[0] for path in inputs.all("merges")],
        influence=next(map(read_arrow, inputs.all("influence")), None),
    )
    write_text(outputs["page"], render(results))
    write_text(outputs["summary"], summarise(results, outputs["page"]))
