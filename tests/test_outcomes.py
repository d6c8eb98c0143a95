"""Each outcome and design, from a config to its result."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from numpy.testing import assert_allclose

from crosscohort.analysis import analyse
from crosscohort.appraise.comparison import similarity
from crosscohort.appraise.influence import influence
from crosscohort.config.load import load
from crosscohort.config.model import Significance
from crosscohort.errors import InputError
from crosscohort.loading import load_results, load_studies
from crosscohort.method import Choice
from tests.helpers import EXAMPLE, example_config, null_studies, read_tsv, row, snakemake

N = 36
INDEX = np.arange(N)


def write_study(name, signal, **attributes):
    """150 genes, of which the first ten follow `signal`."""
    values = np.random.default_rng(list(name.encode())).normal(8, 0.5, (150, N))
    values[:10] += signal
    samples = [f"{name}{n}" for n in INDEX]
    table = pl.DataFrame(values, schema=samples).with_columns(gene=pl.format("G{}", pl.row_index()))
    table.select("gene", *samples).write_csv(f"{name}.csv")
    pl.DataFrame({"sample": samples} | attributes).write_csv(f"{name}.samples.csv")
    return {"expression": f"{name}.csv", "samples": f"{name}.samples.csv", "scale": "log2"}


def config_of(signal, settings, attributes, **top):
    studies = {name: write_study(name, signal, **attributes) | settings for name in "abc"}
    return {"studies": studies, "genes": {"reference": "none"}, "output": "out"} | top


def planted(table):
    found = table.filter(pl.col("fdr") <= 0.05)["gene"].str.slice(1).cast(int)
    return (found < 10).sum() >= 9 and (found >= 10).sum() <= 3


CLASSES = {"column": "kind", "classes": {"low": "x", "mid": "y", "high": "z"}}
KINDS = {"kind": np.array(list("xyz"))[INDEX % 3]}
OUTCOMES = {
    "multi-class": (INDEX % 3 * 0.5, CLASSES, KINDS),
    "continuous": (INDEX / 25, {"column": "dose"}, {"dose": [f"{n},5 mg" for n in INDEX]}),
    "survival": (
        -INDEX / 20,
        {"time": "days", "event": {"column": "status", "is": "dead"}, "censor_at": 30},
        {"days": INDEX + 1, "status": np.where(INDEX % 4, "Dead", "alive")},
    ),
    "time-course": (
        (INDEX % 4 == 2) * (INDEX < 16) * 2.0,
        {"time": {"column": "title", "matches": r"(\d+)h"}, "subject": "donor"}
        | {"column": "arm", "case": "drug", "control": "placebo"},
        {"title": [f"at {n % 4 * 6}h" for n in INDEX], "donor": INDEX // 4}
        | {"arm": np.where(INDEX < 16, "drug", "placebo")},
    ),
}


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_each_outcome_runs_to_the_report_in_both_branches(outcome, tmp_path):
    config = config_of(*OUTCOMES[outcome], outcome=outcome, merge={"methods": ["combat"]})
    snakemake(tmp_path, config | {"checks": {"calibration": 3, "comparison": 2}})
    signed = outcome in ("continuous", "survival")
    table = read_tsv(f"out/meta/{'random-effects' if signed else 'fisher'}.tsv")
    assert planted(table)
    assert planted(read_tsv("out/merge/combat/de.tsv"))
    assert row(table, "G0")["direction"] == ("up" if signed else None)
    assert read_tsv("out/checks/calibration.tsv")["mean_findings"].max() < 2


def test_follow_up_ends_at_the_censoring_time():
    design = load_studies(config_of(*OUTCOMES["survival"], outcome="survival"))[0].design
    assert design.time.tolist() == np.minimum(INDEX + 1, 30).tolist()
    assert design.event.tolist() == ((INDEX % 4 > 0) & (INDEX < 30)).tolist()


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"status": INDEX % 2 + 1}, r"must be 0 or 1, but has: 2.*\{column: status, is: 2\}"),
        ({"days": ["3 years", *(f"{n} days" for n in INDEX[1:])]}, 'one unit.*"3 years"'),
        ({"days": ["1,200", *map(str, INDEX[1:])]}, '"1,200"'),
        ({"days": INDEX - 1}, "negative"),
        ({"status": INDEX * 0}, "0 events"),
    ],
)
def test_an_unclear_survival_record_is_refused(attributes, message):
    attributes = {"days": INDEX + 1, "status": INDEX % 2} | attributes
    config = config_of(0, {"time": "days", "event": "status"}, attributes, outcome="survival")
    with pytest.raises(InputError, match=f"^a: .*{message}"):
        load_studies(config)


@pytest.mark.parametrize(("ratio", "sign"), [("ch1/ch2", 1), ("ch2/ch1", -1)])
def test_the_channels_tell_each_arrays_orientation(ratio, sign):
    first = np.where(INDEX % 3, "tumour", "normal")
    attributes = {"tissue": first, "tissue (ch2)": np.where(INDEX % 3, "normal", "tumour")}
    settings = {"column": "tissue", "case": "tumour", "control": "normal"}
    config = config_of(np.where(INDEX % 3, 1, -1), settings, attributes)
    with pytest.raises(InputError, match="share each array, set `ratio`"):
        load_studies(config)
    config = config_of(np.where(INDEX % 3, 1, -1), settings | {"ratio": ratio}, attributes)
    with pytest.raises(InputError, match="not log ratios"):
        load_studies(config)
    for name in "abc":
        pl.read_csv(f"{name}.csv").with_columns(pl.exclude("gene") - 8).write_csv(f"{name}.csv")
    table = analyse(load_studies(config)).meta["random-effects"]
    assert planted(table)
    assert row(table, "G0")["log2fc"] == pytest.approx(sign, abs=0.15)


def test_each_contrast_gets_its_folder_and_their_overlap_is_shown(tmp_path):
    config = config_of(
        (INDEX % 3 == 2) * 1.2, CLASSES, KINDS, contrasts=[["high", "low"], ["mid", "low"]]
    )
    config["studies"]["c"]["classes"] = {"low": "x", "high": "z"}
    assert "Report: out/report.html" in snakemake(tmp_path, config)
    assert planted(read_tsv("out/high_vs_low/meta/random-effects.tsv"))
    assert {path.name for path in Path("out/mid_vs_low/studies").iterdir()} == {"a", "b"}
    overlap = read_tsv("out/contrasts.tsv")
    assert (row(overlap, "G0")["high_vs_low"], overlap["mid_vs_low"].count()) == ("up", 0)
    assert 'href="mid_vs_low/report.html"' in Path("out/report.html").read_text()
    assert "Nothing to be done" in snakemake(tmp_path, config)


def test_the_comparison_moderators_and_adjustment_run_through_the_workflow(tmp_path):
    sets = [
        ["true", "", *(f"SIM{n}" for n in range(1, 31))],
        ["other", "", *(f"SIM{n}" for n in range(99, 130))],
    ]
    Path("sets.gmt").write_text("\n".join(map("\t".join, sets)))
    config = example_config(
        adjust="holm", checks={"comparison": 2, "gene_sets": "sets.gmt"}, merge={}
    )
    config["meta"] = {
        "methods": ["stouffer", "rop", {"name": "permutation", "permutations": 50}],
        "moderators": ["platform", "year"],
    }
    for year, study in enumerate(config["studies"].values()):
        study["attributes"] = {"year": 2000 + year}
    snakemake(tmp_path, config)
    methods = read_tsv("out/checks/comparison.tsv")
    assert methods["association"].min() > 5
    assert 0.1 < methods["stability"].min() < methods["robustness"].max() < 1
    assert "effect_GPL90002" in read_tsv("out/moderators/platform.tsv")
    assert read_tsv("out/moderators/year.tsv")["slope"].count() >= 560
    for name in ("meta/stouffer", "studies/GSE900001/de"):
        table = read_tsv(f"out/{name}.tsv")
        assert table["fdr"][1] == pytest.approx(table["p"][1] * (table["p"].count() - 1))
    assert "Choosing r for rop" in Path("out/report.html").read_text()


def test_similarity_is_one_for_equal_rankings_and_about_zero_for_chance():
    rng = np.random.default_rng(0)
    tied = pl.DataFrame({"gene": [str(n) for n in range(5000)], "p": 0.5, "log10_p": -0.3})
    first, second = (tied.with_columns(log10_p=-rng.random(5000)) for _ in range(2))
    assert similarity(first, first, rng) == pytest.approx(1)
    assert abs(similarity(first, second, rng)) < 0.03
    assert abs(similarity(tied, tied, rng)) < 0.03


def test_a_gene_that_one_study_carries_is_said_to_hang_on_it():
    effects = np.zeros((300, 4))
    effects[0, 2], effects[1] = 1.5, 2
    sizes = ((10, 10), (10, 10), (60, 60), (10, 10))
    studies = null_studies(np.random.default_rng(0), 300, sizes, effects)
    summaries = analyse(studies).summaries
    genes = influence(summaries, Choice("fixed-effect"), Significance()).genes
    assert (row(genes, "g001")["hangs_on"], row(genes, "g002")["hangs_on"]) == ("s2", None)
    refits = [
        analyse(studies[:n] + studies[n + 1 :], meta=["fixed-effect"]).meta["fixed-effect"]
        for n in range(4)
    ]
    each = [row(table, "g002")["effect"] for table in refits]
    assert_allclose(
        [row(genes, "g002")[key] for key in ("loo_low", "loo_high")], [min(each), max(each)]
    )


def test_random_methods_depend_on_the_seed_alone():
    studies = null_studies(np.random.default_rng(0), 50)
    first, again, other = (
        analyse(order, de=Choice("permutation", seed=seed), meta=[]).studies["s1"]
        for order, seed in ((studies, 1), (studies[::-1], 1), (studies, 2))
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_detection_p_values_weight_the_chosen_probes():
    attributes = {"group": np.where(INDEX % 2, "case", "control")}
    config = config_of(
        INDEX % 2, {"column": "group", "case": "case", "control": "control"}, attributes
    )
    p = pl.when(pl.col("gene") == "G0").then(0.5).otherwise(0.001)
    pl.read_csv("a.csv").with_columns(p.alias(f"a{n}") for n in INDEX).write_csv("p.csv")
    config["studies"]["a"]["detection"] = "p.csv"
    result = analyse(load_studies(config), meta=[Choice("fixed-effect", {"weights": "detection"})])
    quality = np.array([0.05 ** (1 / np.log(2)), 1, 1])
    effect, se = np.transpose(
        [[row(t, "G0")[k] for k in ("effect", "se")] for t in result.studies.values()]
    )
    assert row(result.meta["fixed-effect"], "G0")["effect"] == pytest.approx(
        np.average(effect, weights=quality / se**2)
    )


@pytest.fixture
def published():
    """The example with its last study known only from a paper, and that study's true table."""
    config = example_config(merge={})
    truth = analyse(load_studies(config), de="student").studies["GSE900002"]
    del config["studies"]["GSE900002"]
    config["studies"]["paper"] = {"results": "paper.csv"}
    return config, truth


