"""The one wrapper that runs every step, and the only code that sees Snakemake's job object."""

import os
import sys
import time
import traceback
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from types import ModuleType
from typing import Any, NoReturn

from crosscohort.errors import InputError, error_lines, printable
from crosscohort.files import NO_ROOM
from crosscohort.occupancy import announce_job
from crosscohort.starting import lasting_objects, load_when_used

# Set by a run that ends by showing the logs' errors, which Snakemake's `module` cannot do.
REPORTS_ERRORS = "CROSSCOHORT_REPORTS_ERRORS"


@dataclass(frozen=True)
class Files:
    """A rule's named inputs or outputs."""

    named: dict[str, list[Path]]

    def __getitem__(self, name: str) -> Path:
        (path,) = self.named[name]
        return path

    def all(self, name: str) -> list[Path]:
        return self.named.get(name, [])


def run(job: Any) -> NoReturn:
    """Run the task's step. A failure leaves ERROR lines in the log, for the end of the run."""
    _limit_threads(job.threads)
    task, log = job.params.task, Path(job.log[0])
    announce_job(log)
    start = time.monotonic(), time.process_time()
    try:
        log.write_text("")
        _step_of(task).run(task, _files(job.input), _files(job.output))
        log.write_text(_usage(job, *start))
    except InputError as error:
        _fail(log, error_lines(error))
    except Exception as error:
        subject = getattr(task, "name", task.step)
        # Polars and HDF5 keep the system's words, but not its error number.
        if full := [words for words in map(os.strerror, NO_ROOM) if words in str(error)]:
            _fail(log, f"ERROR {subject}: cannot write ({full[0]}). Make room, and run again.")
        cause = printable(f"{subject}: {type(error).__name__}: {error}")[:300]
        _fail(log, f"ERROR {cause}. Details: {log}", traceback.format_exc())
    # Every file is closed by now, and taking the libraries apart would add a tenth of a second.
    sys.stdout.flush()
    os._exit(0)


def _step_of(task: Any) -> ModuleType:
    with lasting_objects():
        # SciPy loads all of NumPy's submodules, of which these two are slow and never used.
        for name in ("f2py", "testing") if task.computes else ():
            load_when_used("numpy", name)
        return import_module(task.modules()[0])


def _limit_threads(threads: int) -> None:
    """It must happen before the libraries are imported."""
    for name in ("POLARS_MAX_THREADS", "LOKY_MAX_CPU_COUNT"):
        os.environ[name] = str(threads)
    # A product that is split between threads rounds differently, so it would depend on --cores.
    for name in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ[f"{name}_THREADS"] = "1"


def _usage(job: Any, wall: float, cpu: float) -> str:
    peak = getrusage(RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    asked = "".join(f" {key}={job.resources.get(key)}" for key in ("mem_mb", "runtime"))
    return (
        f"Used seconds={time.monotonic() - wall:.1f} cpu_seconds={time.process_time() - cpu:.1f} "
        f"mem_mb={peak:.0f}\nAsked for threads={job.threads}{asked}\n"
    )


def _fail(log: Path, message: str, details: str = "") -> NoReturn:
    try:
        log.write_text(f"{details}{message}\n", encoding="utf-8")
    except OSError:
        sys.exit(message)
    sys.exit(1 if REPORTS_ERRORS in os.environ else message)


def _files(named: Any) -> Files:
    return Files(
        {
            name: [Path(each) for each in ([value] if isinstance(value, str) else value)]
            for name, value in named.items()
        }
    )
