"""What the survival models share, and forward selection of genes (Cho et al. 2009)."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from crosscohort.design import Design
from crosscohort.interpret.prediction.concordance import concordance
from crosscohort.interpret.prediction.folds import deal
from crosscohort.interpret.prediction.likelihoods import Cox
from crosscohort.stats.arrays import Floats

_MOST_STEPS = 50
# Holds a coefficient finite where a column orders the events perfectly, or repeats another.
_RIDGE = 1e-3
_PATIENCE = 3


class CoxModel(BaseEstimator):  # type: ignore[misc]
    """`y` has two columns: the time, and 1 for an event. Predictions are log relative hazards."""

    coef_: Floats

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False) @ self.coef_)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance."""
        time, event = np.asarray(y, np.float64).T
        return concordance(self.predict(X), Design(time=time, event=event == 1)).estimate

    def _checked(self, X: Any, y: Any, strata: Any) -> tuple[Floats, Cox]:
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        if y.shape[1:] != (2,) or not np.isin(y[:, 1], (0, 1)).all():
            raise ValueError("y must have two columns: the time, and the event as 0 or 1.")
        return X - X.mean(axis=0), Cox(y[:, 0].astype(np.float64), y[:, 1] == 1, strata)


class ForwardCox(CoxModel):
    """rbsurv: add the gene with the best held-out likelihood over random splits, and repeat.

    The first `covariates` columns are risk factors, which every model keeps. Of the models along
    the way, the one kept has the least -2 log-likelihood + penalty * genes. The penalty is
    2 log(candidates) (Foster and George 1994); AIC's 2 would keep genes of pure noise. The search
    ends after three steps that do not lower this. `order_` lists the columns as they were added.
    """

    def __init__(
        self, covariates: int = 0, max_genes: int = 10, splits: int = 10, random_state: int = 1
    ):
        self.covariates, self.max_genes = covariates, max_genes
        self.splits, self.random_state = splits, random_state

    def fit(self, X: Any, y: Any, groups: Any = None, strata: Any = None) -> Self:
        X, cox = self._checked(X, y, strata)
        rng = np.random.default_rng(self.random_state)
        chosen, rest = [*range(self.covariates)], [*range(self.covariates, X.shape[1])]
        penalty = 2 * max(np.log(max(len(rest), 1)), 1)
        most = min(self.max_genes, len(rest), np.ceil(2 * cox.event.sum() / 3) - 1)
        fits = [fit_cox(X[:, chosen], cox)]
        while True:
            best = int(np.argmax([2 * fit[1] - penalty * size for size, fit in enumerate(fits)]))
            if len(fits) > min(most, best + _PATIENCE):
                break
            merits, base, candidates = np.zeros(len(rest)), X[:, chosen], X[:, rest]
            for _ in range(self.splits):
                held = deal(cox.event, groups, 3, rng) == 0
                if held.any() and not held.all():
                    shared, own = fit_each(base[~held], candidates[~held], cox.take(~held))
                    merits += cox.take(held).value(base[held] @ shared + candidates[held] * own)
            chosen.append(rest.pop(int(merits.argmax())))
            fits.append(fit_cox(X[:, chosen], cox))
        self.order_ = chosen[self.covariates :]
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[chosen[: self.covariates + best]] = fits[best][0]
        return self


def fit_cox(x: Floats, cox: Cox) -> tuple[Floats, float]:
    """The coefficients and the log-likelihood, by Newton's method with halved steps."""

    def penalised(coefficients: Floats) -> float:
        return float(
            cox.value(x @ coefficients[:, None])[0] - _RIDGE * coefficients @ coefficients / 2
        )

    fitted = np.zeros(x.shape[1])
    value = penalised(fitted)
    for _ in range(_MOST_STEPS if fitted.size else 0):
        score, information = cox.derivatives(x, x @ fitted)
        score -= _RIDGE * fitted
        step = np.linalg.solve(information + _RIDGE * np.eye(fitted.size), score)
        while (reached := penalised(fitted + step)) < value - 1e-9 and np.abs(step).max() > 1e-9:
            step /= 2
        fitted, value = fitted + step, reached
        if step @ score < 1e-4:
            break
    return fitted, value + _RIDGE * float(fitted @ fitted) / 2


def fit_each(base: Floats, candidates: Floats, cox: Cox) -> tuple[Floats, Floats]:
    """Fit the base columns with each candidate: their coefficients, by candidates, and its own.

    All start from the fit of the base alone and keep the information that they have there, so a
    step needs only gradients.
    """
    start, width, count = fit_cox(base, cox)[0], base.shape[1], candidates.shape[1]
    score, information = cox.derivatives(np.hstack([base, candidates]), base @ start)
    terms = np.column_stack([np.tile(np.arange(width), (count, 1)), width + np.arange(count)])
    inverse = np.linalg.inv(
        information[terms[..., None], terms[:, None]] + _RIDGE * np.eye(width + 1)
    )
    fitted = np.tile(np.append(start, 0), (count, 1))
    gradient = score[terms] - _RIDGE * fitted
    value = np.full(count, cox.value(base @ start[:, None])[0] - _RIDGE * start @ start / 2)
    length = np.ones((count, 1))
    for _ in range(_MOST_STEPS):
        step = length * np.einsum("cij,cj->ci", inverse, gradient)
        going = np.flatnonzero((step * gradient).sum(axis=1) > 1e-5)
        if not going.size:
            break
        tried, own = (fitted + step)[going], candidates[:, going]
        reached, residuals = cox.with_residuals(base @ tried[:, :-1].T + own * tried[:, -1])
        reached -= _RIDGE * (tried**2).sum(axis=1) / 2
        slopes = np.column_stack([residuals.T @ base, np.einsum("nc,nc->c", residuals, own)])
        is_better = reached > value[going]
        moved = going[is_better]
        fitted[moved], value[moved] = tried[is_better], reached[is_better]
        gradient[moved] = (slopes - _RIDGE * tried)[is_better]
        length[going[~is_better]] /= 2
    return fitted[:, :-1].T, fitted[:, -1]
