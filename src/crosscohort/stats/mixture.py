"""Mixtures of normal distributions, one for each gene."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats
from crosscohort.stats.tails import LOG_2


@dataclass(frozen=True)
class NormalMixture:
    """All arrays are components by genes; each gene's weights sum to one."""

    log_weight: Floats
    means: Floats
    variances: Floats

    def mean(self) -> Floats:
        return np.asarray((np.exp(self.log_weight) * self.means).sum(axis=0))

    def sd(self) -> Floats:
        spread = self.variances + (self.means - self.mean()) ** 2
        return np.asarray(np.sqrt((np.exp(self.log_weight) * spread).sum(axis=0)))

    def log_two_sided(self) -> Floats:
        """Twice the smaller of the masses on either side of zero."""
        z = self.means / np.sqrt(self.variances)
        weight, beyond = np.exp(self.log_weight), special.ndtr(-np.abs(z))
        below = (weight * np.where(z > 0, beyond, 1 - beyond)).sum(axis=0)
        above = (weight * np.where(z > 0, 1 - beyond, beyond)).sum(axis=0)
        tail = np.minimum(below, above)
        far = tail < 1e-290
        log_tail = np.log(np.where(far, 1.0, tail))
        if far.any():
            towards_zero = np.where(below < above, -z, z)[:, far]
            terms = self.log_weight[:, far] + special.log_ndtr(towards_zero)
            log_tail[far] = special.logsumexp(terms, axis=0)
        return np.asarray(np.minimum(LOG_2 + log_tail, 0))

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The central interval, by Newton's method on the normal score, kept within a bracket."""
        weight = np.exp(self.log_weight)
        felt = weight.max(axis=1) > 1e-12
        parts = np.stack([weight[felt], self.means[felt], self.variances[felt] ** -0.5])
        score, centre, sd = special.ndtri((1 + level) / 2), self.mean(), self.sd()
        return _quantile(parts, -score, centre - score * sd), _quantile(
            parts, score, centre + score * sd
        )


def _quantile(parts: Floats, score: float, start: Floats) -> Floats:
    # A mixture's quantile lies between those of its components.
    each = parts[1] + score / parts[2]
    low, high = each.min(axis=0), each.max(axis=0)
    x = np.clip(start, low, high)
    result, unsettled = x.copy(), np.arange(x.size)
    for _ in range(100):
        weight, means, precision = parts
        z = (x - means) * precision
        reached = special.ndtri(
            np.einsum("jg,jg->g", weight, special.ndtr(z)).clip(1e-15, 1 - 1e-15)
        )
        slope = np.einsum("jg,jg,jg->g", weight, precision, np.exp(-0.5 * z * z))
        low, high = np.where(reached < score, x, low), np.where(reached < score, high, x)
        newton = x - (reached - score) * np.exp(-0.5 * reached**2) / np.maximum(slope, 1e-300)
        inside = (newton >= low) & (newton <= high)
        x = np.where(inside, newton, (low + high) / 2)
        result[unsettled] = x
        # Newton squares the error, so a step from this close lands within about 1e-8.
        going = ~inside | (np.abs(reached - score) > 1e-4)
        if not going.any():
            break
        unsettled, x, low, high = unsettled[going], x[going], low[going], high[going]
        parts = parts[:, :, going]
    return result
