"""Run a simulated analysis, and set what each kind of job used beside what it asked for.

uv run python -m benchmarks.resources FOLDER [--studies 2] [--samples 500]
"""

import argparse
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.workload import make_mirror
from crosscohort.cli.workflow import command_for


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--studies", type=int, default=2)
    parser.add_argument("--samples", type=int, default=500)
    arguments = parser.parse_args()
    mirror = make_mirror(arguments.folder, arguments.studies, arguments.samples)
    labels = {"column": "disease state", "case": "case", "control": "control"}
    studies = dict.fromkeys((mirror / "studies.txt").read_text().split(), labels)
    config = {"mirror": str(mirror), "studies": studies, "merge": {"methods": ["combat"]}}
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "my.yaml")
        path.write_text(yaml.safe_dump(config))
        subprocess.run(command_for(path, ["bundle"]), cwd=scratch, check=True, capture_output=True)
        logs = Path(scratch, "results", "my", "logs")
        jobs = [
            (log.relative_to(logs).parts[0].removesuffix(".log"), *map(_numbers, lines))
            for log in logs.rglob("*.log")
            if (lines := log.read_text().splitlines())
        ]
    jobs.sort(key=lambda job: job[1]["mem_mb"])
    print("| Job | MB used | MB asked | CPU s | Minutes asked |\n|---|---|---|---|---|")
    for name, (used, asked) in sorted({name: rest for name, *rest in jobs}.items()):
        cells = (used["mem_mb"], asked["mem_mb"], used["cpu_seconds"], asked["runtime"])
        print(f"| {name} | {' | '.join(f'{cell:,g}' for cell in cells)} |")


def _numbers(line):
    return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", line)}


if __name__ == "__main__":
    main()
