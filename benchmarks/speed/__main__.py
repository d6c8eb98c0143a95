"""Time every operation beside its fastest peer, then the whole workflow, and renew docs/speed.md.

    uv run --with pylimma,pymare,combaters,dwd,cvxpy,pyarrow python -m benchmarks.speed FOLDER

It needs Linux, 16 GB of memory, and the R packages that docs/speed.md names. FOLDER keeps the
inputs and the results, so that a run with --only, --sizes or --parts renews just those figures.
"""

import os

# Before the libraries are imported. The workflow's jobs set their own.
for _library in ("OPENBLAS_NUM", "OMP_NUM", "POLARS_MAX", "RAYON_NUM"):
    os.environ[f"{_library}_THREADS"] = "1"

import argparse
import compileall
import re
import sys
import traceback
from pathlib import Path

import pyarrow

from benchmarks.speed import jobs, operations, results, routes
from benchmarks.speed.inputs import SIZES
from tests.helpers import REAL, ROOT

_INTERFACES = {"python": operations.in_python, "jobs": operations.as_job}


def _time_operations(folder, size, part, only):
    """Yields the name of each that fails."""
    for family, (every, make) in operations.FAMILIES.items():
        chosen = [each for each in every if re.search(only, f"{family}: {each.name}")]
        pieces = make(folder, size) if chosen else None
        for operation in chosen:
            name = f"{family}: {operation.name}"
            try:
                found = _INTERFACES[part](operation, pieces, jobs.folder_for(folder, size))
            except Exception:
                traceback.print_exc(limit=-2)
                yield f"{name} ({size}, {part})"
                continue
            results.save(folder, (part, size, name), found)
            print(f"{size}, {name}: {results.described(found)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("--only", default="", help="a pattern for `Family: operation`, or a route")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parts = [*_INTERFACES, "routes"]
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts)
    asked = parser.parse_args()
    pyarrow.set_cpu_count(1)
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an installed package is
    failed = []
    for size in (size for size in asked.sizes if size != "real" or REAL.is_dir()):
        for part in (part for part in asked.parts if part in _INTERFACES):
            failed += _time_operations(asked.folder, size, part, asked.only)
    for name, route in routes.TABLES.items() if "routes" in asked.parts else ():
        if re.search(asked.only, name):
            results.save(asked.folder, ("routes", name), table := route(asked.folder))
            print(table, flush=True)
    results.renew(asked.folder, ROOT / "docs" / "speed.md")
    if failed:
        sys.exit("Failed:\n" + "\n".join(failed))


main()
