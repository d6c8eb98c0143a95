"""Newton's method for one small model a gene, all genes in step."""

from collections.abc import Callable

import numpy as np

from crosscohort.stats.arrays import Floats, Integers

# From coefficients (genes by terms) and those genes' positions, to their scores and information.
Derivatives = Callable[[Floats, Integers], tuple[Floats, Floats]]
_MOST_STEPS = 150
_LONGEST_STEP = 1.0


def inverse(information: Floats) -> Floats:
    """Invert each gene's matrix. A term that its samples cannot estimate gets a huge variance."""
    if information.shape[1] == 1:
        return 1 / (information + 1e-10)
    return np.asarray(np.linalg.inv(information + 1e-10 * np.eye(information.shape[1])))


def maximise(derivatives: Derivatives, start: Floats, free: int) -> tuple[Floats, Floats, Floats]:
    """Fit the first `free` coefficients. Returns all of them, with the score and the covariance.

    Columns should be standardised. A gene that does not converge gets NaN.
    """
    coefficients, going = start.copy(), np.arange(len(start))
    scores, informations = np.zeros(start.shape), np.zeros((*start.shape, start.shape[1]))
    for _ in range(_MOST_STEPS):
        score, information = derivatives(coefficients[going], going)
        scores[going], informations[going] = score, information
        step = np.einsum("gij,gj->gi", inverse(information[:, :free, :free]), score[:, :free])
        coefficients[going, :free] += _shortened(step)
        # A nuisance term may drift off for ever, as for a category without events, at no gain.
        gain = np.einsum("gi,gi->g", step, score[:, :free])
        going = going[(gain > 1e-13) | (np.abs(step[:, start.shape[1] - 1 :]) > 1e-7).any(axis=1)]
        if not going.size:
            break
    coefficients[going] = np.nan
    return coefficients, scores, inverse(informations)


def score_test(derivatives: Derivatives, start: Floats) -> tuple[Floats, Floats]:
    """Rao's z for the last coefficient being zero, and where the first step of a full fit lands."""
    null, score, covariance = maximise(derivatives, start, start.shape[1] - 1)
    z = score[:, -1] * np.sqrt(np.maximum(covariance[:, -1, -1], 0))
    return z, null + _shortened(covariance[:, :, -1] * score[:, -1:])


def _shortened(step: Floats) -> Floats:
    length = np.abs(step).max(axis=1, initial=0, keepdims=True)
    return np.asarray(step / np.maximum(length / _LONGEST_STEP, 1))
