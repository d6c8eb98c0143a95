import subprocess
from dataclasses import replace
from pathlib import Path

import anndata
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from crosscohort.analysis import analyse
from crosscohort.errors import InputError
from crosscohort.loading import load_matched
from crosscohort.merge import transform_file
from crosscohort.merge.transform import fit_lines, learn
from crosscohort.method import Choice
from tests.helpers import (
    REAL,
    ROOT,
    make_study,
    matrix,
    needs_real_data,
    read_tsv,
    reference,
    snakemake,
)
from tests.test_workflow import COMMAND

GENES = 400


class Platforms:
    """Three platforms, each a line for every gene; the first 40 genes are up by 2 in cases."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.level = rng.normal(8, 1.5, (GENES, 1))
        self.lines = {
            p: (rng.normal(0, 1, (GENES, 1)), rng.normal(1, 0.1, (GENES, 1))) for p in "ABC"
        }

    def truth(self, case):
        return (
            self.level
            + self.rng.normal(0, 0.6, (GENES, case.size))
            + np.outer(2 * (np.arange(GENES) < 40), case)
        )

    def measured(self, name, platform, truth, case):
        intercept, slope = self.lines[platform]
        study = make_study(
            name, intercept + slope * truth + self.rng.normal(0, 0.2, truth.shape), case
        )
        return replace(study, platform=platform)

    def matched(self, count=20):
        case = np.zeros(count, bool)
        truth = self.truth(case)
        return {platform: self.measured("m", platform, truth, case) for platform in "ABC"}

    def study(self, platform, cases, controls, shift=0):
        case = np.arange(cases + controls) < cases
        return self.measured(f"on{platform}", platform, self.truth(case) + shift, case)


@pytest.mark.parametrize(("estimator", "peer"), [("ols", "ols"), ("flmer", "mm")])
def test_the_lines_equal_matchmixers(estimator, peer):
    ours, theirs = (
        fit_lines(matrix("in/platform_a"), matrix("in/platform_a_on_b"), estimator),
        reference("out/matchmixer"),
    )
    assert_allclose(
        ours.select("intercept", "slope"),
        theirs.select(f"{peer}_intercept", f"{peer}_slope"),
        atol=1e-9,
    )


def test_a_constant_or_patchy_gene_spoils_no_other():
    x, y = matrix("in/platform_a").copy(), matrix("in/platform_a_on_b")
    x[0], x[1, :4], x[2] = 7, np.nan, np.nan
    assert fit_lines(x, y, "flmer")["slope"].is_null().arg_true().to_list() == [2]


def test_pairs_that_do_not_match_are_refused():
    matched = Platforms(0).matched()
    matched["A"].values[:, [3, 4]] = matched["A"].values[:, [4, 3]]
    with pytest.raises(
        InputError, match=r"A and C: 2 of 20 pairs do not match: m_3 \(most like m_4"
    ):
        learn(matched, "C")


@pytest.mark.parametrize("trouble", ["none", "few matched", "lab effect", "other tissue"])
def test_a_confounded_contrast_holds_its_error_rate(trouble):
    shares, found = [], 0
    for seed in range(25):
        world = Platforms(seed)
        transform = learn(world.matched(5 if trouble == "few matched" else 20), "C")
        shift = world.rng.normal(0, 1, (GENES, 1))
        common = shift * (trouble == "other tissue")
        studies = [
            world.study("A", 30, 0, common + 0.3 * shift * (trouble == "lab effect")),
            world.study("B", 0, 30, common),
        ]
        table = analyse(studies, meta=[], merge=["matchmixer"], transform=transform).merge[
            "matchmixer"
        ]
        genes = table.filter(pl.col("fdr") <= 0.05)["gene"].str.slice(1).cast(int)
        shares.append((genes > 40).sum() / max(genes.len(), 1))
        found += (genes <= 40).sum()
    assert np.mean(shares) < 0.06
    assert found > (25 if trouble == "few matched" else 500)


def test_genes_that_transform_poorly_can_go_to_meta_analysis():
    world = Platforms(1)
    matched, studies = world.matched(), [world.study("A", 8, 8), world.study("C", 8, 8)]
    matched["A"].values[0] = world.rng.normal(8, 1, 20)
    result = analyse(
        studies,
        meta=["fixed-effect"],
        merge=[Choice("matchmixer", {"min_r2": 0.4})],
        transform=learn(matched, "C"),
    )
    (poor,) = result.merge["matchmixer"].filter(source="meta").rows(named=True)
    assert poor["p"] == pytest.approx(result.meta["fixed-effect"].filter(gene="g001")["p"].item())


def test_a_version_1_transform_still_opens_and_a_damaged_one_is_named():
    saved = ROOT / "tests" / "formats" / "transform-1.json"
    values = transform_file.load(saved).apply(
        "A", pl.DataFrame({"gene": ["2", "9"]}), np.array([[4.0], [1]])
    )
    assert_allclose(values, [[-1 + 1.5 * 4], [np.nan]])
    for text, message in (
        (saved.read_text()[:-30], "not a whole"),
        (saved.read_text().replace('"version": 1', '"version": 99'), "Upgrade"),
    ):
        Path("t.json").write_text(text)
        with pytest.raises(InputError, match=f"t.json: .*{message}"):
            transform_file.load(Path("t.json"))


def written(study, name):
    study.genes.select("gene").hstack(pl.DataFrame(study.values, schema=study.samples)).write_csv(
        f"{name}.csv"
    )
    pl.DataFrame({"sample": study.samples, "group": study.design.groups, "a/b": "x"}).write_csv(
        f"{name}.s.csv"
    )
    return {"expression": f"{name}.csv", "samples": f"{name}.s.csv", "scale": "log2"}


def test_the_workflow_learns_tests_saves_and_reuses_a_transform(tmp_path):
    world = Platforms(2)
    cases = world.study("A", 12, 0)
    studies = {
        "A": written(cases, "cases") | {"column": "group", "case": "case"},
        "controls": written(world.study("B", 0, 12), "controls")
        | {"column": "group", "control": "control", "attributes": {"platform": "B"}},
    }
    config = {"output": "out", "genes": {"reference": "none"}, "studies": studies}
    assert "cannot be separated" in snakemake(
        tmp_path, config | {"merge": {"methods": ["combat"]}}, check=False
    )
    matched = {name: written(study, f"matched{name}") for name, study in world.matched().items()}
    assert "rests on the transform" in snakemake(
        tmp_path, config | {"merge": {"methods": ["matchmixer"], "matched": matched}}
    )
    table = read_tsv("out/merge/matchmixer/de.tsv")
    assert set(table["gene"].head(30)) < {f"g{n:03d}" for n in range(1, 41)}
    assert read_tsv("out/merge/matchmixer/evidence.tsv")["matched_rmsd"].item() < 0.35
    data = anndata.read_h5ad("out/merge/matchmixer/expression.h5ad")
    assert data.obs["group"].tolist() == ["case"] * 12 + ["control"] * 12

    saved = "out/merge/matchmixer/transform.json"
    snakemake(
        tmp_path,
        config
        | {"output": "again", "merge": {"methods": [{"name": "matchmixer", "transform": saved}]}},
        "merge",
    )
    assert read_tsv("again/merge/matchmixer/de.tsv").equals(table)
    pl.read_csv("cases.csv")[:, :2].write_csv("one.csv")
    subprocess.run(
        [COMMAND, "apply", saved, "A", "one.csv", "moved.tsv"], check=True, capture_output=True
    )
    assert_allclose(read_tsv("moved.tsv")[:, 2], data.X[0], atol=1e-6)


@needs_real_data
def test_the_published_nci60_mix_up_is_refused_and_the_mended_set_is_not():
    def matched(folder):
        files = {
            p: {
                k: str(REAL / "matched" / folder / f"{p}.{k}.tsv{z}")
                for k, z in (("expression", ".gz"), ("samples", ""))
            }
            for p in ("GPL96", "GPL570")
        }
        studies = {"unused": files["GPL96"] | {"column": "a", "case": "b", "control": "c"}}
        return load_matched({"studies": studies, "mirror": str(REAL), "merge": {"matched": files}})

    assert learn(matched("nci60"), "GPL570").maps["GPL96"].height > 4500
    with pytest.raises(InputError, match=r"2\d of 58 pairs do not match"):
        learn(matched("nci60_as_published"), "GPL570")
