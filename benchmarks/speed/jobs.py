"""Run one job of the workflow, and read from its log what it used."""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import yaml

from benchmarks.speed.timing import Cost
from crosscohort.raw.cdf import read_cdf

LABELS = {"column": "group", "case": "case", "control": "control"}
OUTCOMES = {
    "two-class": LABELS,
    "continuous": {"column": "days"},
    "multi-class": {"column": "class", "classes": {name: name for name in "abc"}},
    "survival": {"time": "days", "event": "event"},
    "time-course": {"time": "visit"},
}
COMMAND = [Path(sys.executable).with_name("crosscohort"), "run", "my.yaml", "--cores", "2"]


@dataclass(frozen=True)
class Job:
    rule: str
    config: dict | Callable = field(default_factory=dict)
    study: dict = field(default_factory=dict)  # further settings of each study
    file: tuple = ()  # for a reader: the name of its input, and a pattern if that is a folder


def folder_for(folder, size):
    (path := folder / f"jobs-{size}").mkdir(parents=True, exist_ok=True)
    return path


def write_samples(names, case, path):
    rng, place = np.random.default_rng(len(names)), np.arange(len(names))
    columns = {"sample": names, "group": np.where(case, "case", "control"), "visit": place % 5}
    columns |= {"days": rng.exponential(1000, place.size).round() + 1, "event": 1 * (place % 5 < 3)}
    columns |= {"class": np.array([*"abc"])[place % 3], "subject": place // 2}
    pl.DataFrame(columns).write_csv(path, separator="\t")
    return str(path)


def saved(studies, folder):
    """The settings that name each study's files, which are written once."""
    settings = {}
    for index, study in enumerate(studies):
        path = folder / f"{study.name}-{len(study.samples)}.parquet"
        if not path.exists():
            write_samples(study.samples, study.design.case, path.with_suffix(".tsv"))
            table = pl.DataFrame(study.values, study.samples, orient="row")
            table.insert_column(0, study.genes["gene"]).write_parquet(path)
        settings[study.name] = {
            "expression": str(path),
            "samples": str(path.with_suffix(".tsv")),
            "scale": "log2",
            "attributes": {"year": 2000 + index % 7},
        }
    return settings


def reading(job, files, folder):
    """The settings of a study that is one of these files."""
    name, pattern = job.file
    path, names = getattr(files, name), files.frame.columns[1:]
    if pattern or name == "beads":
        names = [f"s{index + 1}" for index in range(files.few)]
    settings = {key: str(path / file) for key, file in job.study.items()}
    if name == "affymetrix":
        probes = read_cdf(path / job.study["cdf"]).names
        pl.DataFrame({"probe": probes, "symbol": "G" + probes}).write_csv(folder / "probes.csv")
        settings["probes"] = str(folder / "probes.csv")
    elif name in ("matrix", "dataset", "table", "zipped", "parquet", "h5ad", "workbook"):
        settings["probes"] = str(files.platform)
    samples = write_samples(names, np.arange(len(names)) % 2, folder / f"{name}.tsv")
    return {name: settings | {"expression": str(path / pattern), "samples": samples}}


def cost(job, studies, folder):
    """Wall seconds from the job's imports to its last file, and the MB of its whole process."""
    labels = OUTCOMES[job.config.get("outcome", "two-class")]
    settings = {name: labels | each | job.study for name, each in studies.items()}
    # With a mirror, even an empty one, nothing is asked of NCBI.
    config = {"mirror": str(folder), "output": "out", "genes": {"reference": "none"}}
    config |= {"studies": settings} | job.config
    return _run(job.rule, yaml.safe_dump(config), folder)


@cache
def _run(rule, config, folder):
    (folder / "my.yaml").write_text(config)
    command = [*COMMAND, "--until", rule, "--forcerun", rule]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-600:])
    log = max(folder.glob("out/logs/**/*.log"), key=lambda path: path.stat().st_mtime)
    used = re.match(r"Used seconds=(\S+) .* mem_mb=(\d+)", log.read_text())
    return Cost(float(used[1]), float(used[2]))
