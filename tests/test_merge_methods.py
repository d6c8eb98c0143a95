"""Every way to merge against its peer, on awkward input, and under the null."""

import tracemalloc
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from crosscohort.analysis import analyse
from crosscohort.appraise import merging
from crosscohort.de.table import differential
from crosscohort.errors import InputError
from crosscohort.merge import dwd
from crosscohort.merge.batches import Batches
from crosscohort.merge.impute import impute
from crosscohort.merge.merged import merge, run
from crosscohort.merge.methods import METHODS
from crosscohort.merge.simpson import contradicted
from crosscohort.merge.xpn import BlockModel
from crosscohort.method import Choice
from tests.helpers import make_study, matrix, null_studies, reference

SAMPLES = reference("in/batch_samples")
THREE = Batches(SAMPLES["batch"].to_numpy() - 1, list("abc"))
TWO = Batches(np.repeat([0, 1], [12, 10]), list("ab"))
A, B = matrix("in/platform_a"), matrix("in/platform_b")
BLIND = [name for name in METHODS if name != "matchmixer"]
LIMMA = Choice("limma")


def adjusted(name, values=None, batches=TWO, **options):
    return run(
        Choice(name, options), np.hstack([A, B]) if values is None else values, batches
    ).values


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("nonparametric", {"parametric": False}),
        ("mean_only", {"mean_only": True}),
        ("ref_batch", {"reference": "a"}),
        ("covariates", {}),
    ],
)
def test_each_form_of_combat_equals_sva(name, options):
    protected = SAMPLES.select("case", "age").to_numpy() * 1.0 if name == "covariates" else None
    ours = adjusted("combat", matrix("in/batch"), replace(THREE, protected=protected), **options)
    assert_allclose(ours, matrix(f"out/combat_{name}"), atol=1e-9, rtol=0)


def test_quantile_equals_limma_and_preprocesscore():
    inputs = {
        "": matrix("in/batch"),
        "_preprocesscore_ties": np.array(
            [[round(x, 1) for x in row] for row in matrix("in/batch").tolist()]
        ),
        "_limma_missing": matrix("in/batch_awkward"),
    }
    for suffix, values in inputs.items():
        assert_allclose(
            adjusted("quantile", values, THREE), matrix(f"out/quantile{suffix}"), atol=1e-10
        )


def test_rank_scores_and_discretisations_equal_conor():
    for name in ("mrs", "gq"):
        assert_allclose(adjusted(name), np.hstack([A, matrix(f"out/{name}")]), atol=1e-12)
    for name in ("qd", "nordi"):
        assert_allclose(adjusted(name), matrix(f"out/{name}"))
    assert_allclose(adjusted("nordi", matrix("in/study4_outliers")), matrix("out/nordi_outliers"))


def test_centring_and_standardising_equal_their_formulas():
    centred = [x - x.mean(axis=1, keepdims=True) for x in (A, B)]
    assert_allclose(adjusted("mean-center"), np.hstack(centred), atol=1e-12)
    scaled = [x / x.std(axis=1, ddof=1, keepdims=True) for x in centred]
    assert_allclose(adjusted("standardize"), np.hstack(scaled), atol=1e-12)


def test_dwd_equals_conor_up_to_a_constant_a_gene():
    shifts, theirs = adjusted("dwd") - np.hstack([A, B]), reference("out/dwd")
    assert_allclose(shifts[:, 0] - shifts[:, -1], theirs["shift_a"] - theirs["shift_b"], atol=1e-5)
    assert_allclose(shifts.mean(axis=1), 0, atol=1e-10)


def test_dwd_of_many_batches_equals_joining_them_two_at_a_time():
    rng = np.random.default_rng(0)
    codes = np.repeat([0, 1, 2, 3], [14, 11, 9, 6])
    values = rng.normal(size=(200, 40)) + rng.normal(size=(200, 4))[:, codes]
    stepwise = values.copy()
    for newcomer in (1, 2, 3):
        used = codes <= newcomer
        two = Batches(1 * (codes[used] == newcomer), list("ab"))
        stepwise[:, used] = adjusted("dwd", stepwise[:, used], two)
    assert_allclose(adjusted("dwd", values, Batches(codes, list("abcd"))), stepwise, atol=1e-6)


