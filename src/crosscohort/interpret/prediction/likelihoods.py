"""Log-likelihoods of a linear predictor. A matrix of predictors has a column for each model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse, special

from crosscohort.stats.arrays import Flags, Floats, Integers, codes

# Risk sets are differences of running sums, which a wider range of hazards would spoil.
_LARGEST_LOG_HAZARD = 15


@dataclass(frozen=True)
class Logistic:
    case: Flags
    weights: Floats

    def take(self, keep: Flags) -> Self:
        return type(self)(self.case[keep], self.weights[keep])

    def value(self, predictors: Floats) -> Floats:
        return np.asarray(-self.weights @ np.log(1 + self._odds_against(predictors)))

    def with_residuals(self, predictors: Floats) -> tuple[Floats, Floats]:
        """The value, and its gradient."""
        odds = self._odds_against(predictors)
        total = 1 + odds
        return -self.weights @ np.log(total), odds / total * self._pulls

    def information(self, x: Floats, predictor: Floats) -> Floats:
        """Of the coefficients of x."""
        p = special.expit(predictor)
        root = x * np.sqrt(self.weights * p * (1 - p))[:, None]
        return np.asarray(root.T @ root)

    def _odds_against(self, predictors: Floats) -> Floats:
        return np.asarray(np.exp(np.minimum(predictors * self._signs, 700)))

    @cached_property
    def _signs(self) -> Floats:
        return 1 - 2.0 * self.case[:, None]

    @cached_property
    def _pulls(self) -> Floats:
        return -self._signs * self.weights[:, None]


class Cox:
    """The partial likelihood, with Efron's handling of ties and a baseline for each stratum."""

    def __init__(self, time: Floats, event: Flags, strata: Integers | None = None):
        self.time, self.event = time, event
        self.strata = np.zeros(time.size, np.int64) if strata is None else codes(strata)
        # In this order a risk set is a run of samples, which ends with its tied events.
        order = np.lexsort((event, -time, self.strata))
        keys = np.column_stack([self.strata, time, event])[order]
        ties = np.append(0, np.diff(keys, axis=0).any(axis=1).cumsum())
        events = np.flatnonzero(keys[:, 2])
        start, end = ties.searchsorted(ties[events]), ties.searchsorted(ties[events], "right")
        gone = (events - start) / (end - start)
        places = np.column_stack([keys[:, 0].searchsorted(keys[events, 0]), start, end])
        shares = np.column_stack([-np.ones(gone.size), gone, 1 - gone])
        # Samples between two such places are in the same risk sets, so they are summed first.
        bounds, places = np.unique(places.ravel(), return_inverse=True)
        self._run_of = np.empty(time.size, np.int64)
        self._run_of[order] = bounds.searchsorted(np.arange(time.size), "right")
        self._runs = sparse.csc_array(
            (np.ones(time.size), self._run_of, np.arange(time.size + 1)),
            (bounds.size + 1, time.size),
        )
        # From running sums over the runs to each event's sum over its risk set.
        self._sets = sparse.csr_array(
            (shares.ravel(), places, 3 * np.arange(gone.size + 1)), (gone.size, bounds.size + 1)
        )
        self._sets_of = self._sets.T

    def take(self, keep: Flags) -> Self:
        return type(self)(self.time[keep], self.event[keep], self.strata[keep])

    def value(self, predictors: Floats) -> Floats:
        return self._evaluate(predictors)[0]

    def with_residuals(self, predictors: Floats) -> tuple[Floats, Floats]:
        """The value, and each sample's events less those expected: its gradient."""
        value, hazards, totals = self._evaluate(predictors)
        return value, self.event[:, None] - self._expected(hazards, totals)

    def information(self, x: Floats, predictor: Floats) -> Floats:
        """Of the coefficients of x."""
        return self.derivatives(x, predictor)[1]

    def derivatives(self, x: Floats, predictor: Floats) -> tuple[Floats, Floats]:
        """The score and the information."""
        _, hazards, totals = self._evaluate(predictor[:, None])
        expected = self._expected(hazards, totals)
        root, means = x * np.sqrt(expected), self._at_risk(x * hazards) / totals
        return (self.event - expected[:, 0]) @ x, root.T @ root - means.T @ means

    def _evaluate(self, predictors: Floats) -> tuple[Floats, Floats, Floats]:
        logs = (predictors - predictors.mean(axis=0)).clip(
            -_LARGEST_LOG_HAZARD, _LARGEST_LOG_HAZARD
        )
        hazards = np.exp(logs)
        totals = np.maximum(self._at_risk(hazards), np.exp(-_LARGEST_LOG_HAZARD) / 2)
        return self.event @ logs - np.log(totals).sum(axis=0), hazards, totals

    def _at_risk(self, columns: Floats) -> Any:
        return self._sets @ (self._runs @ columns).cumsum(axis=0)

    def _expected(self, hazards: Floats, totals: Floats) -> Floats:
        baseline = (self._sets_of @ (1 / totals))[::-1].cumsum(axis=0)[::-1]
        return np.asarray(hazards * np.maximum(baseline[self._run_of], 0))
