from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from crosscohort.design import Design
from crosscohort.interpret.patterns import courses, heatmap
from crosscohort.report.patterns import chapter
from tests.helpers import make_study, matrix, null_studies, reference
from tests.interpreting import summaries


def test_the_tree_is_that_of_hclust():
    study = make_study("s", matrix("in/study4"), np.arange(20) % 2 > 0)
    shown = heatmap(summaries(study), study.genes.head(40))
    assert_allclose(shown.tree[:, 2], reference("out/r_heatmap")["height"])


def test_each_cell_is_its_gene_in_its_sample_in_sds_of_the_study():
    first, second = null_studies(np.random.default_rng(1), 12, [(4, 3), (3, 3)])
    second = replace(second, values=second.values[1:], genes=second.genes[1:])
    shown = heatmap(summaries(first, second), first.genes)
    cell = shown.genes["gene"].index_of("g005"), shown.samples["sample"].index_of("s1_2")
    own = second.values[3]
    assert_allclose(shown.values[cell], (own[2] - own.mean()) / own.std(ddof=1))
    assert np.isnan(shown.values[shown.genes["gene"].index_of("g001"), 7:]).all()
    assert shown.samples["group"].to_list()[:7] == ["control"] * 3 + ["case"] * 4


@pytest.mark.parametrize("two_groups", [False, True])
def test_planted_shapes_are_found_across_studies_with_other_times_and_genes(two_groups):
    rng, truth, studies = np.random.default_rng(2), np.repeat([0, 1, 2], [40, 30, 20]), []
    for name, times in (("a", [0, 2, 4, 6, 8]), ("b", [0, 3, 5, 8])):
        time, subject = np.tile(times, 6) / 8, np.arange(6).repeat(len(times))
        case = subject < 3 if two_groups else None
        shapes = np.array([time, -time, np.sin(np.pi * time)])[truth]
        values = shapes * case + 3 * time if two_groups else shapes
        values = values + rng.normal(0, 0.1, values.shape) + rng.normal(size=(90, 6))[:, subject]
        values[rng.random(values.shape) < 0.03] = np.nan
        studies.append(make_study(name, values, Design(case, time=time, subject=subject)))
    studies[1] = replace(studies[1], values=studies[1].values[::2], genes=studies[1].genes[::2])
    found = courses(summaries(*studies), studies[0].genes, 3)
    assert found.genes.sort("gene")["cluster"].to_list() == (truth + 1).tolist()
    assert found.centres.filter(cluster=1, study="b")["mean"].is_sorted()
    if two_groups:
        assert "g0" in chapter(None, found, True, [], Path("c.json")).html
        nothing = courses(summaries(*studies), studies[0].genes.clear(), 3)
        assert "no finding" in chapter(None, nothing, False, [], Path("c.json")).html


def test_a_gap_gives_the_course_that_leaving_its_sample_out_gives():
    rng, time = np.random.default_rng(3), np.arange(30.0) % 5
    whole = make_study("s", rng.normal(size=(1, 30)) + np.sin(time), Design(time=time))
    gapped = replace(whole, values=np.where(np.arange(30) == 7, np.nan, whole.values))
    first, second = (
        courses(summaries(study), study.genes, 1).centres["mean"]
        for study in (gapped, whole.take(np.arange(30) != 7))
    )
    assert_allclose(first, second, atol=1e-5)
