import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from crosscohort.analysis import analyse
from crosscohort.appraise.agreement import discord, pairwise
from crosscohort.appraise.influence import influence
from crosscohort.config.model import Significance
from crosscohort.de.table import differential
from crosscohort.errors import InputError
from crosscohort.meta.methods import METHODS
from crosscohort.meta.random_effects import posterior
from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import meta_analyse
from crosscohort.method import Choice
from crosscohort.stats.mixture import NormalMixture
from tests.helpers import matrix, null_studies, reference, summaries_of

EFFECTS, VARIANCES, P_UP = matrix("in/effects"), matrix("in/variances"), matrix("in/p_up")
FROM_SUMMARIES = [name for name, method in METHODS.items() if method.needs != "matrix"]
TWO_CLASS = [name for name, method in METHODS.items() if "two-class" in method.outcomes]
SHARED = (~np.isnan(EFFECTS)).sum(axis=1) >= 2


def pooled(name, summaries=None, **options):
    summaries = summaries or summaries_of(EFFECTS, VARIANCES)
    return meta_analyse(summaries, Choice(name, options)).sort("gene")


def from_p_up():
    log_p = np.log(2 * np.minimum(P_UP, 1 - P_UP))
    return summaries_of(np.where(P_UP < 0.5, 1, -1), np.ones_like(P_UP), log_p)


def test_fixed_effect_and_heterogeneity_equal_metafor():
    ours = pooled("fixed-effect").filter(SHARED)
    fixed, random = (reference(f"out/metafor_{name}").filter(SHARED) for name in ("fe", "dl"))
    for column, theirs in (("effect", "estimate"), ("se", "se"), ("p", "p")):
        assert_allclose(ours[column], fixed[theirs], rtol=1e-10)
    for column, theirs in (("tau2", "tau2"), ("q", "Q"), ("q_p", "Q_p"), ("i2", "I2")):
        assert_allclose(ours[column], random[theirs], rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "peer"), [("dersimonian-laird", "dl"), ("reml", "reml"), ("paule-mandel", "pm")]
)
def test_classical_random_effects_equal_metafor(name, peer):
    metafor, ours = reference(f"out/metafor_{peer}").filter(SHARED), pooled(name).filter(SHARED)
    for column, theirs in (("effect", "estimate"), ("se", "se"), ("p", "p"), ("tau2", "tau2")):
        assert_allclose(ours[column], metafor[theirs], atol=1e-5 if peer != "dl" else 1e-10)
    se = np.maximum(metafor["se"], metafor["kh_se"]).to_numpy()
    df = metafor["k"].to_numpy() - 1
    p = 2 * stats.t.sf(np.abs(metafor["estimate"].to_numpy()) / se, df)
    assert_allclose(pooled(name, knapp_hartung=True).filter(SHARED)["p"], p, atol=1e-5)
    reach = stats.t.ppf(0.975, df - 1) * (metafor["se"] ** 2 + metafor["tau2"]).sqrt().to_numpy()
    assert_allclose(ours["pi_high"], metafor["estimate"].to_numpy() + reach, atol=1e-3)


def test_random_effects_reproduces_the_worked_example():
    effect = np.array([[0.9, 1.1, 0.7], [0.8, -0.6, 0.1], [0.2, np.nan, 0.3]]).T
    mean, grid = posterior(effect, np.tile([[0.1], [0.05], [0.2]], 3))
    new_study = NormalMixture(mean.log_weight, mean.means, mean.variances + grid[:, None])
    found = [mean.mean(), np.exp(mean.log_two_sided()), *mean.interval(), *new_study.interval()]
    expected = [
        [0.96489, 0.00663, 0.44202, 1.43798, 0.09680, 1.75898],
        [0.06165, 0.89234, -0.85634, 1.01996, -1.68558, 1.85219],
        [0.23806, 0.46826, -0.54625, 1.03299, -0.95452, 1.44457],
    ]
    assert_allclose(np.transpose(found), expected, atol=6e-6)


def test_the_interval_excludes_zero_exactly_when_p_is_below_five_percent():
    table = pooled("random-effects").drop_nulls("p")
    excludes = table["ci_low"] * table["ci_high"] > 0
    assert 10 < excludes.sum() < 100
    assert excludes.equals(table["p"] < 0.05)


def test_a_few_genes_are_pooled_one_by_one_and_the_table_says_so():
    table = pooled("random-effects", summaries_of(EFFECTS[:9], VARIANCES[:9]))
    assert_allclose(table["effect"], reference("out/metafor_reml")["estimate"][:9], atol=1e-5)
    assert "Knapp-Hartung" in table["note"][0]


def test_one_sided_fisher_and_stouffer_equal_metade():
    metade = reference("out/metade_one_sided")
    fisher = np.minimum(1, 2 * stats.gamma.sf(metade["fisher_oc_stat"], 5))
    assert_allclose(pooled("fisher", from_p_up())["p"], fisher, rtol=1e-8)
    assert_allclose(pooled("stouffer", from_p_up())["p"], metade["stouffer_oc"], atol=1e-10)


@pytest.mark.parametrize(("options", "r"), [({}, 3), ({"r": 2}, 2), ({"r": 5}, 5)])
def test_replicated_equals_fisher_on_the_weaker_studies(options, r):
    tails = [stats.combine_pvalues(np.sort(p)[:, r - 1 :], axis=1).pvalue for p in (P_UP, 1 - P_UP)]
    table = pooled("replicated", from_p_up(), **options)
    assert_allclose(table["p"], np.minimum(1, 2 * np.minimum(*tails)), rtol=1e-8)
    assert table["direction"].to_list() == np.where(tails[0] < tails[1], "up", "down").tolist()


