"""Every combination against a peer or a slow formula."""

import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from crosscohort.analysis import analyse
from crosscohort.design import Design
from crosscohort.meta import adaptive, regression
from crosscohort.meta.table import meta_analyse
from crosscohort.method import Choice
from crosscohort.stats.rank_nulls import log_product_tail, log_sum_tail, log_weighted_tail
from tests.helpers import make_study, matrix, null_studies, reference, summaries_of
from tests.null_designs import DESIGNS, null_study

P, LOGFC = matrix("in/p_two_sided"), matrix("in/logfc")
SAMPLES = reference("in/samples").partition_by("study")
STUDIES = [
    make_study(f"s{n}", matrix(f"in/study{n + 1}"), samples["case"].to_numpy() == 1)
    for n, samples in enumerate(SAMPLES)
]
SIZES = np.tile([samples.height * 1.0 for samples in SAMPLES], (200, 1))


def of_p(name, p=P, signs=LOGFC, **options):
    summaries = summaries_of(signs, np.ones_like(p), np.log(p), n=SIZES[: len(p), : p.shape[1]])
    return meta_analyse(summaries, Choice(name, options)).sort("gene")


def of_up(name, **options):
    up = matrix("in/p_up")
    return of_p(name, 2 * np.minimum(up, 1 - up), 0.5 - up, **options)


def of_studies(name, studies=STUDIES, de=None, **options):
    return analyse(studies, de=de, meta=[Choice(name, options)]).meta[name].sort("gene")


@pytest.mark.parametrize(
    ("name", "options", "column"),
    [
        ("fisher", {}, "fisher"),
        ("stouffer", {}, "stouffer"),
        ("stouffer", {"weighted": True}, "stouffer_weighted"),
        ("minp", {}, "minp"),
        ("maxp", {}, "maxp"),
        ("rop", {"r": 3}, "rop3"),
        ("edgington", {}, "edgington"),
        ("tpm", {}, "tpm05"),
    ],
)
def test_two_sided_combinations_equal_metap(name, options, column):
    ours = of_p(name, one_sided=False, **options)
    assert_allclose(ours["p"], reference("out/metap")[column], rtol=1e-8, atol=1e-12)
    assert not ours["direction"].count()


@pytest.mark.parametrize(
    ("name", "options", "column"),
    [("minp", {}, "minp"), ("maxp", {}, "maxp"), ("rop", {"r": 2}, "rop2"), ("rop", {}, "rop4")],
)
def test_one_sided_order_statistics_equal_metade(name, options, column):
    assert_allclose(
        of_up(name, **options)["p"], reference("out/metade_one_sided")[f"{column}_oc"], atol=1e-10
    )


def test_each_gene_is_judged_by_its_own_number_of_studies():
    fewer = LOGFC.copy()
    fewer[:100, 3:] = np.nan
    for name in ("minp", "maxp", "rop", "edgington", "tpm", "aw-fisher", "stouffer"):
        mixed = of_p(name, np.where(np.isnan(fewer), np.nan, P), fewer)["p"]
        assert_allclose(mixed[:100], of_p(name, P[:, :3], LOGFC[:, :3])["p"][:100], rtol=1e-10)
        assert_allclose(mixed[100:], of_p(name)["p"][100:], rtol=1e-10)


def test_aw_fisher_agrees_with_the_package_and_with_an_accurate_null():
    ours, theirs = of_p("aw-fisher", one_sided=False), reference("out/awfisher")
    assert_allclose(adaptive.best_subset(np.log(P.T))[0], theirs["stat"], rtol=1e-10)
    assert_allclose(ours["p"][:198], theirs["p"][:198], rtol=0.1)
    assert ours["p"][198] == pytest.approx(6e-190, rel=0.3)  # the package extrapolates wrongly here
    weights = ours.select(r"^weight_.*$").to_numpy()[:199]
    assert_allclose(weights, theirs.select(r"^w\d$").to_numpy()[:199] * np.sign(LOGFC[:199]))
    null = reference("out/awfisher_null")
    tail = np.exp(adaptive.null_tail(null["stat"].to_numpy(), null["k"].to_numpy()))
    allowed = 4 * null["rel_se"] + np.where(null["k"] > 40, 0.25, 0.05)
    assert (np.abs(tail / null["p_accurate"].to_numpy() - 1) < allowed.to_numpy()).all()


