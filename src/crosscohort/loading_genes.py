"""A config's gene table and gene sets in memory, for Python users."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from crosscohort.config.load import load
from crosscohort.config.text import read_config
from crosscohort.planning import interpretation
from crosscohort.planning.plan import Plan, naming
from crosscohort.sources.pathways import read_collections
from crosscohort.steps.annotation import gene_index
from crosscohort.steps.fetch_collections import fetch_collections


def load_gene_index(config: str | Path | Mapping[str, Any]) -> pl.DataFrame | None:
    """Every name of every gene, once `load_studies` has fetched the table; None without one."""
    return gene_index(naming(_plan(config).config))


def load_gene_sets(config: str | Path | Mapping[str, Any]) -> dict[str, dict[str, set[str]]]:
    """Fetch and read `gene_sets.collections`: the names of each set's genes, by collection."""
    task = interpretation.fetch_collections(_plan(config))
    fetch_collections(task)
    return read_collections(task.collections)


def _plan(config: str | Path | Mapping[str, Any]) -> Plan:
    return Plan(load(config if isinstance(config, Mapping) else read_config(Path(config))))
