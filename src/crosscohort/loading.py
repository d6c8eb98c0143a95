"""From a config to studies in memory, for Python users."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crosscohort.config.load import load
from crosscohort.config.text import read_config
from crosscohort.planning.plan import Plan
from crosscohort.steps.fetch import fetch_all
from crosscohort.steps.study import prepare
from crosscohort.study import Study


def load_studies(config: str | Path | Mapping[str, Any]) -> list[Study]:
    """Fetch, read, label and map the studies of a config, given as a file or as its content."""
    plan = Plan(load(config if isinstance(config, Mapping) else read_config(Path(config))))
    if plan.pending:
        fetch_all(plan.fetch())
    return [prepare(plan.study(name))[0] for name in plan.studies]
