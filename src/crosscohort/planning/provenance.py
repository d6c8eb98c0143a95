"""What the lock records and the bundle holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crosscohort.planning.wiring import Wiring
from crosscohort.steps.provenance import BundleTask, HashInputsTask, LockTask

_TABLES = (".tsv", ".tsv.gz", ".json")


@dataclass(frozen=True)
class Provenance:
    wiring: Wiring
    outputs: Iterable[object]  # of a whole run
    with_inputs: bool

    @cached_property
    def results(self) -> list[str]:
        """The outputs that are for users, and not for the next job."""
        plan = self.wiring.plan
        work = [Path(each.config.output, "work") for each in (plan, *plan.parts.values())]
        caches = tuple(f"{folder}/" for folder in work)
        names = dict.fromkeys(map(str, self.outputs))
        return [name for name in names if not name.removeprefix("./").startswith(caches)]

    @cached_property
    def tables(self) -> list[str]:
        return [name for name in self.results if name.endswith(_TABLES)]

    def hash_inputs(self) -> HashInputsTask:
        return HashInputsTask(self.wiring.plan.methods(), self.wiring.plan.config)

    def lock(self) -> LockTask:
        plan = self.wiring.plan
        return LockTask(plan.methods(), plan.config, self._other_files(), self.tables)

    def bundle(self) -> BundleTask:
        plan, files = self.wiring.plan, self._other_files()
        return BundleTask(plan.methods(), plan.config, files, self.results, self.with_inputs)

    def _other_files(self) -> list[str]:
        """Not kept, since downloads arrive during a run. A section that is off may name no file."""
        names = {name for task in self.wiring.tasks() for name in task.files()}
        return sorted(name for name in names if Path(name).is_file())
