import re
import shutil
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter

import pytest
import yaml

from crosscohort.planning.fingerprint import summary
from tests.helpers import ROOT

STAGES = [
    "stats",
    "sources",
    "raw",
    "prepare",
    "qc",
    "de",
    "meta",
    "merge",
    "appraise",
    "interpret",
    "report",
    "reproduce",
    "steps",
]


def modules_loaded_by(module):
    code = f"import sys, {module}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_no_later_stage_and_not_snakemake(stage):
    forbidden = "|".join([*STAGES[STAGES.index(stage) + 1 :], "planning", "cli"])
    for path in (ROOT / "src" / "crosscohort" / stage).rglob("*.py"):
        pattern = rf"^\s*(from|import) (snakemake|crosscohort\.({forbidden}))\b"
        assert not re.search(pattern, path.read_text(), re.MULTILINE), path


def test_no_modules_import_each_other_in_a_circle():
    paths = {
        ".".join(path.relative_to(ROOT / "src").with_suffix("").parts): path
        for path in (ROOT / "src").rglob("*.py")
    }
    imports = {name: summary(path.read_text())[1] & paths.keys() for name, path in paths.items()}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("crosscohort.study") < order.index("crosscohort.analysis")
    below = ("crosscohort.appraise", "crosscohort.steps", "crosscohort.config.load")
    assert not [name for name in imports["crosscohort.analysis"] if name.startswith(below)]


def test_planning_and_study_jobs_import_only_what_they_need():
    assert not modules_loaded_by("crosscohort.planning.session") & {"numpy", "polars", "requests"}
    heavy = {"matplotlib", "pydantic", "requests", "scipy.stats", "pandas"}
    assert not modules_loaded_by("crosscohort.steps.study, crosscohort.de.limma") & heavy


def test_the_conda_environment_has_the_jobs_dependencies():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for_jobs = {each for each in declared if not each.startswith(("snakemake", "pydantic"))}
    environment = yaml.safe_load((ROOT / "envs" / "crosscohort.yaml").read_text())
    _python, *conda, pip = environment["dependencies"]
    named = {re.sub(r"^python-(?=isal)|-base", "", each) for each in conda + pip["pip"]}
    assert named == for_jobs | {"pip"}


def test_the_manuals_python_examples_run(tmp_path):
    for folder in ("config", "resources/example"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL
    )
    assert len(examples) == 3
    for code in examples:
        assert "shape:" in subprocess.check_output([sys.executable, "-c", code], text=True)
