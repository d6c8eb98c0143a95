"""Start the packaged workflow from any folder."""

import sys
from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path

from crosscohort.config.text import read_config
from crosscohort.errors import InputError
from crosscohort.starting import lasting_objects


def pass_on(parser: ArgumentParser) -> None:
    """Let the command keep the arguments that it does not know, as `passed_on`."""
    parser.set_defaults(passed_on=[])
    parser.epilog = (
        "Any target, such as meta or merge, and other flags, such as --cores 2 or --dry-run, are "
        "passed on to Snakemake. Without --cores, all cores are used. --slurm submits the jobs to "
        "a SLURM cluster."
    )


def workflow_folder() -> Path:
    """Where the Snakefile is: in the installed package, or at the top of a clone."""
    package = Path(__file__).parents[1]
    installed = package / "workflow"
    return installed if (installed / "Snakefile").is_file() else package.parents[1]


def command_for(config: Path | None, arguments: list[str]) -> list[str]:
    home = workflow_folder()
    slurm = f"--profile={home / 'profiles' / 'slurm'}"
    arguments = [slurm if each == "--slurm" else each for each in arguments]
    if slurm in arguments and not find_spec("snakemake_executor_plugin_slurm"):
        raise InputError(
            "--slurm needs Snakemake's plugin: pip install snakemake-executor-plugin-slurm"
        )
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(home / "Snakefile"),
        *arguments,
    ]
    if config is None:
        return command
    read_config(config)  # Snakemake would report a syntax error without its line
    return [*command, "--configfile", str(config.absolute())]


def become_snakemake(config: Path | None, arguments: list[str]) -> None:
    sys.argv = command_for(config, arguments)[2:]
    with lasting_objects():
        from snakemake.cli import main
    main()
