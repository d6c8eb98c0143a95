"""The ways to combine studies' tests, and the checks across studies."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from pymare import estimators
from scipy import stats

from benchmarks.speed import plain
from benchmarks.speed.jobs import Job
from benchmarks.speed.timing import Operation, Way
from crosscohort.appraise.agreement import pairwise
from crosscohort.appraise.influence import MOST_REFITS, influence
from crosscohort.appraise.quality import study_quality
from crosscohort.config.model import Significance
from crosscohort.meta.methods import METHODS
from crosscohort.meta.regression import moderate
from crosscohort.meta.table import usable_by
from crosscohort.method import Choice
from crosscohort.qc.duplicates import Identity, find_repeats
from crosscohort.qc.likeness import sketch


def _combination(name, *peers, outcome="two-class"):
    # The peers' p-value methods take one direction at a time.
    is_either = "one_sided" in METHODS[name].options and name != "replicated"
    choice = Choice(name, {"one_sided": False} if is_either else {})
    combine = METHODS.load(choice)

    def ours(usable):
        combined = combine(usable)
        return combined.details() if name == "metradisc" else combined

    def prepare(inputs):
        """Choose the usable studies beforehand, as the peers' tables are made beforehand."""
        given = inputs.three_classes if outcome == "multi-class" else inputs.summaries
        inputs.usable = usable_by(given, choice)

    config = {"outcome": outcome, "meta": {"methods": [name]}}
    return Operation(f"`{name}`", ours, list(peers), Job("meta_method", config), prepare)


def _pymare(estimator, columns=lambda count: np.ones((count, 1))):
    def fit(g, v, count):
        fitted = estimator.fit(y=g.T, v=v.T, X=columns(count)).params_
        z = fitted["fe_params"][-1] / np.sqrt(fitted["inv_cov"][-1, -1])
        return 2 * stats.norm.sf(np.abs(z))

    return Way("pymare", fit)


def _scipy(method):
    return Way("scipy", lambda p: stats.combine_pvalues(p, method, axis=1))


def _metapod(call):
    return Way("metapod", f"columns <- split(p, col(p))\n# timed\nmetapod::parallel{call}")


def _shuffled(prepare, statistic):
    def run(p, ranks):
        return plain.shuffled_genes(prepare(p, ranks), statistic, 10)

    return Way("plain, 1,000 shuffles", run, times=100)


_SUM, _SPREAD = partial(np.sum, axis=1), partial(np.var, axis=1)
_OF_RANKS = _shuffled(lambda p, ranks: ranks, _SUM)
_OF_LOG_RANKS = _shuffled(lambda p, ranks: np.log(ranks), _SUM)

COMBINATIONS = [
    _combination("random-effects", Way("plain", plain.random_effects)),
    _combination("replicated", Way("plain", plain.replicated)),
    _combination("fixed-effect", _pymare(estimators.WeightedLeastSquares())),
    _combination("dersimonian-laird", _pymare(estimators.DerSimonianLaird())),
    _combination("reml", _pymare(estimators.VarianceBasedLikelihoodEstimator("reml"))),
    _combination(
        "paule-mandel",
        Way("metafor", 'rows(g, function(i) metafor::rma(g[i, ], v[i, ], method = "PM"))', 1),
    ),
    _combination("permutation", Way("plain", plain.permuted_z, times=1000)),
    _combination("bootstrap", Way("plain", plain.resampled_z, times=1000)),
    _combination("conlon", Way("plain", plain.conlon, 1)),
    _combination("fisher", _scipy("fisher"), _metapod("Fisher(columns)")),
    _combination("stouffer", _scipy("stouffer"), _metapod("Stouffer(columns)")),
    _combination("aw-fisher", Way("plain", plain.aw_fisher, 1)),
    _combination("minp", _scipy("tippett"), _metapod("Wilkinson(columns, min.n = 1)")),
    _combination("maxp", _metapod("Wilkinson(columns, min.prop = 1)")),
    _combination("rop", _metapod("Wilkinson(columns, min.prop = 0.7)")),
    _combination("edgington", Way("metap", "rows(p, function(i) metap::sump(p[i, ]))", 1)),
    _combination(
        "tpm",
        Way(
            "TFisher",
            "rows(p, function(i) TFisher::p.tpm(TFisher::stat.tpm(p[i, ], 0.05), count, 0.05))",
            1,
        ),
    ),
    _combination("vote-counting", _shuffled(lambda p, ranks: p < 0.01, _SUM)),
    _combination("min-mcc", Way("plain", plain.min_mcc, times=200), outcome="multi-class"),
    _combination("rank-product", _OF_LOG_RANKS),
    _combination("rank-sum", _OF_RANKS),
    _combination("product-of-ranks", _OF_LOG_RANKS),
    _combination("sum-of-ranks", _OF_RANKS),
    _combination("metradisc", _shuffled(lambda p, ranks: ranks, _SPREAD)),
    _combination(
        "rank-aggregation",
        Way("RobustRankAggreg", "RobustRankAggreg::aggregateRanks(rmat = ranks / nrow(ranks))", 1),
    ),
    Operation(
        "a moderator",
        lambda summaries: moderate(
            summaries, {name: str(n % 7) for n, name in enumerate(summaries.studies)}
        ),
        [_pymare(estimators.DerSimonianLaird(), lambda k: np.vander(np.arange(k) % 7.0, 2, True))],
        Job("moderator", {"meta": {"moderators": ["year"]}}),
    ),
]


def _duplicates(studies):
    return find_repeats(
        [
            Identity(
                s.name, s.samples, expression=(sketch(s), s.genes["gene"], partial(replace, s))
            )
            for s in studies
        ]
    )


CHECKS = [
    Operation(
        "duplicates across studies",
        _duplicates,
        [Way("plain", plain.best_matches)],
        Job("publish"),
    ),
    Operation(
        "agreement", pairwise, [Way("pandas", lambda g: pd.DataFrame(g).corr())], Job("quality")
    ),
    Operation(
        "IQC, CQC and AQC",
        lambda summaries: study_quality(summaries),
        [Way("plain", plain.study_measures)],
        Job("quality"),
    ),
    Operation(
        "leaving each study out",
        lambda summaries: influence(summaries, Choice("random-effects"), Significance()),
        [Way("plain", plain.random_effects, times=lambda count: 1 + min(count, MOST_REFITS))],
        Job("appraise"),
    ),
]
