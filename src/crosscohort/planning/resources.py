"""The memory and time that a job asks a cluster for. A local run is not held back by them."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from crosscohort.errors import InputError
from crosscohort.sources.archive import Archive
from crosscohort.sources.locate import locate
from crosscohort.steps.tasks import StudyTask, Task

# The libraries, and the two Snakemake processes that wrap a job on a node.
_LEAST_MB, _LEAST_MINUTES = 1000, 10
_INFLATION = 4  # of compressed tables and arrays
_SAMPLES = ("genes", "validation_genes")


@dataclass(frozen=True)
class _Needs:
    """For each MB that a job reads: the MB that it holds, and the seconds that it takes."""

    memory: float
    seconds: float
    # It holds one study's samples at a time, or none.
    takes_turns: bool = False


_RESAMPLING = _Needs(memory=9, seconds=20)
_NEEDS = {
    "study": _Needs(4, 1),
    "publish": _Needs(6, 1, takes_turns=True),
    "meta": _Needs(9, 5, takes_turns=True),
    "appraise": _Needs(9, 5, takes_turns=True),
    "moderator": _Needs(9, 1, takes_turns=True),
    "quality": _Needs(9, 1, takes_turns=True),
    "merge": _Needs(9, 5),
    "report": _Needs(9, 1, takes_turns=True),
    "paper": _Needs(9, 2, takes_turns=True),
    "hand_out": _Needs(0, 0.5),
    "hash_inputs": _Needs(0, 5),
    "lock": _Needs(0, 0.5),
    "bundle": _Needs(0, 0.5),
}


def demands(task_of: Callable[[Any], Task]) -> dict[str, Callable[..., int]]:
    """A rule's `resources`. Snakemake asks again just before the job, when its inputs exist."""
    located: dict[tuple[str, ...], list[Path]] = {}

    def job(wildcards: Any, inputs: Any) -> _Job:
        task, key = task_of(wildcards), tuple(wildcards)
        located[key] = located.get(key) or _sources(task)
        named = {name: [each] if isinstance(each, str) else each for name, each in inputs.items()}
        samples = [_megabytes([path]) for name in _SAMPLES for path in named.pop(name, [])]
        others = _megabytes(chain(located[key], task.files(), *named.values()))
        return _Job(task, samples, others)

    return {
        "mem_mb": lambda w, input, attempt: job(w, input).memory() * 2 ** (attempt - 1),
        "runtime": lambda w, input, attempt: job(w, input).minutes() * 2 ** (attempt - 1),
    }


@dataclass(frozen=True)
class _Job:
    task: Task
    samples: list[float]  # the MB of each study's
    others: float

    def memory(self) -> int:
        needs = _NEEDS.get(self.task.step, _RESAMPLING)
        held = max(self.samples, default=0) if needs.takes_turns else sum(self.samples)
        return _LEAST_MB + math.ceil(needs.memory * (held + self.others))

    def minutes(self) -> int:
        rounds = max(1, getattr(self.task, "repeats", 0) / 100)
        seconds = _NEEDS.get(self.task.step, _RESAMPLING).seconds * rounds
        return _LEAST_MINUTES + math.ceil(seconds * (sum(self.samples) + self.others) / 60)


def _sources(task: Task) -> list[Path]:
    """The files of the studies that it reads; none while a download is pending."""
    studies = [task] if isinstance(task, StudyTask) else getattr(task, "matched", [])
    try:
        found = [locate(each.settings, each.genes, Archive.of(each.mirror)) for each in studies]
    except InputError:
        return []
    return [path for files in found for path in files.paths()]


def _megabytes(paths: Iterable[str | Path]) -> float:
    total = 0
    for path in map(Path, paths):
        with suppress(OSError):  # not made yet
            total += path.stat().st_size * (_INFLATION if path.suffix in (".gz", ".xlsx") else 1)
    return total / 1e6
