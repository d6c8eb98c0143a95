"""The search for a signature, and the models."""

from functools import cached_property

import numpy as np
from sklearn.linear_model import ElasticNetCV
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

from benchmarks.speed.inputs import Many
from benchmarks.speed.jobs import Job
from benchmarks.speed.timing import Operation, Way
from crosscohort.design import Design
from crosscohort.interpret.prediction import centroids, elastic_net
from crosscohort.interpret.prediction.classification import classify
from crosscohort.interpret.prediction.concordance import concordance
from crosscohort.interpret.prediction.discovery import find_signature
from crosscohort.interpret.prediction.search import Terms, forward_search
from crosscohort.interpret.prediction.survival import ForwardCox
from crosscohort.stats.arrays import standardised, zero_filled


class Patients(Many):
    """All samples on 50 standardised genes, with outcomes of every kind that depend on ten."""

    candidates = property(lambda self: self.head(500).filled)
    case = property(lambda self: np.concatenate(self.cases))
    is_high = property(lambda self: self.measure > 0)
    classes = property(lambda self: np.digitize(self.measure, [-1, 1]))

    @cached_property
    def table(self):
        return np.hstack([zero_filled(standardised(x)) for x in self.head(50).matrices]).T.copy()

    @cached_property
    def _signal(self):
        return self.table[:, -10:] @ np.random.default_rng(0).normal(0.2, 0.3, 10)

    @cached_property
    def measure(self):
        return self._signal + np.random.default_rng(1).logistic(size=len(self.table))

    @cached_property
    def survival(self):
        rng = np.random.default_rng(2)
        span, limit = rng.exponential(np.exp(-self._signal)), rng.exponential(2, len(self.table))
        return np.column_stack([np.minimum(span, limit), span < limit])


def _search(candidates, batch, cases):
    studies = [(Terms.of(candidates[:, batch == n]), case) for n, case in enumerate(cases)]
    return forward_search(studies, np.arange(500) < 250, -1, 10)


_SEARCH = """parts <- lapply(split(seq_along(batch), batch), function(own)
  list(candidates[, own], case[own] == 1))
auc <- function(part, chosen) {
  side <- function(own) if (length(own)) colMeans(part[[1]][own, , drop = FALSE]) else 0
  score <- side(chosen[chosen <= 250]) - side(chosen[chosen > 250])
  (mean(rank(score)[part[[2]]]) - (sum(part[[2]]) + 1) / 2) / sum(!part[[2]])
}
# timed
which.max(sapply(5:500, function(gene) mean(sapply(parts, auc, c(1:4, gene)))))"""
# rbsurv's loop, with survival's fastest entry point: two of its ten splits, at each of five steps.
_FORWARD_COX = """y <- Surv(survival[, 1], survival[, 2]); n <- nrow(table)
fit <- function(own, chosen, init = NULL, steps = 20) coxph.fit(table[own, chosen, drop = FALSE],
  y[own], NULL, NULL, init, coxph.control(iter.max = steps), NULL, "efron", NULL, resid = FALSE)
# timed
for (step in 1:5) for (held in list(sample(n, n / 3), sample(n, n / 3))) for (gene in step:50) {
  chosen <- c(seq_len(step - 1), gene)
  fit(held, chosen, fit(-held, chosen)$coefficients, 0)$loglik[1]
}"""


def _glmnet(outcome, family):
    tuning = "alpha = 0.5, nfolds = 5, nlambda = 20, lambda.min.ratio = 0.01"
    return [Way("glmnet", f'glmnet::cv.glmnet(table, {outcome}, family = "{family}", {tuning})')]


def _tried(model):
    return lambda table, is_high: model().fit(table, is_high).predict(table)


def _searched_centroids():
    return GridSearchCV(NearestCentroid(), {"shrink_threshold": np.linspace(0.1, 6, 30)})


_SIGNATURE = Job("signature", {"signature": {"method": "forward-search", "fdr": 1}})
_CLASSIFIER = Job("classifier", {"classifier": {"methods": ["elastic-net", "dlda"]}})
_NET = elastic_net.ElasticNetClassifier

PREDICTION = [
    Operation("forward search, 10 steps", _search, [Way("plain R", _SEARCH, times=10)]),
    Operation(
        "AUC and its interval",
        lambda table, is_high: concordance(table[:, 0], Design(is_high)).interval(),
        [Way("pROC", "pROC::ci.auc(is_high, table[, 1], quiet = TRUE)")],
    ),
    Operation("`dlda`", _tried(centroids.DiagonalLDA), [Way("scikit-learn", _tried(GaussianNB))]),
    Operation(
        "`compound-covariate`",
        _tried(centroids.CompoundCovariate),
        [Way("scikit-learn", _tried(NearestCentroid))],
    ),
    Operation(
        "`shrunken-centroids`",
        _tried(centroids.ShrunkenCentroids),
        [Way("scikit-learn", _tried(_searched_centroids))],
    ),
    Operation("`elastic-net`, two classes", _tried(_NET), _glmnet("is_high", "binomial")),
    Operation(
        "`elastic-net`, three classes",
        lambda table, classes: _NET().fit(table, classes),
        _glmnet("classes", "multinomial"),
    ),
    Operation(
        "`elastic-net`, continuous",
        lambda table, measure: elastic_net.ElasticNetRegressor().fit(table, measure),
        [
            Way(
                "scikit-learn, which it calls",
                lambda table, measure: ElasticNetCV(eps=0.01, alphas=20).fit(table, measure),
            )
        ],
    ),
    Operation(
        "`elastic-net`, survival",
        lambda table, survival: elastic_net.ElasticNetCox().fit(table, survival),
        _glmnet("Surv(survival[, 1], survival[, 2])", "cox"),
    ),
    Operation(
        "`rbsurv`",
        lambda table, survival: ForwardCox(max_genes=5).fit(table, survival),
        [Way("`coxph.fit`", _FORWARD_COX, times=5)],
    ),
    Operation(
        "a signature, validated", lambda studies: find_signature(studies, fdr=1), job=_SIGNATURE
    ),
    Operation(
        "two classifiers, validated",
        lambda studies: classify(studies, methods=["elastic-net", "dlda"]),
        job=_CLASSIFIER,
    ),
]
