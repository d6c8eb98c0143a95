"""Elastic nets whose first columns, the clinical covariates, bear no penalty (Zou and Hastie 2005).

scikit-learn has neither unpenalised columns nor Cox's model. So the covariates are regressed out
for its ElasticNetCV, and for classes and survival its solver takes each Newton step.
Columns should be standardised. Samples that share a value of `groups` stay in one fold.
"""

import warnings
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV, enet_path
from sklearn.model_selection import PredefinedSplit
from sklearn.utils.validation import check_is_fitted, validate_data

from crosscohort.interpret.prediction.centroids import LinearClassifier
from crosscohort.interpret.prediction.folds import deal
from crosscohort.interpret.prediction.likelihoods import Cox, Logistic
from crosscohort.interpret.prediction.survival import CoxModel
from crosscohort.stats.arrays import Floats

_ALPHAS, _SMALLEST_SHARE = 20, 0.01
_MOST_STEPS = 50
_PATIENCE = 3
_EXACT = 1e-9
_STALE = 0.3  # the root mean square by which the predictors may move
# Holds an unpenalised coefficient finite where its column separates the classes.
_RIDGE = 1e-5


class _Net:
    """Without an `alpha`, the one of 20 with the best cross-validated likelihood is taken."""

    def __init__(
        self,
        covariates: int = 0,
        l1_ratio: float = 0.5,
        alpha: float | None = None,
        folds: int = 5,
        random_state: int = 1,
    ):
        self.covariates, self.l1_ratio, self.alpha = covariates, l1_ratio, alpha
        self.folds, self.random_state = folds, random_state

    def _deal(self, strata: Any, groups: Any) -> Any:
        return deal(strata, groups, self.folds, np.random.default_rng(self.random_state))

    def _solve(
        self, x: Floats, model: Logistic | Cox, free: int, folds: Any
    ) -> tuple[Floats, float]:
        """The coefficients, and their alpha."""
        whole = _Path(x, model, free, self.l1_ratio)
        alphas = whole.largest_alpha * np.geomspace(1, _SMALLEST_SHARE, _ALPHAS)
        with (
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            config_context(skip_parameter_validation=True),  # it costs more than a step
        ):
            alpha = self.alpha
            if alpha is None:
                alpha = self._best(whole, alphas, folds) if x.shape[1] > free else 0.0
            for each in alphas[alphas > alpha][::3]:
                whole.fit(each)
            return whole.fit(alpha, _EXACT), alpha

    def _best(self, whole: "_Path", alphas: Floats, folds: Any) -> float:
        """Go down the alphas until three in a row bring no gain."""
        kept = [folds != fold for fold in np.unique(folds) if (folds != fold).any()]
        paths = [_Path(whole.x[k], whole.model.take(k), whole.free, self.l1_ratio) for k in kept]
        merits: list[float] = []
        for alpha in alphas if paths else []:
            # What the held-out samples add to the likelihood, which holds for Cox's too
            # (Verweij and van Houwelingen 1993).
            fits = np.column_stack([path.fit(alpha) for path in paths])
            merits.append(whole.model.value(whole.x @ fits).sum() - sum(p.value for p in paths))
            if len(merits) > np.argmax(merits) + _PATIENCE:
                break
        return float(alphas[np.argmax(merits or [0])])


class ElasticNetClassifier(_Net, LinearClassifier):
    """Logistic regression with equally weighted classes; of several, each against the rest."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, labels = self._checked(X, y)
        x, folds, fits = np.column_stack([np.ones(len(X)), X]), self._deal(labels, groups), []
        for level in range(len(self.classes_) == 2, len(self.classes_)):
            case = labels == level
            model = Logistic(case, 0.5 / np.where(case, case.mean(), 1 - case.mean()))
            fits.append(self._solve(x, model, 1 + self.covariates, folds))
        coefficients, self.alpha_ = map(np.array, zip(*fits, strict=True))
        self.intercept_, self.coef_ = coefficients[:, 0], coefficients[:, 1:]
        return self


class ElasticNetCox(_Net, CoxModel):
    """Cox's model, with a baseline hazard for each value of `strata`."""

    def fit(self, X: Any, y: Any, groups: Any = None, strata: Any = None) -> Self:
        X, cox = self._checked(X, y, strata)
        self.coef_, self.alpha_ = self._solve(
            X, cox, self.covariates, self._deal(cox.event, groups)
        )
        return self


