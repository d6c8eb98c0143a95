import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from scipy import stats

from crosscohort.config.prediction import Signature as Settings
from crosscohort.design import Design
from crosscohort.errors import InputError
from crosscohort.interpret.prediction import evidence
from crosscohort.interpret.prediction.discovery import find_signature
from crosscohort.interpret.prediction.search import Terms, forward_search
from crosscohort.interpret.prediction.signature import Signature
from crosscohort.loading import load_studies
from crosscohort.report.signature import signature_chapter
from tests.helpers import ROOT, make_study, matrix, needs_real_data, null_studies, reference
from tests.real import collection

SAVED = ROOT / "tests" / "formats" / "signature-1.json"


def studies_with_signal(seed, size=1.3):
    effects = np.zeros((200, 4))
    effects[:8], effects[8:16] = size, -size
    return null_studies(np.random.default_rng(seed), 200, effects=effects)


def test_the_search_agrees_with_metaintegrator():
    samples, expected = reference("in/samples"), reference("out/forward_search")
    studies = [
        (
            Terms.of(matrix(f"in/study{k}")[:30], "geometric"),
            samples.filter(study=k)["case"].to_numpy() == 1,
        )
        for k in range(1, 6)
    ]
    rows, aucs = zip(*forward_search(studies, np.arange(30) < 15, 0, 30), strict=True)
    assert [f"g{row + 1:03d}" for row in rows] == expected["gene"].to_list()
    assert_allclose(np.array(aucs) * samples.height, expected["weighted_auc_sum"], rtol=1e-6)


@given(st.integers(0, 1000))
def test_the_search_optimises_the_score_that_is_saved(seed):
    rng, case = np.random.default_rng(seed), np.arange(14) < 6
    values, is_up = rng.integers(-3, 4, (2, 8, 14)) * 12.0, rng.random(8) < 0.5
    values[0, rng.random(8) < 0.3] = np.nan

    def auc(rows):
        genes = pl.DataFrame({"direction": np.where(is_up[rows], "up", "down")})
        scores = np.nan_to_num([Signature(genes).scores(each[rows]) for each in values]).round(9)
        return np.mean(stats.rankdata(scores, axis=1)[:, case].sum(axis=1) - 21) / 48

    chosen, best = [], 0.5
    for row, reached in forward_search([(Terms.of(each), case) for each in values], is_up, 0, 3):
        rivals = [auc([*chosen, other]) for other in range(8) if other not in chosen]
        assert_allclose([auc([*chosen, row]), max(rivals)], reached)
        assert reached > best
        chosen, best = [*chosen, row], reached


def test_validation_takes_ratios_gaps_and_absent_genes_and_changes_nothing():
    *discovery, whole = studies_with_signal(0)
    clean = find_signature(discovery, [whole])
    assert set(clean.genes["gene"]) <= set(whole.genes["gene"][:16])
    assert clean.validation["auc"][0] > 0.85
    ratios = replace(whole, name="ratios", values=whole.values - whole.values.mean(axis=1)[:, None])
    first = (whole.genes["gene"] == clean.genes["gene"][0]).to_numpy()
    lacking = replace(
        whole, name="lacking", values=whole.values[~first], genes=whole.genes.filter(~first)
    )
    # A gap in a bright gene must not move its sample by that gene's level.
    gaps = replace(whole, name="gaps", values=whole.values + 100 * first[:, None])
    gaps.values[first, :2] = np.nan
    found = find_signature(discovery, [ratios, lacking, gaps])
    assert_frame_equal(found.genes, clean.genes)
    assert found.validation["study"].to_list() == ["ratios", "lacking", "gaps", "pooled"]
    assert found.validation["auc"][0] == clean.validation["auc"][0]
    assert found.validation["missing"][1] == clean.genes["symbol"][0]
    assert found.validation["auc"].min() > 0.8
    with pytest.raises(InputError, match=r"ratios: .* no geometric mean"):
        find_signature(discovery, [ratios], score="geometric")


def test_a_study_left_out_is_scored_as_if_it_were_for_validation():
    studies = studies_with_signal(1)
    inside = find_signature(studies).leave_one_out.filter(genes="signature", study="s0")
    assert_frame_equal(inside.drop("genes"), find_signature(studies[1:], studies[:1]).validation[0])