def test_dwd_on_some_of_many_samples_shifts_them_as_on_all(monkeypatch):
    rng = np.random.default_rng(0)
    batches = Batches(np.repeat([0, 1, 2], [500, 400, 100]), list("abc"))
    values = rng.normal(size=(600, 1000)) + rng.normal(size=(600, 3))[:, batches.codes]
    values[rng.random(values.shape) < 0.01] = np.nan
    some = adjusted("dwd", values, batches) - values
    monkeypatch.setattr(dwd, "MOST_SAMPLES", 1000)
    every = adjusted("dwd", values, batches) - values
    assert 0 < np.nanstd(some - every) < 0.1 * np.nanstd(every)


@pytest.mark.parametrize("bins", [4, 8, 200])
def test_qd_is_the_bin_of_each_mean_rank_whatever_the_ties_and_gaps(bins):
    rng = np.random.default_rng(bins)
    values = rng.normal(size=(101, 22)).round(1)
    values[rng.random(values.shape) < np.linspace(0, 1, 22)] = np.nan
    ranks = np.floor(stats.rankdata(values, axis=0, nan_policy="omit"))
    level = np.ceil(ranks * bins / np.maximum(np.isfinite(values).sum(axis=0), 1)) - bins // 2
    assert_allclose(adjusted("qd", values, bins=bins), level - (level > 0))


@pytest.mark.parametrize("name", BLIND)
def test_overwriting_the_values_changes_no_result_and_is_not_done_unasked(name):
    values = np.hstack([A, B])
    values[3, 5] = values[7, 12:] = np.nan
    given = values.copy()
    kept = adjusted(name, given)
    assert_allclose(given, values)
    assert_allclose(adjusted(name, given, replace(TWO, may_overwrite=True)), kept, atol=1e-12)


def test_testing_a_merged_matrix_with_gaps_does_not_copy_it():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4000, 2000))
    values[rng.random(values.shape) < 0.01] = np.nan
    study = make_study("s", values, np.arange(2000) % 2)
    tracemalloc.start()
    table = differential(study, LIMMA).sort(pl.col("gene").str.slice(1).cast(int))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 2
    assert table["cases"].to_list() == np.isfinite(values[:, 1::2]).sum(axis=1).tolist()


def test_xpn_equals_conor_with_its_clusters_and_is_near_it_with_random_ones():
    genes, samples = (
        reference(f"in/xpn_{kind}_clusters")["cluster"].to_numpy() - 1
        for kind in ("gene", "sample")
    )
    model, results = BlockModel([A, B]), [0 * A, 0 * B]
    model.add(results, genes, np.split(samples, [12]), rounds=100)
    assert_allclose(
        np.hstack([*model.finished(results, 1)]), matrix("out/xpn_fixed_clusters"), atol=1e-6
    )
    ours = adjusted("xpn", gene_clusters=3, sample_clusters=3)
    assert np.sqrt(np.mean((ours - matrix("out/xpn_random")) ** 2)) < 0.08


def test_poe_equals_metaarray():
    ours = adjusted("poe", matrix("in/poe_expr"), Batches(np.zeros(60, int), ["a"]))
    assert_allclose(ours, matrix("out/poe"), atol=1e-6)


def test_poe_copes_when_every_value_is_far_from_the_others():
    values = np.array([[1.0, 1.01, 5, 5.01]])
    assert np.isfinite(adjusted("poe", values, Batches(np.zeros(4, int), ["a"]))).all()


@pytest.mark.parametrize("name", BLIND)
def test_awkward_input_gives_a_number_for_every_value_or_a_refusal(name):
    values = np.hstack([A, B])
    values[0], values[1, :12], values[2, 12:], values[3] = 7, 7, np.nan, np.nan
    values[np.random.default_rng(0).random(values.shape) < 0.05] = np.nan
    assert (np.isfinite(adjusted(name, values)) == ~np.isnan(values)).all()
    lone = Batches(np.repeat([0, 1, 2], [12, 9, 1]), list("abc"))
    if name in ("none", "combat", "quantile", "mrs", "qd", "nordi"):
        assert (np.isfinite(adjusted(name, values, lone)) == ~np.isnan(values)).all()
    else:
        with pytest.raises(InputError, match="samples in every study and batch, which c lacks"):
            adjusted(name, values, lone)


