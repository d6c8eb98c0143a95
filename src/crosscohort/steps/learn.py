"""Learn the transform from matched samples, or take up a saved one."""

from pathlib import Path

from crosscohort.merge import transform_file
from crosscohort.merge.transform import learn
from crosscohort.steps.job import Files
from crosscohort.steps.study import read_matched
from crosscohort.steps.tasks import LearnTask


def run(task: LearnTask, inputs: Files, outputs: Files) -> None:
    if task.saved:
        transform = transform_file.load(Path(task.saved))
    else:
        matched = {study.platform: study for study in map(read_matched, task.matched)}
        transform = learn(matched, list(matched)[-1], task.estimator)
    transform_file.save(transform, outputs["transform"])
