"""The tests of one study, and the checks that it gets on its own."""

import numpy as np
import pylimma
from scipy import stats

from benchmarks.speed import plain
from benchmarks.speed.jobs import Job
from benchmarks.speed.timing import Operation, Way
from crosscohort.de.methods import METHODS
from crosscohort.de.surrogates import with_surrogates
from crosscohort.design import Design
from crosscohort.method import Choice
from crosscohort.qc.arrays import check_arrays
from crosscohort.qc.confounding import check_attributes
from crosscohort.qc.labels import check_groups, check_sex
from crosscohort.qc.likeness import within


def _test(name, *peers, options=None, outcome="two-class", label="", surrogates=0, subject=False):
    test = METHODS.load(Choice(name, options or {}))

    def ours(x, case, days, event, classes, subject, is_repeated=subject):
        design = {
            "two-class": Design(case, subject=subject if is_repeated else None),
            "continuous": Design(measure=days),
            "multi-class": Design(classes=classes.astype(str)),
            "survival": Design(time=days, event=event),
        }[outcome]
        if surrogates:
            design = with_surrogates(x, Design(case, surrogates=surrogates), plain.RNG)
        return test(x, design)

    config = {"outcome": outcome, "de": {"method": {"name": name} | (options or {})}}
    study = {"subject": "subject"} if subject else {"surrogates": surrogates} if surrogates else {}
    return Operation(f"`{name}`{label}", ours, list(peers), Job("study", config, study))


def _scipy_t(is_equal):
    def test(filled, case):
        return stats.ttest_ind(filled[:, case], filled[:, ~case], axis=1, equal_var=is_equal)

    return Way("scipy", test)


def _pylimma(x, case):
    return pylimma.e_bayes(pylimma.lm_fit(x, np.column_stack([np.ones(case.size), case])))


def _bayes_factor(interval):
    call = f"BayesFactor::ttest.tstat(t[i], sum(case), sum(!case), {interval})"
    prepared = "t <- genefilter::rowttests(filled, factor(case))$statistic"
    return Way("BayesFactor", f"{prepared}\n# timed\nrows(filled, function(i) {call})", 1)


_PEARSON = Way("scipy", lambda filled, days: stats.pearsonr(filled, days, axis=1))
_MAX_T = Way("multtest", 'multtest::mt.maxT(x, case, test = "t.equalvar", B = 100)', 1, 10)
_COX = Way(
    "`coxph.fit`",
    """y <- Surv(days, event); control <- coxph.control()
    # timed
    rows(filled, function(i)
      coxph.fit(matrix(filled[i, ]), y, NULL, NULL, NULL, control, NULL, "efron", NULL, FALSE))""",
    1,
)

TESTS = [
    _test(
        "limma", Way("pylimma", _pylimma, 1), Way("limma", "eBayes(lmFit(x, cbind(1, case)))", 1)
    ),
    _test(
        "limma",
        Way("limma", "eBayes(lmFit(x, cbind(1, case)), trend = TRUE, robust = TRUE)"),
        options={"trend": True, "robust": True},
        label=", trend and robust",
    ),
    _test(
        "limma",
        Way("limma", "duplicateCorrelation(x, cbind(1, case), block = subject)", 1),
        label=", subject",
        subject=True,
    ),
    _test(
        "limma",
        Way("sva", "sva::sva(filled, cbind(1, case), n.sv = 2)", 1, fewest=3000),
        label=", surrogates",
        surrogates=2,
    ),
    _test(
        "moderated-f",
        Way("limma", "eBayes(lmFit(x, model.matrix(~factor(classes)))[, 2:3])", 1),
        outcome="multi-class",
    ),
    _test(
        "student",
        _scipy_t(True),
        Way("genefilter", "genefilter::rowttests(x, factor(case), na.rm = TRUE)"),
    ),
    _test("welch", _scipy_t(False)),
    _test("cyber-t", Way("plain", plain.cyber_t)),
    _test("regression", _PEARSON, outcome="continuous"),
    _test("correlation", _PEARSON, outcome="continuous"),
    _test("permutation", _MAX_T),
    _test("korn", _MAX_T),
    _test("bootstrap", Way("plain", plain.bootstrap_t, times=500)),
    _test(
        "sam",
        Way(
            "samr",
            """samr::samr(list(x = filled, y = case + 1, logged2 = TRUE), "Two class unpaired",
              nperms = 100, s0 = 0.1)""",
            1,
            10,
            fewest=500,
        ),
    ),
    _test(
        "logistic",
        Way(
            "`glm.fit`",
            "rows(filled, function(i) glm.fit(cbind(1, filled[i, ]), case, family = binomial()))",
            1,
        ),
    ),
    _test("cox", _COX, outcome="survival"),
    _test("log-rank", _COX, outcome="survival"),
    _test("jzs", _bayes_factor("NULL")),
    _test("savage-dickey", _bayes_factor("c(0, Inf)"), options={"restrict": "up"}),
    _test("best", Way("plain, mode only", plain.best_modes, 1)),
]

_IN_THE_STUDY_JOB = Job("study")
CHECKS = [
    Operation(name, ours, [Way("plain", *peer)], _IN_THE_STUDY_JOB)
    for name, ours, *peer in (
        ("arrays", lambda x, study: check_arrays(x, study.samples), plain.array_measures),
        ("copies in a study", within, plain.partial_correlations),
        ("group labels", check_groups, plain.one_left_out, 0, lambda case: case.size),
        ("sex", check_sex, plain.sexes),
        ("confounding", lambda study: check_attributes(study, []), plain.associations),
    )
]
