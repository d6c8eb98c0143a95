import numpy as np
import pytest
from numpy.testing import assert_allclose

from crosscohort.qc.arrays import check_arrays
from crosscohort.qc.duplicates import repeated_samples

NAMES = [f"a{index}" for index in range(16)]


def healthy():
    rng = np.random.default_rng(0)
    return rng.normal(8, 2, (2000, 1)) + rng.normal(0, 0.4, (2000, 16))


def test_summaries_equal_numpys():
    values = healthy()
    table = check_arrays(values, NAMES).table
    assert_allclose(table["q75"], np.quantile(values, 0.75, axis=0))
    assert_allclose(table["correlation"][0], np.median(np.corrcoef(values.T)[0, 1:]))
    assert not table["flagged"].any()


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda x: x + np.random.default_rng(1).normal(0, 1, x.size), "low correlation"),
        (lambda x: x + 2, "median"),
        (lambda x: 8 + (x - 8) / 3, "spread"),
        (lambda x: np.where(np.arange(x.size) % 2, x, np.nan), "missing"),
        (lambda x: x * np.nan, "missing"),
    ],
)
def test_a_spoilt_array_is_flagged_with_its_reason(spoil, reason):
    values = healthy()
    values[:, 3] = spoil(values[:, 3])
    (flagged,) = check_arrays(values, NAMES).table.filter("flagged").rows(named=True)
    assert flagged["sample"] == "a3"
    assert reason in flagged["reason"]


def test_a_small_group_that_really_differs_is_not_flagged():
    values = healthy()
    values[:, :2] += np.random.default_rng(2).normal(0, 1, (2000, 1))
    assert not check_arrays(values, NAMES).table["flagged"].any()


def test_the_earliest_series_keeps_a_repeated_accession():
    samples = {"mine": ["GSM1.CEL", "S1"], "GSE10": ["GSM1", "GSM12"], "alias": ["GSM1", "S1"]}
    assert repeated_samples(samples, {"alias": "GSE9"}) == {
        "mine": {"GSM1.CEL": ("alias", "GSM1")},
        "GSE10": {"GSM1": ("alias", "GSM1")},
        "alias": {},
    }