def pooled_with(config, *methods):
    return analyse(load_studies(config), results=load_results(config), meta=methods)


@pytest.mark.parametrize("columns", [{"statistic": "t"}, {"log2fc": "logFC", "p": "P.Value"}])
def test_a_published_table_gives_the_effects_of_its_samples(published, columns):
    config, truth = published
    truth.select("symbol", *columns).rename(columns | {"symbol": "Gene symbol"}).write_csv(
        "paper.csv"
    )
    without_sizes = pooled_with(config, "random-effects", "fisher").meta
    assert [table["studies"].max() for table in without_sizes.values()] == [3, 4]
    assert (
        "paper cannot give what random-effects needs" in without_sizes["random-effects"]["note"][0]
    )
    config["studies"]["paper"] |= {"n_case": 9, "n_control": 9}
    result = pooled_with(config, "random-effects")
    assert result.meta["random-effects"]["studies"].max() == 4
    both = result.studies["paper"].join(truth, on="gene")
    assert_allclose(both["effect"], both["statistic_right"] * (2 / 9) ** 0.5 * (1 - 3 / 63), 1e-6)


def test_a_list_of_significant_genes_joins_only_methods_that_allow_for_it(published, tmp_path):
    config, truth = published
    significant = truth.filter(pl.col("p") < 0.01)
    significant.select("symbol", "log2fc", "p").write_csv("paper.csv")
    config["studies"]["paper"] |= {"n_case": 9, "n_control": 9}
    config["meta"] = {"methods": ["vote-counting", "rank-aggregation", "fisher", "random-effects"]}
    assert "paper: A list of significant genes" in snakemake(tmp_path, config)
    tables = [read_tsv(f"out/meta/{name}.tsv") for name in config["meta"]["methods"]]
    assert [table["studies"].max() for table in tables] == [4, 4, 3, 3]
    assert tables[0]["votes_up"].max() == 4

    Path("paper.csv").write_text("\n".join(significant["symbol"]))
    two_sided = Choice("rank-aggregation", {"one_sided": False})
    tables = pooled_with(config, "vote-counting", two_sided).meta
    assert [table["studies"].max() for table in tables.values()] == [3, 4]


