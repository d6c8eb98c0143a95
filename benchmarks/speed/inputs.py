"""Studies to time on: simulated ones of unequal sizes with missing values, and public ones."""

from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np
import polars as pl
from scipy import stats

from crosscohort.analysis import analyse
from crosscohort.design import Design
from crosscohort.loading import load_studies
from crosscohort.merge.batches import Batches
from crosscohort.stats.arrays import row_means
from crosscohort.study import Study, values_of
from tests.real import two_class

GENES = 20_000
# Studies, and the mean number of samples in each.
SIZES = {"small": (4, 20), "usual": (10, 100), "large": (100, 100), "real": None}
_SHARES = (1, 0.6, 1.4, 1, 0.4, 1.6, 0.7, 1.3, 0.85, 1.15)
_SEX_GENES = ["XIST", "RPS4Y1", "DDX3Y", "EIF1AY"]


def simulated(index, samples, genes=GENES):
    """Two platforms take turns, and one lacks 5% of the genes. Every fourth lacks 1% of values."""
    shared, rng = np.random.default_rng(0), np.random.default_rng([1, index])
    level, loadings = shared.normal(8, 2, (genes, 1)), shared.normal(0, 0.15, (genes, 5))
    sd = shared.lognormal(-1, 0.4, (genes, 1))
    effect = (shared.random(genes) < 0.1) * shared.normal(0, 0.6, genes)
    case = rng.permutation(samples) < samples * (0.4 + index % 3 / 10)
    values = rng.standard_normal((genes, samples)) * (1 + (rng.random((genes, samples)) < 0.02))
    values += np.outer(rng.normal(effect, 0.1), case) + loadings @ rng.normal(size=(5, samples))
    values = values * sd + level + np.random.default_rng(index % 2).normal(0, 0.7, (genes, 1))
    is_male = np.arange(samples) % 2
    values[:4] += 4 * np.array([1 - is_male, *[is_male] * 3])
    if index % 4 == 1:
        values[rng.random(values.shape) < 0.01] = np.nan
    names = pl.DataFrame({"gene": [*_SEX_GENES, *(f"G{n:05}" for n in range(4, genes))]})
    kept = np.arange(genes) % 20 < 20 - index % 2
    attributes = {"sex": [("female", "male")[each] for each in is_male]}
    attributes |= {f"a{n}": [*map(str, rng.integers(0, 2 + n, samples))] for n in range(10)}
    return Study(
        f"s{index:03}",
        values[kept],
        names.with_columns(symbol="gene").filter(kept),
        [f"s{index}x{n}" for n in range(samples)],
        Design(case),
        attributes=attributes,
    )


@cache
def _public():
    return load_studies(two_class()["bladder_stage"])


def _head(study, genes):
    return replace(study, values=study.values[:genes], genes=study.genes[:genes])


def filled(values):
    return np.nan_to_num(np.where(np.isnan(values), row_means(values)[:, None], values))


class One:
    """A study, with outcomes of every kind. It is made only if it is timed."""

    def __init__(self, make, samples, has_gaps):
        self._make, self.weight, self.has_gaps = make, samples, has_gaps
        rng, place = np.random.default_rng(samples), np.arange(samples)
        self.days, self.event = rng.exponential(1000, samples).round() + 1, place % 5 < 3
        self.classes, self.subject = place % 3, place // 2

    study = cached_property(lambda self: self._make())
    x = property(lambda self: self.study.values)
    filled = property(lambda self: filled(self.x) if self.has_gaps else self.x)
    case = property(lambda self: self.study.design.case)
    genes = property(lambda self: self.study.genes.height)

    def head(self, genes):
        return One(partial(_head, self.study, genes), self.weight, self.has_gaps)


class Many:
    """All studies. Their tables are genes by studies."""

    weight, has_gaps = 1, True

    def __init__(self, studies):
        self.studies, self.count = studies, len(studies)

    summaries = cached_property(lambda self: analyse(self.studies, meta=[]).summaries)
    genes = property(lambda self: self.summaries.genes.height)
    g = cached_property(lambda self: np.nan_to_num(self.summaries["effect"].T))
    v = cached_property(lambda self: np.nan_to_num(self.summaries["se"].T ** 2, nan=1e4))
    p = cached_property(lambda self: np.nan_to_num(np.exp(self.summaries["log_p"].T), nan=0.5))
    ranks = cached_property(lambda self: stats.rankdata(self.p, axis=0))
    batch = property(lambda self: np.repeat(range(self.count), [len(c) for c in self.cases]))
    batches = property(lambda self: Batches(self.batch, [study.name for study in self.studies]))
    cases = property(lambda self: [study.design.case for study in self.studies])
    filled = property(lambda self: np.hstack(self.matrices))
    turned = property(lambda self: np.ascontiguousarray(self.filled.T))

    @cached_property
    def three_classes(self):
        designs = (Design(classes=(np.arange(c.size) % 3).astype(str)) for c in self.cases)
        studies = [replace(s, design=d) for s, d in zip(self.studies, designs, strict=True)]
        return analyse(studies, meta=[]).summaries

    @cached_property
    def shared(self):
        every = pl.concat(study.genes["gene"] for study in self.studies).value_counts()
        return every.filter(count=self.count)["gene"].sort()

    @property
    def x(self):
        """Side by side, on the genes that all have."""
        return np.hstack([values_of(study, self.shared) for study in self.studies])

    @property
    def matrices(self):
        return [filled(values_of(study, self.shared)) for study in self.studies]

    def head(self, genes):
        return Many([_keeping(study, self.shared[:genes]) for study in self.studies])


def _keeping(study, genes):
    table = pl.DataFrame({"gene": genes, "symbol": genes})
    return replace(study, values=values_of(study, genes), genes=table)


def _sizes(studies, samples):
    return [round(samples * _SHARES[index % len(_SHARES)]) for index in range(studies)]


def each_study(size):
    """What works on one study at a time grows with its samples, so `large` is 10 of 1,000."""
    if size == "real":
        return [
            One(partial(replace, s), len(s.samples), np.isnan(s.values).any()) for s in _public()
        ]
    sizes = _sizes(*((10, 1000) if size == "large" else SIZES[size]))
    return [One(partial(simulated, i, n), n, i % 4 == 1) for i, n in enumerate(sizes)]


def studies_of(size):
    if size == "real":
        return _public()
    return [simulated(index, samples) for index, samples in enumerate(_sizes(*SIZES[size]))]
