from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from crosscohort.analysis import analyse
from crosscohort.errors import InputError
from crosscohort.merge.batches import Batches
from crosscohort.merge.combat import combat
from crosscohort.merge.stack import stack
from crosscohort.stats.arrays import indicators
from tests.helpers import matrix, null_studies, reference

BATCH = Batches(reference("in/batch_samples")["batch"].to_numpy() - 1, list("abc"))


@pytest.mark.parametrize(
    ("source", "result"), [("batch", "parametric"), ("batch_awkward", "awkward")]
)
def test_combat_equals_sva(source, result):
    adjusted = combat(matrix(f"in/{source}"), BATCH)
    assert_allclose(adjusted.values, matrix(f"out/combat_{result}"), atol=1e-10, rtol=0)
    assert bool(adjusted.notes) == (result == "awkward")


@given(st.integers(0, 10**6), st.integers(1, 12), st.floats(0, 0.6))
def test_combat_keeps_every_value_finite_and_every_gap_a_gap(seed, genes, missing):
    rng = np.random.default_rng(seed)
    values = rng.normal(8, 1, (genes, 9)).round(1)
    values[rng.random(values.shape) < missing] = np.nan
    adjusted = combat(values, Batches(np.array([0, 0, 0, 0, 1, 1, 2, 2, 3]), list("abcd"))).values
    assert (np.isfinite(adjusted) == ~np.isnan(values)).all()


def test_the_merged_model_has_each_studys_own_pairs_batches_and_covariates():
    rng = np.random.default_rng(5)
    first, second = null_studies(rng, 50, sizes=((6, 6), (7, 5)))
    pair, batch, age = np.arange(12) % 6, np.arange(12) % 2, rng.normal(50, 9, (12, 1))
    studies = [
        replace(first, design=replace(first.design, pair=pair)),
        replace(second, design=replace(second.design, batch=batch, covariates=age)),
    ]
    merged = analyse(studies, meta=[], merge=["combat"]).matrices["combat"]
    blocks = indicators(np.concatenate([pair, 10 + batch]))
    x = np.column_stack([merged.design.case, blocks, np.vstack([0 * age, age])])
    table = analyse(studies, meta=[], merge=["combat"]).merge["combat"].sort("gene")
    assert_allclose(table["log2fc"], np.linalg.lstsq(x, merged.values.T)[0][0], atol=1e-10)


def test_merged_test_is_calibrated_when_groups_are_unbalanced_across_studies():
    rng = np.random.default_rng(6)
    sizes = ((18, 3), (3, 18), (10, 10))
    runs = [
        analyse(null_studies(rng, sizes=sizes), meta=[], merge=["combat"]).merge["combat"]
        for _ in range(60)
    ]
    assert 0.04 < np.mean([(table["p"] < 0.05).mean() for table in runs]) < 0.055
    assert sum(table["fdr"].min() <= 0.05 for table in runs) <= 6


def test_a_sample_in_two_studies_counts_once_in_python_too():
    first, second = null_studies(np.random.default_rng(7), 30, sizes=((4, 4), (4, 4)))
    first = replace(first, samples=[f"GSM{n}" for n in range(8)])
    second = replace(second, samples=[f"GSM{n}" for n in range(7, 15)])
    result = analyse([second, first], merge=["combat"])
    assert result.studies["s1"]["cases"].max() == 3
    assert result.merge["combat"].select("cases", "controls").row(0) == (7, 8)


def test_studies_that_share_no_gene_cannot_be_merged():
    first, second = null_studies(np.random.default_rng(8), 5, sizes=((3, 3), (3, 3)))
    with pytest.raises(InputError, match="no gene is in every study"):
        stack(
            [
                first,
                replace(second, genes=second.genes.with_columns(gene="x" + second.genes["gene"])),
            ]
        )
