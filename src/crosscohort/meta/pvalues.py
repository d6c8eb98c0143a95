"""Combinations of one-sided p-values, so that up in one study and down in another cancel."""

import numpy as np
from scipy import special

from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.stats.arrays import Floats
from crosscohort.stats.tails import LOG_2, log_gamma_tail, log_two_sided_normal, one_sided


def fisher(studies: Summaries) -> Combined:
    """Test for a change in any study: Fisher's method in each direction (Owen 2009)."""
    return replicated(studies, r=1)


def replicated(studies: Summaries, r: int | None = None) -> Combined:
    """Test for the same change in at least r studies (Benjamini and Heller 2008).

    By default r is a majority of the studies that have the gene. A gene in fewer than r studies
    gets no p-value.
    """
    counts = studies.counts
    needed = counts // 2 + 1 if r is None else np.full_like(counts, r)
    combined = np.arange(len(studies.studies))[:, None] >= needed - 1

    def evidence(log_p: Floats) -> Floats:
        return np.asarray(-np.nansum(np.sort(log_p, axis=0), axis=0, where=combined))

    up, down = map(evidence, one_sided(studies.log_p, studies.effect))
    log_p = LOG_2 + log_gamma_tail(np.maximum(counts - needed + 1, 1), np.maximum(up, down))
    return Combined(np.where(counts >= needed, np.minimum(log_p, 0), np.nan), np.sign(up - down))


def stouffer(studies: Summaries) -> Combined:
    """Test for a change in any study: the sum of signed normal scores (Stouffer et al. 1949)."""
    scores = -np.sign(studies.effect) * special.ndtri_exp(studies.log_p - LOG_2)
    z = np.nansum(scores, axis=0) / np.sqrt(studies.counts)
    return Combined(log_two_sided_normal(z), np.sign(z))