def test_rank_nulls_equal_enumeration():
    ranks = np.array(list(itertools.product(range(1, 31), repeat=3)))
    counts = np.full(len(ranks), 3)
    for null, statistic, tolerance in (
        (log_sum_tail, ranks.sum(axis=1) * 1.0, 1e-9),
        (log_product_tail, np.log(ranks.prod(axis=1)), 0.12),
    ):
        exact = stats.rankdata(statistic.round(9), "max") / len(ranks)
        assert_allclose(np.exp(null(statistic, counts, 30)), exact, rtol=tolerance)
    for genes, k, product, lower, _, upper in reference("out/rankprod_bounds").rows():
        tail = np.exp(log_product_tail(np.log([float(product)]), np.array([k]), genes))
        assert lower * 0.99 <= tail[0] <= upper * 1.01


def test_the_weighted_rank_null_agrees_with_simulation():
    weights, offsets = np.array([0.5, 0.3, 0.2]), np.array([0.0, 0.05, 0.2, 0.35, 0.44])
    means = np.random.default_rng(0).random((2_000_000, 3)) @ weights
    tail = np.exp(log_weighted_tail(offsets, np.tile(weights[:, None], 5)))
    assert_allclose(tail, [(means <= 0.5 - offset).mean() for offset in offsets], rtol=0.06)


@pytest.mark.parametrize(
    ("name", "prefix", "tolerance"), [("rank-sum", "rs", 1e-9), ("rank-product", "rp", 0.08)]
)
def test_rank_product_and_sum_agree_with_rankprod(name, prefix, tolerance):
    up, down = (reference("out/rankprod")[f"{prefix}_p_{way}"].to_numpy() for way in ("up", "down"))
    ours = of_p(name, by="log2fc")
    assert_allclose(ours["p"], np.minimum(1, 2 * np.minimum(up, down)), rtol=tolerance)
    clear = np.minimum(up, down) < 0.2
    assert (ours["direction"].eq("up").fill_null(False).to_numpy() == (up < down))[clear].all()


@pytest.mark.parametrize("kind", ["sum", "product"])
def test_ranks_of_p_values_agree_with_metade(kind):
    assert_allclose(
        of_p(f"{kind}-of-ranks")["p"], reference("out/metade_ranks")[f"{kind}_p_sim"], atol=0.006
    )


def test_metradisc_equals_mama_and_its_heterogeneity_is_calibrated():
    ours, mama = of_up("metradisc", weighted=False), reference("out/metradisc")
    assert_allclose([ours["mean_rank"], ours["rank_q"]], [mama["mean_rank"], mama["q"]], rtol=1e-9)
    assert ours["p_heterogeneous"][30:35].max() < 0.05  # the discordant genes
    weighted = np.average(stats.rankdata(-matrix("in/p_up"), axis=0), axis=1, weights=SIZES[0])
    assert_allclose(of_up("metradisc")["mean_rank"], weighted)
    null = of_studies("metradisc", null_studies(np.random.default_rng(0), 3000))
    for column in ("p_heterogeneous", "p_homogeneous"):
        assert (null[column] < 0.05).mean() == pytest.approx(0.05, abs=0.012)


def test_rank_aggregation_equals_robustrankaggreg():
    by_fold_change = special.expit(-LOGFC)
    ours = of_p("rank-aggregation", by_fold_change, one_sided=False)
    assert_allclose(ours["p"], reference("out/rra").sort("gene")["Score"], rtol=1e-8)


def test_vote_counting_agrees_with_permuting_the_votes():
    rng, votes = np.random.default_rng(0), (P < 0.1) & (LOGFC > 0)
    shuffled = np.array([rng.permuted(votes, axis=0).sum(axis=1) for _ in range(3000)])
    ours = of_p("vote-counting", top=1)
    assert of_p("vote-counting")["votes_up"].sum() == np.minimum(votes.sum(axis=0), 10).sum()
    assert ours["votes_up"].to_list() == votes.sum(axis=1).tolist()
    rising = ours.filter(direction="up")
    assert_allclose(
        rising["p"], [min(1, 2 * (shuffled >= n).mean()) for n in rising["votes_up"]], atol=0.003
    )
    fdr = [((shuffled >= n).sum() / 3000 + 1) / max((votes.sum(1) >= n).sum(), 1) for n in range(6)]
    assert not ours.filter((pl.col("votes_up") < np.argmin(fdr)) & (pl.col("votes_down") < 2))[
        "signature"
    ].any()


