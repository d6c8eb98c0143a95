"""Hash the studies' files while a core is free, so that the lock finds the hashes remembered."""

from crosscohort.reproduce.content import content
from crosscohort.reproduce.layout import study_files
from crosscohort.steps.job import Files
from crosscohort.steps.provenance import HashInputsTask


def run(task: HashInputsTask, inputs: Files, outputs: Files) -> None:
    for path in dict.fromkeys(path for _, paths in study_files(task.config) for path in paths):
        content(path)
    outputs["done"].touch()