def test_of_many_studies_each_is_scored_once_without_its_whole_group(monkeypatch):
    monkeypatch.setattr(evidence, "MOST_FOLDS", 2)
    studies = studies_with_signal(1)
    inside = find_signature(studies).leave_one_out.filter(genes="signature").drop("genes")
    assert inside["study"].to_list() == [*(study.name for study in studies), "pooled"]
    assert_frame_equal(inside[:-1:2], find_signature(studies[1::2], studies[::2]).validation[:-1])


def test_a_sample_in_discovery_does_not_also_validate():
    *discovery, last = studies_with_signal(2)
    discovery[0].samples[0], last.samples[0] = "GSM1", "GSM1.CEL"
    assert find_signature(discovery, [last]).validation["samples"][0] == len(last.samples) - 1


def test_permuted_labels_give_chance_though_the_search_fits_them():
    rng, studies = np.random.default_rng(0), studies_with_signal(3)
    aucs = []
    for _ in range(10):
        shuffled = [replace(study, design=study.design.shuffled(rng)) for study in studies]
        found = find_signature(shuffled[1:], shuffled[:1], fdr=1, meta="fixed-effect", max_genes=6)
        left_out = found.leave_one_out.filter(study="pooled")["auc"]
        aucs.append([found.genes["training_auc"][-1], found.validation["auc"][0], *left_out])
    mean, error = np.mean(aucs, axis=0), stats.sem(aucs)
    assert mean[0] > 0.85
    assert (np.abs(mean[1:] - 0.5) < 3 * error[1:]).all()


def test_no_finding_gives_a_message_and_empty_tables(tmp_path):
    *discovery, last = studies_with_signal(4, size=0)
    found = find_signature(discovery, [last])
    assert found.genes.is_empty()
    assert found.validation["auc"].to_list() == [None, None]
    chapter = signature_chapter(found, Settings(), 0.05, "random-effects", tmp_path / "s.json")
    assert "no gene is a finding" in chapter.summary[0]
    assert "<code>signature.fdr</code>" in chapter.html


def test_one_study_alone_shows_no_auc(tmp_path):
    found = find_signature(studies_with_signal(5)[2:3])
    chapter = signature_chapter(found, Settings(), 0.05, "limma", tmp_path / "s.json")
    assert found.genes.height
    assert "AUC" not in chapter.html + "".join(chapter.summary)
    assert "role: validation" in chapter.doubts[0][1]


def test_a_signature_that_only_reflects_age_adds_nothing_to_it():
    rng, case = np.random.default_rng(6), np.arange(120) < 60

    def study(name, through_age):
        age = rng.normal(size=120) + 1.5 * case
        values = rng.normal(size=(50, 120))
        values[:5] += age if through_age else 1.5 * case
        return make_study(name, values, Design(case, covariates=age[:, None]))

    table = find_signature(
        [study("found", False)], [study("age", True), study("own", False)]
    ).covariates
    assert table["p"][0] > 0.05 > 1e-10 > table["p"][1]
    gain = table["auc_both"] - table["auc_covariates"]
    assert gain[0] < 0.02 < 0.08 < gain[1]


def test_a_score_rests_on_its_own_sample_and_the_file_keeps_it(tmp_path):
    signature = Signature.load(SAVED)
    values = np.array([[9, 7, np.nan], [5, np.nan, np.nan], [4, 1, np.nan], [2, 3, np.nan]])
    assert_allclose(signature.scores(values), [7 - 3, 7 - 2, np.nan])
    assert signature.table(values[:, 1:2], ["b"]).row(0) == ("b", 5, None, 3)
    signature.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(SAVED.read_text())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade"),
        ('"down"', '"sideways"', "not a whole"),
        ('"900000002"', '"900000001"', "not a whole"),
        ('["OLD1"]', "[[]]", "not a whole"),
        ('["OLD1"]', '"OLD1"', "not a whole"),
        ('["OLD1"]', "[" * 50_000, "not a whole"),
        ("]\n}", "", "not a whole"),
    ],
    ids=lambda text: text[:12],
)
def test_a_damaged_signature_is_refused(tmp_path, old, new, message):
    (tmp_path / "s.json").write_text(SAVED.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        Signature.load(tmp_path / "s.json")


@needs_real_data
def test_bladder_stage_is_predicted_in_a_study_left_out():
    config = collection("bladder_stage", case="invasive", control="superficial")
    found = find_signature(load_studies(config))
    assert found.leave_one_out.filter(genes="signature", study="pooled")["ci_low"][0] > 0.75
