from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from crosscohort.analysis import analyse
from crosscohort.de.limma import moderated
from crosscohort.de.table import differential
from crosscohort.design import Design
from crosscohort.errors import InputError
from crosscohort.method import Choice
from tests.helpers import make_study, matrix, null_studies, reference

SAMPLES = reference("in/samples").filter(study=4)
PLAIN = Design(SAMPLES["case"].to_numpy() == 1)
DESIGNS = {
    "two_group": PLAIN,
    "covariate": replace(PLAIN, covariates=SAMPLES.select("age").to_numpy().astype(float)),
    "paired": replace(PLAIN, pair=SAMPLES["pair"].to_numpy()),
    "missing": PLAIN,
}


@pytest.mark.parametrize("name", DESIGNS)
def test_equals_limma(name):
    values = matrix("in/study4_missing" if name == "missing" else "in/study4")
    ours = differential(make_study("s", values, DESIGNS[name]), Choice("limma")).sort("gene")
    limma = reference(f"out/limma_{name}")
    for column, theirs in (("log2fc", "logFC"), ("statistic", "t")):
        assert_allclose(ours[column], limma[theirs], rtol=1e-8, atol=1e-10)
    for column in ("p", "fdr"):
        assert_allclose(ours[column], limma[column], rtol=1e-8)


@pytest.mark.parametrize("name", ["two_group", "covariate", "paired"])
def test_effect_is_the_contrast_over_the_plain_within_group_sd(name):
    full, plain = reference(f"out/limma_{name}"), reference("out/limma_two_group")
    df, sd = plain["df_residual"] + plain["df_prior"], plain["s2_post"].sqrt()
    g = (1 - 3 / (4 * df - 1)) * full["logFC"] / sd
    variance = (full["logFC"] / full["t"] / sd) ** 2 + g**2 / (2 * (df + 2))
    tested = moderated(matrix("in/study4"), DESIGNS[name])
    assert_allclose(tested.estimates["effect"], g, rtol=1e-8)
    assert_allclose(tested.estimates["se"] ** 2, variance, rtol=1e-8)


def test_unmoderated_effect_matches_metafor():
    tested, metafor = moderated(matrix("in/study4"), PLAIN), reference("out/metafor_escalc")
    # metafor's bias correction is exact; ours is the usual approximation.
    assert_allclose(tested.estimates["plain_effect"], metafor["g4"], rtol=2e-4)
    assert_allclose(tested.estimates["plain_se"] ** 2, metafor["v4"], rtol=2e-4)


def test_constant_and_half_missing_genes_get_no_effect():
    effect = moderated(matrix("in/study4_missing"), PLAIN).estimates["effect"]
    assert (np.flatnonzero(np.isnan(effect)) + 1).tolist() == [196, 199, 200]


def test_two_genes_get_students_t():
    values = matrix("in/study4")[:2]
    student = stats.ttest_ind(values[:, PLAIN.case], values[:, ~PLAIN.case], axis=1)
    assert_allclose(np.exp(moderated(values, PLAIN).log_p), student.pvalue, rtol=1e-10)


@pytest.mark.parametrize("name", DESIGNS)
def test_null_p_values_are_uniform(name):
    rng = np.random.default_rng(1)
    design = DESIGNS[name]
    values = rng.normal(size=(20_000, 20)) * np.sqrt(4 / rng.chisquare(4, (20_000, 1)))
    if design.pair is not None:
        values += rng.normal(0, 2, (20_000, 11))[:, design.pair]
    if design.covariates is not None:
        values += rng.normal(0, 0.1, (20_000, 1)) * design.covariates.T
    if name == "missing":
        values[rng.random(values.shape) < 0.1] = np.nan
    assert stats.kstest(np.exp(moderated(values, design).log_p), "uniform").pvalue > 0.01


@given(st.integers(0, 10**6), st.sampled_from(list(DESIGNS)), st.floats(0.1, 10))
def test_swapping_groups_flips_signs_and_order_and_unit_change_nothing(seed, name, unit):
    rng = np.random.default_rng(seed)
    values, design, order = rng.normal(8, 1, (40, 20)), DESIGNS[name], rng.permutation(20)
    first = moderated(values, design)
    second = moderated(unit * values[:, order] - 3, replace(design, case=~design.case).take(order))
    assert_allclose(second.estimates["effect"], -first.estimates["effect"], atol=1e-9)
    assert_allclose(second.log_p, first.log_p, atol=1e-9)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (replace(PLAIN, batch=PLAIN.case.astype(int)), "confounded"),
        (replace(PLAIN, covariates=3.0 * PLAIN.case[:, None]), "confounded"),
        (Design(np.arange(20) == 0), "1 case and 19 control"),
        (replace(PLAIN, covariates=np.random.default_rng(0).random((20, 18))), "no degree"),
    ],
)
def test_a_design_that_cannot_be_tested_is_refused(design, message):
    with pytest.raises(InputError, match=f"^mine: .*{message}"):
        differential(make_study("mine", matrix("in/study4"), design), Choice("limma"))


def test_an_infinite_value_given_in_python_is_refused():
    study = null_studies(np.random.default_rng(0))[0]
    study.values[3, 2] = -np.inf
    with pytest.raises(InputError, match=f"{study.name}: some of its values are infinite"):
        analyse([study])
