"""The start and the end of a run."""

import logging
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosscohort.config.load import load
from crosscohort.config.text import as_typed, read_config
from crosscohort.digests import text_digest
from crosscohort.errors import InputError, error_lines
from crosscohort.files import write_text
from crosscohort.planning.plan import Plan


def plan_for(config: Mapping[str, Any], files: Iterable[object], home: object) -> Plan:
    """The plan of the user's config or, without one, of the example that lies under `home`."""
    paths = [Path(str(file)) for file in files]
    try:
        if paths or "studies" in config:
            plan = Plan(load(as_typed(config, paths), paths[0].stem if paths else "analysis"))
        else:
            example = read_config(Path(str(home), "config", "config.yaml"))
            example["mirror"] = os.path.relpath(Path(str(home), example["mirror"]))
            plan = Plan(load({**example, **config}))
        plan.pending  # noqa: B018 - finds missing files now, before any job starts
    except InputError as error:
        sys.exit(error_lines(error))
    return plan


@dataclass
class Session:
    output: Path
    started: float = 0.0

    @property
    def history(self) -> Path:
        return self.output / "work" / "history"

    def check_history(self) -> None:
        """Renew `history` unless Snakemake's records are those of this output folder.

        Snakemake sees a changed setting only by comparing with its records. If they were deleted,
        or another working directory has written here since, every study depends on a newer file.
        """
        ours = Path(".snakemake", "crosscohort", text_digest(str(self.output)))
        try:
            if not (ours.is_file() and self.history.is_file()) or (
                ours.read_text() != self.history.read_text()
            ):
                token = os.urandom(8).hex()
                write_text(self.history, token)
                write_text(ours, token)
        except OSError as error:
            sys.exit(f"ERROR output: cannot write to {self.output} ({error.strerror}). Change it.")

    def start(self, results: Iterable[str]) -> None:
        """Remove the results of studies and methods that the config no longer has."""
        logging.getLogger("snakemake.logging").addFilter(_is_not_a_reported_failure)
        manifest = self.output / "work" / "results.txt"
        current = {str(Path(path).relative_to(self.output)) for path in results}
        earlier = manifest.read_text(encoding="utf-8").splitlines() if manifest.is_file() else []
        for name in set(earlier) - current:
            path = self.output / name
            if path.resolve().is_relative_to(self.output.resolve()):
                path.unlink(missing_ok=True)
                with suppress(OSError):  # a folder that still holds something
                    for folder in Path(name).parents[:-1]:
                        (self.output / folder).rmdir()
        write_text(manifest, "\n".join(sorted(current)))
        # The file system's clock, which on a cluster may differ from this machine's.
        self.started = manifest.stat().st_mtime

    def print_summary(self) -> None:
        print("".join(self._written("summary.txt")), end="")

    def print_errors(self) -> None:
        lines = (line for log in self._written("**/logs/**/*.log") for line in log.splitlines())
        errors = dict.fromkeys(line for line in lines if line.startswith("ERROR "))
        print("", *errors, sep="\n", file=sys.stderr)

    def _written(self, pattern: str) -> list[str]:
        paths = sorted(self.output.glob(pattern))
        return [p.read_text(encoding="utf-8") for p in paths if p.stat().st_mtime >= self.started]


def _is_not_a_reported_failure(record: logging.LogRecord) -> bool:
    """A step that exits with 1 has left its own message; Snakemake's would only bury it."""
    return "step.py' returned non-zero exit status 1." not in str(record.msg)