def test_rhodess_signature_is_the_genes_that_many_studies_call():
    effects = np.outer(np.arange(1000) < 60, [2.0] * 4)
    table = of_studies("vote-counting", null_studies(np.random.default_rng(0), effects=effects))
    chosen = table.filter("signature")["gene"].str.slice(1).cast(int)
    assert (chosen <= 60).sum() > 45
    assert (chosen > 60).sum() < 4


def test_moderated_effects_and_weighted_stouffer_equal_metama():
    result = analyse(
        STUDIES,
        meta=[
            Choice("dersimonian-laird", {"effect": "moderated"}),
            Choice("stouffer", {"weighted": True}),
        ],
    )
    theirs, pooled = reference("out/metama"), result.meta["dersimonian-laird"].sort("gene")
    assert_allclose(result.summaries["moderated_se"][3] ** 2, theirs["study4_vardprime"], rtol=1e-8)
    assert_allclose(pooled["effect"] / pooled["se"], -theirs["es_z"], rtol=1e-7)
    assert_allclose(
        result.meta["stouffer"].sort("gene")["p"], 2 * stats.norm.sf(theirs["p_z"].abs()), 1e-6
    )


@pytest.mark.parametrize(
    ("effect", "de", "columns"),
    [
        ("log2fc", "limma", ("log2fc", "log2fc_se")),
        ("odds-ratio", "logistic", ("log_or", "log_or_se")),
    ],
)
def test_other_effects_are_pooled_from_the_studies_own_columns(effect, de, columns):
    result = analyse(STUDIES, de=de, meta=[Choice("fixed-effect", {"effect": effect})])
    y, se = np.stack([t.sort("gene").select(columns).to_numpy() for t in result.studies.values()]).T
    assert_allclose(result.meta["fixed-effect"].sort("gene")["effect"], np.average(y, 1, se**-2))


def test_permutation_fdr_agrees_with_genemeta():
    ours, theirs = (
        of_studies("permutation"),
        reference("out/genemeta").with_columns(z=pl.col("zSco").abs()),
    )
    assert_allclose(ours["effect"] / ours["se"], -theirs["zSco"], rtol=1e-9)
    monotone = (
        theirs.sort("z").with_columns(pl.col("fdr_two_sided").cum_min().clip(0, 1)).sort("gene")
    )
    assert_allclose(ours["fdr"], monotone["fdr_two_sided"], atol=0.03)


def test_the_bootstrap_agrees_with_a_plain_loop():
    rng, studies = (
        np.random.default_rng(0),
        [replace(s, values=s.values[:20], genes=s.genes[:20]) for s in STUDIES],
    )
    effects, variances = [], []
    for study in studies:
        a, b = (study.values[:, study.design.case == flag] for flag in (True, False))
        n, c = a.shape[1] + b.shape[1], 1 / a.shape[1] + 1 / b.shape[1]
        drawn = [x[:, rng.integers(0, x.shape[1], (4000, x.shape[1]))] for x in (a, b)]
        squares = sum(x.var(axis=2) * x.shape[2] for x in drawn)
        effects.append(
            (1 - 3 / (4 * n - 9))
            * (drawn[0].mean(2) - drawn[1].mean(2))
            / np.sqrt(squares / (n - 2))
        )
        variances.append(c + effects[-1] ** 2 / (2 * n))
    g, w = np.array(effects), 1 / np.array(variances)
    q = (w * (g - np.average(g, 0, w)) ** 2).sum(axis=0)
    tau2 = np.maximum(0, (q - 4) / (w.sum(axis=0) - (w * w).sum(axis=0) / w.sum(axis=0)))
    spread = np.average(g, 0, 1 / (1 / w + tau2)).std(axis=1)
    assert_allclose(of_studies("bootstrap", studies, resamples=4000)["se"], spread, rtol=0.07)
    weighted = of_studies("fixed-effect", studies, weights="bootstrap")
    assert_allclose(weighted["se"], (1 / g.var(axis=2)).sum(axis=0) ** -0.5, rtol=0.12)


def test_detection_weights_follow_their_formula():
    effect, variance = matrix("in/effects")[:50], matrix("in/variances")[:50]
    quality = np.random.default_rng(0).random(effect.shape)
    summaries = summaries_of(effect, variance, detected=quality)
    ours, w = (
        meta_analyse(summaries, Choice("fixed-effect", {"weights": "detection"})).sort("gene"),
        quality / variance,
    )
    assert_allclose(ours["effect"], np.average(effect, 1, w))
    assert_allclose(ours["se"], np.sqrt((w**2 * variance).sum(axis=1)) / w.sum(axis=1))