def test_a_cut_off_is_seen_in_the_fold_changes_and_genes_tested_overrides_it(published):
    config, truth = published
    large = truth.filter(pl.col("log2fc").abs() > 0.3).select("symbol", "log2fc", p=0.6)
    large.write_csv("paper.csv")
    assert not load_results(config)["paper"]["usable"].any()
    config["studies"]["paper"]["genes_tested"] = large.height
    assert load_results(config)["paper"]["usable"].all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "outcome: survival",
            "GSE1: `column` does not go with `outcome: survival`, which takes time",
        ),
        ("de: {method: cox}", "de.method: cox does not suit a two-class outcome. These do: limma"),
        ("meta: {methods: [min-mcc]}", "min-mcc does not suit a two-class.*random-effects"),
        ("de: {method: welch}", "GSE1: welch does not suit `batch`"),
        ("meta: {methods: [bootstrap]}", "GSE1: bootstrap does not suit `batch`"),
        ("meta: {methods: [{name: reml, effect: odds-ratio}]}", "method: logistic"),
        ("meta: {methods: [{name: reml, weights: detection}]}", "needs a study with `detection:`"),
        ("meta: {moderators: [tissue]}", 'must have "tissue"'),
        ("contrasts: [[a, b]]", "GSE1: with `contrasts`, give `classes`"),
        ("contrasts: [a, b]", "`contrasts` must be pairs"),
    ],
)
def test_settings_that_do_not_go_together_are_refused_when_the_config_is_read(text, message):
    study = {"column": "a", "case": "b", "control": "c", "batch": "d"}
    with pytest.raises(InputError, match=message):
        load({"studies": {"GSE1": study}, "mirror": str(EXAMPLE)} | yaml.safe_load(text))
