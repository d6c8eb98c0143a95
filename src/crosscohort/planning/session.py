"""The start and the end of a run."""

import logging
import os
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crosscohort.config.load import load
from crosscohort.config.text import as_typed, read_config
from crosscohort.digests import digest_ahead, text_digest
from crosscohort.errors import InputError, error_lines, printable
from crosscohort.files import NO_ROOM, remove_unfinished, write_text
from crosscohort.occupancy import occupy
from crosscohort.planning.plan import Plan
from crosscohort.reproduce.downloads import DOWNLOADS, seal_arrivals, set_aside_damaged
from crosscohort.sources.archive import Archive
from crosscohort.steps.job import REPORTS_ERRORS

BUNDLE_INPUTS = "bundle_inputs"
# A job spends a tenth of its time being given memory in small pages.
_LARGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", "POLARS_THP": "1"}


def plan_for(
    config: Mapping[str, Any], files: Iterable[object], home: object, is_main: bool = True
) -> Plan:
    """The plan of the user's config or, without one, of the example that lies under `home`."""
    paths = [Path(str(file)) for file in files]
    config = {key: value for key, value in config.items() if key != BUNDLE_INPUTS}
    try:
        if paths or "studies" in config:
            plan = Plan(load(as_typed(config, paths), paths[0].stem if paths else "analysis"))
        else:
            example = read_config(Path(str(home), "config", "config.yaml"))
            example["mirror"] = os.path.relpath(Path(str(home), example["mirror"]))
            plan = Plan(load({**example, **config}))
        downloads = is_main and Archive.of(plan.config.mirror).is_cache
        for path in set_aside_damaged(DOWNLOADS) if downloads else []:
            print(f"{path} is damaged, and will be downloaded again.", file=sys.stderr)
        sources = plan.sources()  # which finds missing files now, before any job starts
    except InputError as error:
        sys.exit(error_lines(error))
    if is_main:
        digest_ahead(sources)
    return plan


def bundles_inputs(config: Mapping[str, Any]) -> bool:
    """It is a choice of one command, and no setting of the analysis."""
    given = str(config.get(BUNDLE_INPUTS, True)).lower()
    if given not in ("true", "false"):
        sys.exit(f"ERROR {BUNDLE_INPUTS}: give true or false, not {printable(given)}.")
    return given == "true"


@dataclass
class Session:
    output: Path
    started: float = 0.0
    is_shut_out: bool = False

    @property
    def history(self) -> Path:
        return self.output / "work" / "history"

    def claim(self, is_dry: bool) -> None:
        """Take the output folder for this run, unless a living run has it."""
        try:
            self.is_shut_out = not (is_dry or occupy(self.output.absolute()))
            if self.is_shut_out:
                print(f"Another run is writing to {self.output}.", file=sys.stderr)
            else:
                self._check_history()
        except OSError as error:
            sys.exit(self._cannot_write(error))

    def _check_history(self) -> None:
        """Renew `history` unless Snakemake's records are those of this output folder.

        Snakemake sees a changed setting only by comparing with its records. If they were deleted,
        or another working directory has written here since, every study depends on a newer file.
        """
        ours = Path(".snakemake", "crosscohort", text_digest(str(self.output)))
        is_known = ours.is_file() and self.history.is_file()
        if not is_known or ours.read_text() != self.history.read_text():
            token = os.urandom(8).hex()
            write_text(self.history, token)
            write_text(ours, token)

    def start(self, results: Iterable[str]) -> None:
        """Remove what a killed run left, and the results that the config no longer has."""
        if self.is_shut_out:
            sys.exit("ERROR output: another run has it. Wait for that one, or change `output`.")
        logging.getLogger("snakemake.logging").addFilter(_is_not_a_reported_failure)
        os.environ[REPORTS_ERRORS] = "1"
        for name, value in _LARGE_PAGES.items():
            os.environ.setdefault(name, value)
        manifest = self.output / "work" / "results.txt"
        current = {str(Path(path).relative_to(self.output)) for path in results}
        earlier = manifest.read_text(encoding="utf-8").splitlines() if manifest.is_file() else []
        for name in set(earlier) - current:
            self._remove(name)
        # The output folder could be the working directory, with other runs' downloads in it.
        for folder in {Path(name).parts[0] for name in current} | {"work"}:
            remove_unfinished(self.output / folder)
        remove_unfinished(self.output, deep=False)
        try:
            write_text(manifest, "\n".join(sorted(current)))
        except OSError as error:
            sys.exit(self._cannot_write(error))
        # The file system's clock, which on a cluster may differ from this machine's.
        self.started = manifest.stat().st_mtime

    def end(self) -> None:
        seal_arrivals(DOWNLOADS, self.started)
        # Snakemake's scheduler leaves a timer running, which would hold the exit up for a second.
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()

    def _remove(self, name: str) -> None:
        path = self.output / name
        if path.resolve().is_relative_to(self.output.resolve()) and not path.is_dir():
            path.unlink(missing_ok=True)
            with suppress(OSError):  # a folder that still holds something
                for folder in Path(name).parents[:-1]:
                    (self.output / folder).rmdir()

    def _cannot_write(self, error: OSError) -> str:
        fix = "Make room" if error.errno in NO_ROOM else "Change it"
        return f"ERROR output: cannot write to {self.output} ({error.strerror}). {fix}."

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
