"""Time the whole workflow from cold: beside R, from small to large, and with nothing to do."""

import os
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import psutil
import yaml

from benchmarks.speed.jobs import COMMAND
from benchmarks.workload import config_of, make_mirror
from tests.helpers import EXAMPLE, REAL, ROOT

_COMBAT = {"merge": {"methods": ["combat"]}}


def markdown(head, rows):
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _measure(command, folder):
    """Wall and CPU seconds, and the peak resident MB of all its processes together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    with ThreadPoolExecutor(1) as pool:
        ended = pool.submit(lambda: (os.wait4(process.pid, 0), time.perf_counter() - start))
        # Looking more often would take a tenth of a core from a route that uses both.
        while not wait([ended], timeout=0.3).done:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
    (_, status, usage), wall = ended.result()
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return wall, usage.ru_utime + usage.ru_stime, peak / 1e6


@contextmanager
def _cold(config, folder):
    with TemporaryDirectory(dir=folder) as scratch:
        Path(scratch, "my.yaml").write_text(yaml.safe_dump(config))
        yield Path(scratch)


def _medians(runs):
    return map(statistics.median, zip(*runs, strict=True))


def beside_r(folder):
    rows = []
    for studies, samples in ((4, 20), (10, 100)):
        mirror = make_mirror(folder, studies, samples)
        in_r = ["Rscript", ROOT / "benchmarks" / "pipeline.R", mirror, "r.tsv"]
        pooled = "out/meta/random-effects.tsv"
        routes = {
            "R with GEOquery (the usual route)": (in_r, "r.tsv"),
            "R with `fread` (tuned)": ([*in_r, "--fread"], "r.tsv"),
            "crosscohort, `meta` target": ([*COMMAND, "meta"], pooled),
        }
        runs, found = {name: [] for name in routes}, {}
        for name, (command, table) in 3 * list(routes.items()):
            with _cold(config_of(mirror), folder) as scratch:
                runs[name].append(_measure(command, scratch))
                found[name] = _findings(scratch / table, mirror)
        *_, ours = (medians := {name: [*_medians(each)] for name, each in runs.items()}).values()
        for name, (wall, cpu, memory) in medians.items():
            used = f"{wall:.1f}", f"{cpu:.1f}", f"{memory:.0f}", f"{wall / ours[0]:.2f}"
            rows.append([f"{studies} x {samples}", name, *used, found[name]])
    head = ["Size", "Route", "Wall s", "CPU s", "Peak MB", "Times ours", "Findings (false)"]
    return markdown(head, rows)


def _findings(table, mirror):
    truth = pl.read_csv(mirror / "truth.tsv", separator="\t").filter(pl.col("effect") != 0)
    found = pl.read_csv(table, separator="\t", null_values="NA").filter(pl.col("fdr") <= 0.05)
    genes = set(found["symbol" if "symbol" in found else "gene"])
    return f"{len(genes):,} ({len(genes - set(truth['symbol']))})"


def scale(folder):
    rows = []
    for studies, samples in ((4, 20), (10, 100), (200, 100), (1, 2000)):
        config = config_of(make_mirror(folder, studies, samples, is_uneven=True)) | _COMBAT
        with _cold(config, folder) as scratch:
            wall, cpu, _ = _measure(COMMAND, scratch)
            peak, job = max(
                (int(re.search(r"mem_mb=(\d+)", log.read_text())[1]), log.parts)
                for log in scratch.glob("out/logs/**/*.log")
            )
        name, total = job[job.index("logs") + 1].removesuffix(".log"), studies * samples
        times = f"{wall:.1f}", f"{cpu:.1f}", f"{1000 * wall / total:.0f}"
        rows.append([studies, f"{total:,}", *times, f"{name}, {peak:,}"])
    head = ["Series", "Samples", "Wall s", "CPU s", "Wall ms a sample", "Largest job, MB"]
    return markdown(head, rows)


def small_work(folder):
    if not REAL.is_dir():
        return None
    config = yaml.safe_load((ROOT / "config/examples/rheumatoid-arthritis.yaml").read_text())
    snakemake = [COMMAND[0].with_name("snakemake"), "--cores", "2", "--snakefile"]
    plain, runs = [*snakemake, ROOT / "Snakefile", "--configfile", "my.yaml"], []
    for _ in range(5):
        with _cold(config | {"mirror": str(REAL)}, folder) as scratch:
            (scratch / "empty.smk").write_text("rule nothing:\n    input: 'empty.smk'\n")
            commands = [*snakemake, "empty.smk"], COMMAND, COMMAND, plain
            runs.append([_measure(command, scratch)[0] for command in commands])
    names = ["an empty workflow", "from cold to the report", "a rerun with nothing to do"]
    times = dict(zip([*names, "the same under `snakemake`"], _medians(runs), strict=True))
    study = {"series": "GSE900004", "column": "status", "case": "case", "control": "control"}
    for count in (10, 100, 1000):
        studies = {f"s{number}": dict(study) for number in range(count)}
        with _cold({"mirror": str(EXAMPLE), "studies": studies}, folder) as scratch:
            times[f"a dry run of {count:,} studies"] = _measure([*COMMAND, "-n"], scratch)[0]
    rows = [[name, f"{wall:.2f}", f"{wall / times[names[0]]:.2f}"] for name, wall in times.items()]
    return markdown(["What", "Wall s", "Times the empty workflow"], rows)


TABLES = {"beside R": beside_r, "scale": scale, "small work": small_work}