@pytest.mark.parametrize("name", BLIND)
def test_the_order_of_the_studies_changes_nothing(name):
    studies = null_studies(np.random.default_rng(0), 100, sizes=((5, 5), (5, 5), (4, 4)))
    first, second = (merge(order, Choice(name), LIMMA) for order in (studies, studies[::-1]))
    assert first.table.equals(second.table)
    assert np.array_equal(first.after.values, second.after.values)


@pytest.mark.parametrize("name", BLIND)
def test_the_test_holds_with_unbalanced_groups_and_unequal_noise(name):
    rng, tables = np.random.default_rng(1), []
    for _ in range(20):
        quiet, other, noisy = null_studies(rng, 400, sizes=((24, 3), (3, 24), (8, 8)))
        wider = 3 * noisy.values - 2 * noisy.values.mean(axis=1, keepdims=True)
        method = Choice(name, {"repeats": 3} if name == "xpn" else {})
        tables.append(merge([quiet, other, replace(noisy, values=wider)], method, LIMMA).table)
    assert np.mean([(table["p"] < 0.05).mean() for table in tables]) < 0.062
    assert sum(table["fdr"].min() <= 0.05 for table in tables) <= 3


def test_a_matrix_adjusted_with_the_outcome_is_not_the_one_tested():
    studies = null_studies(np.random.default_rng(2), 100, sizes=((9, 3), (3, 9)))
    blind, told = (
        merge(studies, Choice("combat", {"covariates": c}), LIMMA) for c in ([], ["outcome"])
    )
    assert told.table.equals(blind.table)
    assert np.abs(told.after.values - blind.after.values).mean() > 0.01


def test_the_evidence_equals_its_formulas_and_names_a_reversed_gene():
    case, rng = np.arange(10) < 8, np.random.default_rng(3)
    first, second = rng.normal(8, 0.1, (2, 20, 10))
    first[0], second[0] = first[0] + case, second[0] + ~case + 5  # up in both, yet lower overall
    merged = merge(
        [make_study("a", first, case), make_study("b", second, ~case)], Choice("none"), LIMMA
    )
    assert "g001" in contradicted(merged)
    assert merged.table.row(0, named=True)["log2fc"] == pytest.approx(1, abs=0.2)
    found = merging.variances(merged.after)
    assert found["inter_sample"] == pytest.approx(np.mean([first.var(axis=1), second.var(axis=1)]))
    assert found["inter_platform"] == pytest.approx(
        np.var([first.mean(axis=1), second.mean(axis=1)], axis=0).mean()
    )
    x, y = (part - part.mean(axis=1, keepdims=True) for part in (first[:8], first[8:]))
    rv = ((x @ y.T) ** 2).sum() / np.sqrt(((x @ x.T) ** 2).sum() * ((y @ y.T) ** 2).sum())
    assert merging.co_inertia(merged.studies[0], merged.after.genes[:8]) == pytest.approx(rv)


def test_imputed_genes_follow_the_truth_and_stay_out_of_the_test():
    rng = np.random.default_rng(4)
    loadings = rng.normal(size=(200, 3))
    whole = [
        make_study(
            n,
            8 + loadings @ rng.normal(size=(3, 30)) + rng.normal(0, 0.3, (200, 30)),
            np.arange(30) < 15,
        )
        for n in "ab"
    ]
    studies = [
        whole[0],
        replace(whole[1], values=whole[1].values[:180], genes=whole[1].genes[:180]),
    ]
    genes, values, imputed = impute(studies, studies[1].genes)
    assert (imputed == (np.arange(60) >= 30)).all()
    assert_allclose(values[:, :30], whole[0].values[180:])
    assert np.median(np.diag(np.corrcoef(values[:, 30:], whole[1].values[180:]), 20)) > 0.9
    assert (
        not genes["gene"]
        .is_in(analyse(studies, merge=["combat"]).merge["combat"]["gene"].implode())
        .any()
    )