@pytest.mark.parametrize("name", FROM_SUMMARIES)
def test_a_gene_in_one_study_is_listed_without_a_p_value(name):
    table = meta_analyse(summaries_of(EFFECTS, VARIANCES, -np.abs(EFFECTS)), Choice(name))
    assert table.select("gene", "studies", "p", "direction").row(-1) == ("g194", 1, None, None)
    assert table["p"].drop_nulls().is_sorted()


@pytest.mark.parametrize(
    "name",
    [
        "random-effects",
        "replicated",
        "reml",
        "fisher",
        "stouffer",
        "aw-fisher",
        "minp",
        "maxp",
        "rop",
        "edgington",
        "tpm",
    ],
)
def test_overwhelming_evidence_does_not_tie_at_zero(name):
    effect = np.tile(np.linspace(1, 2, 12)[:, None], 300)
    table = meta_analyse(summaries_of(effect, effect * 0 + 1e-4, -2000 * effect), Choice(name))
    assert table["log10_p"].is_finite().all()
    assert table["gene"].to_list() == [f"g{index:03d}" for index in range(12, 0, -1)]


@pytest.mark.parametrize("name", FROM_SUMMARIES)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_study_order_changes_nothing_and_a_global_flip_only_the_direction(name, seed):
    rng = np.random.default_rng(seed)
    effect, variance = rng.normal(size=(20, 4)), rng.uniform(0.05, 0.5, (20, 4))
    effect[:, 2:][rng.random((20, 2)) < 0.3] = np.nan
    log_p, order = np.log(2 * stats.norm.sf(np.abs(effect) / variance**0.5)), rng.permutation(4)
    first = pooled(name, summaries_of(effect, variance, log_p))
    second = pooled(name, summaries_of(-effect[:, order], variance[:, order], log_p[:, order]))
    assert_allclose(first["p"], second["p"], rtol=1e-8)
    assert not (first["direction"] == second["direction"]).filter(first["p"] < 0.9).any()


def test_no_method_finds_genes_in_null_studies():
    rng = np.random.default_rng(2)
    fewer = {"permutation": {"permutations": 100}, "bootstrap": {"resamples": 100}}
    methods = [Choice(name, fewer.get(name, {})) for name in TWO_CLASS]
    runs = [analyse(null_studies(rng, 500), meta=methods, details=False).meta for _ in range(40)]
    for name in TWO_CLASS:
        assert np.mean([(run[name]["p"] < 0.05).mean() for run in runs]) < 0.056, name
        assert sum(run[name]["fdr"].min() <= 0.05 for run in runs) <= 5, name


def test_defaults_hold_the_fdr_under_heterogeneity_where_fixed_effect_does_not():
    rng = np.random.default_rng(3)
    names, false_share, power = ["random-effects", "replicated", "fixed-effect"], [], []
    for _ in range(15):
        mean = (np.arange(2000) < 200) * rng.choice([-1, 1], 2000) * rng.gamma(4, 0.25, 2000)
        effects = mean[:, None] + rng.lognormal(np.log(0.2), 0.6, (2000, 1)) * rng.normal(
            size=(2000, 4)
        )
        tables = analyse(null_studies(rng, 2000, effects=effects), meta=names).meta
        found = [t.filter(t["fdr"] <= 0.05)["gene"].str.slice(1).cast(int) for t in tables.values()]
        false_share.append([(genes > 200).sum() / max(genes.len(), 1) for genes in found])
        power.append((found[0] <= 200).sum() / 200)
    default, replicated, fixed = np.mean(false_share, axis=0)
    assert max(default, replicated) < 0.06 < 0.1 < fixed
    assert np.mean(power) > 0.35


def test_a_study_with_swapped_labels_is_pointed_at():
    rng = np.random.default_rng(4)
    effects = np.outer((np.arange(1000) < 150) * rng.normal(0, 1.5, 1000), [1, 1, -1, 1])
    studies = null_studies(rng, effects=effects)
    summaries = Summaries.of({s.name: differential(s, Choice("limma")) for s in studies})
    table = influence(summaries, Choice("random-effects"), Significance()).studies
    without = analyse([studies[i] for i in (0, 1, 3)]).meta["random-effects"]
    assert table["findings_without"][2] == (without["fdr"] <= 0.05).sum() > 40
    correlation = np.corrcoef(summaries["effect"])[2, [0, 1, 3]]
    assert_allclose(table["agreement"][2], np.median(correlation))
    assert "swapped" in discord(pairwise(summaries), summaries.studies)["s2"].text


def test_studies_with_no_gene_in_common_are_refused():
    with pytest.raises(InputError, match="no gene is measured in two studies"):
        pooled("fisher", summaries_of([[1, np.nan], [np.nan, 1]], np.ones((2, 2))))


def test_of_very_many_studies_those_that_may_matter_are_left_out_in_turn():
    rng = np.random.default_rng(5)
    effects = rng.normal(0, 1, (200, 1)) + rng.normal(0, 0.3, (200, 40))
    effects[:, 37] *= -1
    summaries = summaries_of(effects, np.full(effects.shape, 0.09))
    table = influence(summaries, Choice("fixed-effect"), Significance()).studies
    assert table["findings_without"].count() == 30
    assert table["findings_without"][37] > 0


def test_a_selection_that_drops_nothing_shares_columns_that_nobody_can_change():
    whole = summaries_of(EFFECTS, VARIANCES)
    studies, genes = (np.ones(size, bool) for size in whole.present.shape)
    same = whole.having("effect").for_studies(studies).for_genes(genes)
    assert np.shares_memory(same["effect"], whole["effect"])
    with pytest.raises(ValueError, match="read-only"):
        same["effect"][0, 0] = 0
