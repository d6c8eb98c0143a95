"""Run the packaged workflow from any folder."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

from crosscohort.config.text import read_config
from crosscohort.de import methods as de
from crosscohort.errors import InputError, error_lines
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta

_PASSED_ON = (
    "A target (qc, meta or merge) and any other flags, such as --cores 2 or --dry-run, are passed "
    "on to Snakemake. Without --cores, all cores are used."
)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="crosscohort", description="Find the genes that differ across expression studies."
    )
    parser.add_argument("--version", action="version", version=version("crosscohort"))
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run an analysis", epilog=_PASSED_ON)
    run.add_argument("config", type=Path, help="its YAML file")
    run.add_argument("rest", nargs=argparse.REMAINDER, metavar="...")
    commands.add_parser("example", help="run the simulated example", epilog=_PASSED_ON)
    commands.add_parser("methods", help="list the methods, and what each tests")
    apply = commands.add_parser("apply", help="take new samples through a saved transform")
    apply.add_argument("transform", type=Path, help="a transform.json")
    apply.add_argument("platform", help="the platform of the samples")
    apply.add_argument("table", type=Path, help="their log2 values: genes, then a column a sample")
    apply.add_argument("output", type=Path, help="the table to write")
    arguments, others = parser.parse_known_args()

    try:
        if arguments.command == "methods":
            _list_methods()
        elif arguments.command == "apply":
            # Imported here, so that the other commands start without numpy.
            from crosscohort.cli.apply import apply as transformed

            print(
                transformed(
                    arguments.transform, arguments.platform, arguments.table, arguments.output
                )
            )
        elif arguments.command == "example":
            _snakemake(others)
        else:
            read_config(arguments.config)  # Snakemake would report a syntax error without its line
            _snakemake([*arguments.rest, *others, "--configfile", str(arguments.config.absolute())])
    except InputError as error:
        sys.exit(error_lines(error))


def _list_methods() -> None:
    for key, stage in (("de.method", de), ("meta.methods", meta), ("merge.methods", merge)):
        print(key)
        for name, method in stage.METHODS.items():
            finds = f"; in {method.finds} of the studies" if method.finds else ""
            print(f"  {name} ({', '.join(method.outcomes)}{finds})\n      {method.claim}")


def _snakemake(arguments: list[str]) -> None:
    package = Path(__file__).parents[1]
    installed = package / "workflow" / "Snakefile"
    snakefile = installed if installed.is_file() else package.parents[1] / "Snakefile"
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(snakefile), *arguments]
    os.execv(sys.executable, command)
