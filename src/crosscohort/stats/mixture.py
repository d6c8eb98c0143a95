"""Mixtures of normal distributions, one for each gene."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from crosscohort.stats.arrays import Floats, in_slices
from crosscohort.stats.tails import LOG_2


@dataclass(frozen=True)
class NormalMixture:
    """All arrays are components by genes; each gene's weights sum to one."""

    log_weight: Floats
    means: Floats
    variances: Floats

    @cached_property
    def weight(self) -> Floats:
        # The floor changes no sum, and keeps out slow subnormal numbers.
        return np.exp(np.maximum(self.log_weight, -700))

    def mean(self) -> Floats:
        return np.asarray(np.einsum("jg,jg->g", self.weight, self.means))

    def sd(self) -> Floats:
        spread = self.variances + (self.means - self.mean()) ** 2
        return np.asarray(np.sqrt(np.einsum("jg,jg->g", self.weight, spread)))

    def log_two_sided(self) -> Floats:
        """Twice the smaller of the masses on either side of zero."""
        z = self.means / np.sqrt(self.variances)
        weight, beyond = self.weight, special.ndtr(-np.abs(z))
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
        score, centre, sd = special.ndtri((1 + level) / 2), self.mean(), self.sd()
        felt, bounds = self.weight.max(axis=1) > 1e-12, np.empty((2, centre.size))
        for genes in in_slices(centre.size, felt.size, 50_000):
            weight, means, variances = (
                part[felt, genes] for part in (self.weight, self.means, self.variances)
            )
            parts = np.stack([weight, means, 1 / np.sqrt(variances)])
            for bound, z in zip(bounds, (-score, score), strict=True):
                bound[genes] = _quantile(parts, z, centre[genes] + z * sd[genes])
        return bounds[0], bounds[1]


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
        slope = np.einsum("jg,jg,jg->g", weight, precision, np.exp(np.maximum(-0.5 * z * z, -300)))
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
        parts = parts.compress(going, axis=2)
    return result