class ElasticNetRegressor(_Net, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least squares."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        free = np.column_stack([np.ones(len(X)), X[:, : self.covariates]])
        both = np.column_stack([X[:, self.covariates :], y])
        explained = np.linalg.pinv(free) @ both
        rest, folds = both - free @ explained, self._deal(np.zeros(len(X)), groups)
        weights, self.alpha_ = np.zeros(both.shape[1] - 1), self.alpha
        if weights.size and np.ptp(folds):
            alphas = _ALPHAS if self.alpha is None else [self.alpha]
            net = ElasticNetCV(
                l1_ratio=self.l1_ratio,
                eps=_SMALLEST_SHARE,
                alphas=alphas,
                cv=PredefinedSplit(folds),
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                net.fit(rest[:, :-1], rest[:, -1])
            weights, self.alpha_ = net.coef_, net.alpha_
        own = explained @ np.append(-weights, 1)
        self.intercept_, self.coef_ = own[0], np.append(own[1:], weights)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False) @ self.coef_ + self.intercept_)


class _Path:
    """Minimises -log-likelihood / n + penalty. Each fit starts from the last."""

    def __init__(self, x: Floats, model: Logistic | Cox, free: int, l1_ratio: float):
        self.x = x = np.asfortranarray(x)  # products with a vector are then quicker
        self.model, self.free, self.l1_ratio = model, free, l1_ratio
        self.coefficients, self._curved_at = np.zeros(x.shape[1]), np.full(len(x), np.inf)
        if 0 < free < x.shape[1]:
            self.coefficients[:free] = _Path(x[:, :free], model, free, l1_ratio).fit(0, _EXACT)
        self._predictor, self.value, self._residuals = self._at(self.coefficients)

    @property
    def largest_alpha(self) -> float:
        """Before any fit: the least alpha at which no gene enters."""
        score = self._residuals @ self.x[:, self.free :]
        return max(np.abs(score).max() / len(self.x) / self.l1_ratio, 1e-9) if score.size else 1.0

    def fit(self, alpha: float, tolerance: float = 1e-2) -> Floats:
        """Stop after a step that gains under `tolerance`; Newton's next would gain far less."""
        cost = self._penalty(self.coefficients, alpha) - self.value / len(self.x)
        for _ in range(_MOST_STEPS):
            step = self._newton(alpha, tolerance) - self.coefficients
            for share in 0.5 ** np.arange(20):
                tried = self.coefficients + share * step
                there = self._at(tried)
                gain = cost - (self._penalty(tried, alpha) - there[1] / len(self.x))
                if gain > -1e-12:
                    self.coefficients, cost = tried, cost - gain
                    self._predictor, self.value, self._residuals = there
                    break
            if gain < tolerance:
                break
        return self.coefficients

    def _at(self, coefficients: Floats) -> tuple[Floats, float, Floats]:
        predictor = self.x @ coefficients
        value, residuals = self.model.with_residuals(predictor[:, None])
        return predictor, float(value[0]), residuals[:, 0]

    def _penalty(self, coefficients: Floats, alpha: float) -> float:
        genes = coefficients[self.free :]
        net = self.l1_ratio * np.abs(genes).sum() + (1 - self.l1_ratio) * genes @ genes / 2
        return float(alpha * net + _RIDGE * coefficients @ coefficients / 2)

    def _newton(self, alpha: float, tolerance: float) -> Floats:
        """The minimum with the likelihood taken as quadratic, written as least squares."""
        x, now, free = self.x, self.coefficients, self.free
        # The curvature is most of the work. An older one only makes the steps a little worse.
        moved = self._predictor - self._curved_at
        if moved @ moved > len(x) * (_STALE if tolerance > _EXACT else _STALE / 30) ** 2:
            self._curved_at = self._predictor
            self._information = self.model.information(x, self._predictor) / len(x)
            self._root = lapack.dpotrf(self._information + _RIDGE * np.eye(now.size))[0]
        root, score = self._root, self._residuals @ x / len(x)
        target = lapack.dtrtrs(root, self._information @ now + score, trans=1)[0]
        # The root is triangular, so its last rows hold the genes with the covariates profiled out.
        if genes := now.size - free:
            weights = enet_path(
                np.asfortranarray(root[free:, free:]),
                target[free:],
                l1_ratio=self.l1_ratio,
                alphas=[alpha / genes],
                precompute=False,
                coef_init=now[free:].copy(),
                check_input=False,
                tol=tolerance / 100,
            )[1][:, 0]
            target[free:] = root[free:, free:] @ weights
        solved: Floats = lapack.dtrtrs(root, target)[0]
        if genes:
            solved[free:] = weights
        return solved
