"""Every per-study test against a peer or a slow formula, and under the null."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

from crosscohort.de import sam
from crosscohort.de.methods import METHODS
from crosscohort.de.shuffles import SHUFFLED, Shuffles
from crosscohort.de.surrogates import with_surrogates
from crosscohort.de.table import differential
from crosscohort.design import Design
from crosscohort.errors import InputError
from crosscohort.method import Choice
from crosscohort.stats.fdr import adjust
from tests.helpers import make_study, matrix, reference
from tests.null_designs import DESIGNS, null_study

SAMPLES = reference("in/samples").filter(study=4)
CASE, AGE = SAMPLES["case"].to_numpy() == 1, SAMPLES["age"].to_numpy().astype(float)
PLAIN, PAIRED = Design(CASE), Design(CASE, pair=SAMPLES["pair"].to_numpy())
VALUES, GAPS = matrix("in/study4"), matrix("in/study4_missing")
PATIENTS = reference("in/survival_samples")
SURVIVAL = Design(time=PATIENTS["time"].to_numpy() * 1.0, event=PATIENTS["event"].to_numpy() == 1)


def run(name, values=VALUES, design=PLAIN, **options):
    return differential(make_study("s", values, design), Choice(name, options)).sort("gene")


def differences():
    order = np.argsort(PAIRED.pair, kind="stable")
    return VALUES[:, order[CASE[order]]] - VALUES[:, order[~CASE[order]]]


@pytest.mark.parametrize("name", ["trend", "robust", "trend_robust"])
def test_trend_and_robust_equal_limma(name):
    ours, limma = (
        run("limma", **dict.fromkeys(name.split("_"), True)),
        reference(f"out/limma_{name}"),
    )
    assert_allclose(ours["statistic"], limma["t"], rtol=1e-6)
    assert_allclose(ours["p"], limma["p"], rtol=1e-5)


def test_robust_trend_with_missing_values_equals_limma():
    ours = run("limma", GAPS[:194], trend=True, robust=True)
    assert_allclose(ours["statistic"], reference("out/r_limma")["robust_missing"][:194], rtol=1e-5)


def test_f_slope_and_time_course_equal_limma():
    classes = run("moderated-f", design=Design(classes=SAMPLES["class3"].to_numpy().astype(str)))
    assert_allclose(classes["statistic"], reference("out/limma_f")["F"], rtol=1e-8)
    assert_allclose(classes["p"], reference("out/limma_f")["p"], rtol=1e-8)
    assert_allclose(classes["mean_B"] - classes["mean_A"], reference("out/limma_f")["B_vs_A"])
    time = np.tile([0.0, 1, 2, 4, 8], 4)
    designs = {
        "course": Design(time=time),
        "differs": Design(CASE, time=time),
        "slope": Design(measure=AGE, covariates=CASE[:, None] * 1.0),
    }
    for name, design in designs.items():
        assert_allclose(run("limma", design=design)["p"], reference("out/r_limma")[name], rtol=1e-8)


@pytest.mark.parametrize(("name", "equal"), [("student", True), ("welch", False)])
def test_t_tests_equal_scipy(name, equal):
    values = GAPS[:194]
    theirs = stats.ttest_ind(
        values[:, CASE], values[:, ~CASE], axis=1, equal_var=equal, nan_policy="omit"
    )
    assert_allclose(run(name, values)["p"], theirs.pvalue, rtol=1e-9)
    one_sample = stats.ttest_1samp(differences(), 0, axis=1).pvalue
    assert_allclose(run(name, design=PAIRED)["p"], one_sample, rtol=1e-9)
    assert_allclose(run(name, differences(), Design(ratio=np.ones(10)))["p"], one_sample, rtol=1e-9)


@pytest.mark.parametrize("name", ["limma", "welch", "best"])
def test_a_dye_swap_is_undone_and_a_dye_bias_cancels(name):
    sign = np.array([1.0] * 6 + [-1.0] * 4)
    swapped = run(name, differences() * sign, Design(ratio=sign))
    biased = run(name, differences() * sign + 0.7, Design(ratio=sign))
    assert_allclose(biased["p"], swapped["p"], rtol=1e-6)
    halves = differences()[:, :6].mean(axis=1), differences()[:, 6:].mean(axis=1)
    assert_allclose(biased["log2fc"], np.mean(halves, axis=0), atol=1e-12)


@pytest.mark.parametrize(("ranks", "peer"), [(False, stats.pearsonr), (True, stats.spearmanr)])
def test_correlation_equals_scipy(ranks, peer):
    ours = run("correlation", design=Design(measure=AGE), ranks=ranks)
    r, p = np.transpose([peer(gene, AGE)[:2] for gene in VALUES])
    assert_allclose(
        [ours["correlation"], ours["p"], ours["effect"]], [r, p, np.arctanh(r)], 1e-8, 1e-12
    )
    assert_allclose(ours["se"] ** 2, (1.06 if ranks else 1) / 17)


def test_random_intercept_equals_nlme():
    subject = np.repeat(np.arange(7), [3, 2, 3, 4, 3, 2, 3])
    values = GAPS[:30] + np.array([0.5, -0.4, 0.1, 0.8, -0.9, 0.2, -0.3])[subject]
    ours = run("student", values, Design(CASE, covariates=AGE[:, None], subject=subject))
    nlme = reference("out/r_lme")
    assert_allclose([ours["log2fc"], ours["log2fc_se"]], [nlme["estimate"], nlme["se"]], atol=1e-4)


def test_balanced_repeats_are_tested_as_their_subjects_means():
    rng = np.random.default_rng(0)
    values = np.repeat(VALUES * 5, 3, axis=1) + rng.normal(0, 0.05, (200, 60))
    ours = run("student", values, Design(np.repeat(CASE, 3), subject=np.arange(60) // 3))
    means = values.reshape(200, 20, 3).mean(axis=2)
    assert_allclose(
        ours["p"][:196],
        stats.ttest_ind(means[:, CASE], means[:, ~CASE], axis=1).pvalue[:196],
        rtol=0.03,
    )


def test_exact_copies_of_a_sample_add_no_evidence():
    twice = np.repeat(np.arange(20), 2)
    copied = run("student", VALUES[:, twice], Design(CASE[twice], subject=twice))
    assert_allclose(copied["p"], run("student")["p"], rtol=1e-3)


def test_each_gene_is_adjusted_for_the_confounders_that_fit_it():
    rng = np.random.default_rng(1)
    case, candidates = np.arange(60) < 30, rng.normal(size=(60, 3))
    values = rng.normal(size=(3, 60)) + np.array([[0, 0, 0], [0, 3, 0], [3, 0, 3]]) @ candidates.T
    design = Design(case, confounders=candidates, confounder_names=("age", "ph", "rin"))
    table = run("student", values, design)
    assert table["confounders"].to_list() == ["", "ph", "age, rin"]
    fixed = run("student", values, Design(case, covariates=candidates[:, [0, 2]]))
    assert table["p"][2] == pytest.approx(fixed["p"][2])


def test_surrogate_variables_agree_with_sva():
    values, case = matrix("in/batch"), reference("in/batch_samples")["case"].to_numpy() == 1
    design = with_surrogates(values, Design(case, surrogates="auto"), np.random.default_rng(0))
    theirs = matrix("out/sva_variables")
    assert design.covariates.shape == theirs.shape
    assert np.abs(np.diag(np.corrcoef(design.covariates.T, theirs.T)[:2, 2:])).min() > 0.99
    ours = run("student", values, Design(case, surrogates=2))["p"]
    assert_allclose(ours, reference("out/sva_genes")["f_p"], atol=0.03)


def test_cox_and_log_rank_equal_the_survival_package():
    values, coxph = matrix("in/survival_expr"), reference("out/coxph")
    sd, age = values.std(axis=1, ddof=1), PATIENTS.select("age").to_numpy() * 1.0
    designs = {
        "": SURVIVAL,
        "age_adjusted_": replace(SURVIVAL, covariates=age),
        "stratified_": replace(SURVIVAL, batch=PATIENTS["stratum"].to_numpy()),
    }
    for prefix, design in designs.items():
        ours = run("cox", values, design)
        assert_allclose(ours["effect"] / sd, coxph[f"{prefix}beta"], rtol=1e-7)
        assert_allclose(ours["se"] / sd, coxph[f"{prefix}se"], rtol=1e-6)
    assert_allclose(run("log-rank", values, SURVIVAL)["statistic"] ** 2, coxph["score_chisq"], 1e-7)

    holes, theirs = values.copy(order="F"), reference("out/r_cox")
    holes.reshape(-1, order="F")[::7] = np.nan
    ours = run("cox", holes, replace(designs["stratified_"], covariates=age))
    assert_allclose([ours["effect"], ours["se"]], [theirs["beta"], theirs["se"]], rtol=1e-6)
    split = run("log-rank", holes, SURVIVAL, split="median")["statistic"]
    assert_allclose(split**2, theirs["median_chisq"], rtol=1e-7)


def test_log_rank_gives_the_effects_of_cox_and_no_test_of_a_constant_gene():
    values = np.vstack([matrix("in/survival_expr"), np.ones(60)])
    values[::3, ::11] = np.nan
    design = replace(SURVIVAL, covariates=PATIENTS.select("age").to_numpy() * 1.0)
    ours, cox = run("log-rank", values, design), run("cox", values, design)
    assert_allclose([ours["effect"], ours["se"]], [cox["effect"], cox["se"]], rtol=1e-6)
    assert np.flatnonzero(np.isnan(np.asarray(ours["p"]))).tolist() == [len(values) - 1]


def test_a_subjects_samples_share_one_survival_time():
    values, twice = matrix("in/survival_expr"), np.repeat(np.arange(60), 2)
    repeated = run("cox", values[:, twice], replace(SURVIVAL.take(twice), subject=twice))
    assert_allclose(repeated["p"], run("cox", values, SURVIVAL)["p"], rtol=1e-9)


def test_a_gene_that_orders_the_deaths_perfectly_gets_no_absurd_hazard():
    values = np.vstack([matrix("in/survival_expr")[:3, :12], -np.arange(12.0), np.ones(12)])
    design = Design(time=np.arange(1.0, 13), event=np.ones(12, bool))
    assert run("cox", values, design)["effect"].is_null().to_list() == [False] * 3 + [True] * 2
    assert run("log-rank", values, design)["p"][3] < 1e-3


def test_logistic_equals_rs_score_test_and_firths_maximum():
    values = np.vstack([GAPS[:30], CASE + np.linspace(0, 0.1, 20)])  # the last separates the groups
    ours = run("logistic", values, Design(CASE, covariates=AGE[:, None]))
    assert_allclose(ours["statistic"][:30], reference("out/r_logistic")["z"], rtol=1e-5)
    for index in (0, 1, 2, 30):
        seen = ~np.isnan(values[index])
        x = np.column_stack(
            [np.ones(seen.sum()), *stats.zscore([AGE[seen], values[index, seen]], 1, 1)]
        )

        def loss(b, x=x, y=CASE[seen]):
            p = special.expit(x @ b)
            return (
                -stats.bernoulli.logpmf(y, p).sum()
                - np.linalg.slogdet(x.T * p * (1 - p) @ x)[1] / 2
            )

        assert ours["log_or"][index] == pytest.approx(
            optimize.minimize(loss, np.zeros(3)).x[2], abs=1e-4
        )


def test_permutation_p_values_approach_the_exact_ones():
    values, case = GAPS[:40, 5:15], CASE[5:15]
    splits = [np.isin(range(10), picks) for picks in itertools.combinations(range(10), case.sum())]
    with np.errstate(all="ignore"):
        t = np.abs(
            [
                stats.ttest_ind(values[:, s], values[:, ~s], axis=1, nan_policy="omit")[0]
                for s in [case, *splits]
            ]
        )
    exact = (t[1:] >= t[0] * (1 - 1e-9)).mean(axis=0)
    ours = run("permutation", values, Design(case), permutations=20_000, pooled=False)
    assert_allclose(ours["p"], exact, atol=0.015)


def test_bootstrap_t_agrees_with_a_plain_loop():
    rng, groups = np.random.default_rng(0), [VALUES[:40, CASE], VALUES[:40, ~CASE]]
    real = stats.ttest_ind(*groups, axis=1, equal_var=False)[0]
    drawn = [
        (g - g.mean(axis=1, keepdims=True))[:, rng.integers(0, 10, (8000, 10))] for g in groups
    ]
    null = np.abs(stats.ttest_ind(*drawn, axis=2, equal_var=False)[0])
    own = run("bootstrap", VALUES[:40], resamples=8000, pooled=False)
    assert_allclose(own["p"], (null >= np.abs(real)[:, None]).mean(axis=1), atol=0.03)
    assert_allclose(
        run("bootstrap", VALUES[:40])["p"], [(null >= abs(t)).mean() for t in real], atol=0.02
    )


def test_cyber_t_equals_its_formula():
    variances = []
    for group in (VALUES[:, CASE], VALUES[:, ~CASE]):
        place, sd = stats.rankdata(group.mean(axis=1), "ordinal"), group.std(axis=1, ddof=1)
        background = np.array([sd[np.abs(place - own) <= 10].mean() for own in place])
        variances.append((6 * background**2 + 9 * sd**2) / (6 + 10 - 2))
    t = (VALUES[:, CASE].mean(1) - VALUES[:, ~CASE].mean(1)) / np.sqrt(np.mean(variances, 0) * 0.2)
    assert_allclose(
        run("cyber-t", window=21, confidence=6)["p"], 2 * stats.t.sf(np.abs(t), 28), 1e-9
    )


def test_sam_agrees_with_samr():
    ours, samr, table = (
        run("sam", permutations=2000),
        reference("out/samr"),
        reference("out/samr_delta"),
    )
    assert_allclose(ours["statistic"], samr["d"], rtol=1e-8)
    assert_allclose(ours["p"], samr["p"], atol=0.01)
    shuffles = Shuffles(VALUES, PLAIN, np.random.default_rng(0), 2000)
    s0 = sam.exchangeability_factor(ours["log2fc"].to_numpy(), ours["log2fc_se"].to_numpy())
    null = np.sort(shuffles.t(rows=SHUFFLED, damping=s0 / np.sqrt(0.2 * shuffles.squares)), axis=1)
    fdr = sam.calls(ours["statistic"].to_numpy(), null, table["delta"].to_numpy())[2]
    assert_allclose(fdr, table["median FDR"].fill_null(0), atol=0.05)
    loosest = table.filter(table["median FDR"] <= 0.1)["# called"].max()
    assert (ours["sam_q"] <= 0.1).sum() == pytest.approx(loosest, abs=6)


def test_sams_search_for_s0_equals_samr():
    table = run(
        "sam", np.vstack([VALUES, 1.5 * VALUES[:, ::-1], 0.7 * np.roll(VALUES, -5, axis=1)])
    )
    s0 = table["log2fc"] / table["statistic"] - table["log2fc_se"]
    assert_allclose(s0, reference("out/r_sam")["s0"][0], rtol=1e-8)


@pytest.mark.parametrize("options", [{"number": 0}, {"number": 3}, {"share": 0.2}])
def test_korn_agrees_with_a_plain_loop(options):
    rng, ours = np.random.default_rng(0), run("korn", permutations=4000, **options).sort("p")
    shuffled = (rng.permutation(CASE) for _ in range(2000))
    null = np.sort([stats.ttest_ind(VALUES[:, s], VALUES[:, ~s], axis=1).pvalue for s in shuffled])
    worst, before = 0, 0
    for rank, (p, adjusted) in enumerate(ours.select("p", "korn_p").head(60).rows(), start=1):
        allowed = min(rank, options["number"]) if "number" in options else rank // 5
        worst, before = (
            max(worst, 0 if allowed > before else (null[:, allowed] <= p).mean()),
            allowed,
        )
        assert adjusted == pytest.approx(worst, abs=0.04)


def test_jzs_equals_bayesfactor():
    theirs = reference("out/bayesfactor")
    assert_allclose(run("jzs")["log_bf"], theirs["log_bf_medium"], atol=2e-4)
    assert_allclose(run("savage-dickey")["log_bf"], theirs["log_bf_r1"], atol=2e-4)
    assert_allclose(run("jzs", design=PAIRED)["log_bf"], theirs["log_bf_paired"], atol=2e-4)


@pytest.mark.parametrize(("restrict", "sign"), [("up", 1), ("down", -1)])
def test_an_order_restriction_equals_direct_integration(restrict, sign):
    for gene in run("savage-dickey", VALUES[[0, 17, 50]], restrict=restrict).rows(named=True):

        def evidence(delta, t=gene["statistic"]):
            return 2 * stats.cauchy.pdf(delta) * stats.nct.pdf(sign * t, 18, delta * 5**0.5)

        direct = integrate.quad(evidence, 0, 5)[0] / stats.t.pdf(gene["statistic"], 18)
        assert gene["log_bf"] == pytest.approx(np.log(direct), abs=1e-4)


def test_best_is_close_to_the_posterior_on_a_grid():
    values = VALUES[[0, 1, 50, 51, 2]].copy()
    values[-1, 0] += 6  # an outlier
    for gene, ours in zip(values, run("best", values).rows(named=True), strict=True):
        centres, spreads = gene.mean() + np.linspace(-3, 3, 241), np.geomspace(0.02, 8, 60)
        posterior = 0
        for excess in np.geomspace(0.1, 250, 25):
            case, control = (
                np.exp(
                    stats.t.logpdf(y[:, None, None], 1 + excess, centres[:, None], spreads).sum(0)
                )
                @ spreads
                for y in (gene[CASE], gene[~CASE])
            )
            posterior += excess * np.exp(-excess / 29) * np.convolve(case, control[::-1])
        below, grid = (
            (np.cumsum(posterior) - posterior / 2) / posterior.sum(),
            np.linspace(-6, 6, 481),
        )
        low, high = np.interp([0.025, 0.975], below, grid)
        assert ours["probability_up"] == pytest.approx(1 - below[240], abs=0.02)
        assert_allclose(
            [ours["difference_low"], ours["difference_high"]], [low, high], atol=0.07 * (high - low)
        )


def test_other_adjustments_equal_their_formulas():
    p = reference("out/limma_two_group")["p"].to_numpy()
    assert_allclose(adjust(np.log(p), "by"), stats.false_discovery_control(p, method="by"))
    holm = [min(1, max((p >= q).sum() * q for q in p[p <= own])) for own in p]
    assert_allclose(adjust(np.log(p), "holm"), holm)


SUITED = [
    (name, kind)
    for name, method in METHODS.items()
    for kind, design in DESIGNS.items()
    if design.outcome in method.outcomes and set(design.features) <= set(method.allows)
]


@pytest.mark.parametrize(("name", "kind"), SUITED)
def test_every_test_holds_its_level_in_every_design_it_allows(name, kind):
    rng = np.random.default_rng(1)
    fewer = dict.fromkeys({"permutations", "resamples"} & set(METHODS[name].options), 100)
    study = null_study(rng, "s", DESIGNS[kind], genes=3000, like_variances=name == "cyber-t")
    p = differential(study, Choice(name, fewer))["p"].drop_nulls()
    assert p.len() > 2950
    assert 0.025 < (p < 0.05).mean() < 0.07
    assert (p < 0.002).mean() < 0.006


def test_a_method_that_does_not_suit_is_refused_with_those_that_do():
    with pytest.raises(
        InputError,
        match=r"limma does not suit a survival outcome.*permutation, korn, cox, log-rank",
    ):
        run("limma", matrix("in/survival_expr"), SURVIVAL)
    with pytest.raises(InputError, match=r"welch does not suit `covariates`. These do: limma"):
        run("welch", design=Design(CASE, covariates=AGE[:, None]))
