"""The tasks of the lock and the bundle."""

from dataclasses import dataclass

from crosscohort.config.model import Config
from crosscohort.steps.tasks import Task


@dataclass(frozen=True)
class HashInputsTask(Task):
    step = "hash_inputs"
    computes = False
    config: Config


@dataclass(frozen=True)
class LockTask(Task):
    step = "lock"
    computes = False
    config: Config
    other_files: list[str]  # what jobs read besides the studies' files
    results: list[str]  # a file that leaves the list must leave the lock too

    def files(self) -> list[str]:
        return self.other_files


@dataclass(frozen=True)
class BundleTask(LockTask):
    step = "bundle"
    with_inputs: bool