def test_conlon_recovers_the_posterior_of_its_own_model():
    rng = np.random.default_rng(0)
    changed, variance = rng.random(5000) < 0.15, rng.uniform(0.05, 0.2, (5000, 3))
    quiet, loud = np.array([0.0, 0.02, 0.05]), np.array([1.0, 0.6, 2.0])
    y = rng.normal(0, np.sqrt(variance + np.where(changed[:, None], loud, quiet)))
    null, other = (stats.norm.pdf(y, 0, np.sqrt(variance + s)).prod(axis=1) for s in (quiet, loud))
    table = meta_analyse(summaries_of(y, variance), Choice("conlon")).sort(
        pl.col("gene").str.slice(1).cast(int)
    )
    assert_allclose(table["p"], 0.85 * null / (0.85 * null + 0.15 * other), atol=0.07)
    assert 0.02 < (~changed)[(table["fdr"] <= 0.05).to_numpy()].mean() < 0.08


def test_min_mcc_equals_metade_and_is_calibrated():
    studies = [
        replace(study, design=Design(classes=samples["class3"].to_numpy().astype(str)))
        for study, samples in zip(STUDIES, SAMPLES, strict=True)
    ]
    assert_allclose(
        of_studies("min-mcc", studies)["min_mcc"], reference("out/metade_mcc")["min_mcc"], atol=1e-5
    )
    rng, design = np.random.default_rng(0), replace(DESIGNS["classes"], covariates=None)
    null = of_studies("min-mcc", [null_study(rng, f"s{n}", design, 3000) for n in range(3)])
    assert stats.kstest(null["p"], "uniform").pvalue > 0.01


def test_eggers_test_equals_metafor_and_needs_ten_studies(monkeypatch):
    summaries = summaries_of(matrix("in/effects")[:190], matrix("in/variances")[:190])
    assert "egger_p" not in meta_analyse(summaries, Choice("reml"))
    twice = summaries_of(
        *(np.tile(matrix(f"in/{name}")[:192], 2) for name in ("effects", "variances"))
    )
    assert meta_analyse(twice, Choice("reml"))["egger_p"].count() == 190
    monkeypatch.setattr(regression, "FEWEST_FOR_EGGER", 3)
    assert_allclose(
        regression.egger(summaries), reference("out/metafor_egger")["lm_p"][:190], rtol=1e-7
    )


def test_meta_regression_and_subgroups_equal_metafor():
    summaries, theirs = (
        summaries_of(matrix("in/effects")[:40], matrix("in/variances")[:40]),
        reference("out/r_moderators"),
    )
    year, kind = (
        regression.moderate(summaries, dict(zip(summaries.studies, values, strict=True))).sort(
            "gene"
        )
        for values in ("13489", "aBabb")
    )
    assert_allclose(
        year.select("slope", "slope_se", "p"), theirs.select("slope", "slope_se", "slope_p"), 1e-8
    )
    assert_allclose(
        kind.select("effect_a", "se_a", "p", "tau2"),
        theirs.select("a", "a_se", "kind_p", "kind_tau2"),
        1e-8,
        1e-12,
    )


@pytest.mark.parametrize(
    "kind",
    [
        "pairs",
        "covariate and batch",
        "continuous with covariate",
        "survival in strata",
        "repeated subjects",
    ],
)
def test_the_defaults_hold_their_error_rate_in_other_designs(kind):
    rng, false_shares, found = np.random.default_rng(5), [], 0
    size = 1 if DESIGNS[kind].outcome == "two-class" else 0.45
    for _ in range(5):
        mean = (np.arange(1500) < 200) * rng.choice([-1, 1], 1500) * rng.gamma(4, 0.25, 1500)
        tau = rng.lognormal(np.log(0.15), 0.6, 1500)
        studies = [
            null_study(rng, f"s{n}", DESIGNS[kind], 1500, effects=size * rng.normal(mean, tau))
            for n in range(4)
        ]
        genes = (
            analyse(studies, details=False)
            .meta["random-effects"]
            .filter(pl.col("fdr") <= 0.05)["gene"]
        )
        false_shares.append((genes.str.slice(1).cast(int) > 200).mean())
        found += genes.len()
    assert np.mean(false_shares) < 0.065
    assert found > 300
