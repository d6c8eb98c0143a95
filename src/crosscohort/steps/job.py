"""The one wrapper that runs every step, and the only code that sees Snakemake's job object."""

import os
import sys
import traceback
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from crosscohort.errors import InputError, error_lines, printable


@dataclass(frozen=True)
class Files:
    """A rule's named inputs or outputs."""

    named: dict[str, list[Path]]

    def __getitem__(self, name: str) -> Path:
        (path,) = self.named[name]
        return path

    def all(self, name: str) -> list[Path]:
        return self.named.get(name, [])


def run(job: Any) -> None:
    """Run the task's step. A failure leaves ERROR lines in the log, for the end of the run."""
    # Snakemake limits the BLAS threads, but not these. It must happen before the import.
    os.environ["POLARS_MAX_THREADS"] = str(job.threads)
    task, log = job.params.task, Path(job.log[0])
    log.write_text("")
    try:
        import_module(task.modules()[0]).run(task, _files(job.input), _files(job.output))
    except InputError as error:
        log.write_text(error_lines(error) + "\n", encoding="utf-8")
        sys.exit(1)
    except Exception as error:
        subject = getattr(task, "name", task.step)
        cause = printable(f"{subject}: {type(error).__name__}: {error}")[:300]
        log.write_text(f"{traceback.format_exc()}ERROR {cause}. Details: {log}\n", encoding="utf-8")
        sys.exit(1)


def _files(named: Any) -> Files:
    return Files(
        {
            name: [Path(each) for each in ([value] if isinstance(value, str) else value)]
            for name, value in named.items()
        }
    )
