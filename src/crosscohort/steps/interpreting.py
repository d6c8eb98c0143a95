"""What the steps that interpret the findings all start from."""

import polars as pl

from crosscohort.appraise.findings import findings, sized
from crosscohort.config.model import Significance
from crosscohort.meta.summaries import Summaries
from crosscohort.results import with_direction
from crosscohort.steps import store
from crosscohort.steps.job import Files
from crosscohort.steps.tables import read_arrow


def with_validation(inputs: Files, outcome: str) -> tuple[Summaries, list[str]]:
    """All the studies, and the names of those kept for validation."""
    held = store.read_tests(inputs["validation_tests"])
    loaders = store.study_loaders(inputs) | store.study_loaders(inputs, "validation_")
    return Summaries.of(store.read_tests(inputs["tests"]) | held, outcome, loaders), list(held)


def headline(
    inputs: Files, outcome: str, significance: Significance
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The genes that could have been findings of the report's first test, and those that are."""
    tests = store.read_tests(inputs["tests"])
    table = next(map(read_arrow, inputs.all("headline")), next(iter(tests.values())))
    if "effect" not in table.columns:
        table = sized(table, Summaries.of(tests, outcome))
    return candidates(table, significance)


def candidates(
    table: pl.DataFrame, significance: Significance
) -> tuple[pl.DataFrame, pl.DataFrame]:
    table = with_direction(table)
    # A published list does not say which genes it was chosen from.
    is_list = "universe" in table.columns and table["universe"].count()
    tested = table.clear() if is_list else table.drop_nulls("p")
    if "studies" in table.columns:
        tested = tested.filter(pl.col("studies") >= significance.min_studies)
    return tested, findings(tested, significance)
