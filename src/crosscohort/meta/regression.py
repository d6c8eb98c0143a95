"""Regressions across studies: on their attributes, and Egger's on their standard errors."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from crosscohort.errors import InputError
from crosscohort.meta import pooling
from crosscohort.meta.summaries import Summaries
from crosscohort.results import ranked
from crosscohort.stats.arrays import Floats, codes, indicators, ratio
from crosscohort.stats.tails import log_f_tail, log_two_sided_t

FEWEST_FOR_EGGER = 10


def egger(studies: Summaries) -> Floats:
    """The p-value for effects that follow their errors (Egger et al. 1997)."""
    effect, variance = pooling.filled(studies["effect"], studies["se"] ** 2)
    weights, error = 1 / variance, np.sqrt(np.where(np.isinf(variance), 0, variance))
    by_error, by_effect = pooling.pool(error, weights), pooling.pool(effect, weights)
    product = (weights * (error - by_error.mean) * effect).sum(axis=0)
    df = np.where(studies.counts >= FEWEST_FOR_EGGER, studies.counts - 2, np.nan)
    explained = ratio(product**2, by_error.q * (by_error.q > 1e-12))
    return np.exp(log_two_sided_t(np.sqrt(ratio(explained * df, by_effect.q - explained)), df))


def moderate(studies: Summaries, attribute: Mapping[str, str], adjust: str = "bh") -> pl.DataFrame:
    """Test whether each gene's effect depends on an attribute of the studies.

    Numbers give a slope and anything else subgroups. The model has the moment estimate of the
    residual tau², and Knapp and Hartung's F test with its scale held at one or more.
    """
    studies = studies.having("effect", "se")
    studies = studies.for_studies(np.isin(studies.studies, list(attribute)))
    texts = pl.Series([attribute[name] for name in studies.studies], dtype=pl.String)
    numbers, labels = texts.cast(pl.Float64, strict=False), texts.str.to_lowercase().to_numpy()
    is_numeric = not numbers.has_nulls()
    columns = numbers.to_numpy()[None] if is_numeric else indicators(codes(labels)).T[1:]
    if texts.len() < len(columns) + 2 or not np.ptp(columns, axis=1).any():
        raise InputError(
            "it must differ among the studies, and they must outnumber its subgroups (three "
            "studies, for a number). Add studies, or remove it from `meta.moderators`."
        )
    effect, variance = pooling.filled(studies["effect"], studies["se"] ** 2)
    _, residual, leverage, rank = _weighted_fit(effect, 1 / variance, columns)
    df = studies.counts - 1 - rank
    tau2 = np.fmax(ratio(residual - df, ((1 - leverage) / variance).sum(axis=0) * (df > 0)), 0)
    weights = 1 / (variance + tau2)
    explained, residual, _, _ = _weighted_fit(effect, weights, columns)
    scale = np.maximum(ratio(residual, df), 1)
    f = ratio(explained, rank) / scale
    table = {
        "studies": studies.counts,
        "statistic": f,
        "log_p": log_f_tail(f, rank, df),
        "tau2": tau2,
    }
    if is_numeric:
        x = pooling.pool(columns.T + 0 * effect, weights)
        product = (weights * (columns.T - x.mean) * effect).sum(axis=0)
        spread = x.q * (rank > 0)
        table |= {"slope": ratio(product, spread), "slope_se": np.sqrt(ratio(scale, spread))}
    else:
        for label, first in zip(*np.unique(labels, return_index=True), strict=True):
            group = pooling.pool(effect[labels == label], weights[labels == label])
            table[f"effect_{texts[int(first)]}"] = group.mean
            table[f"se_{texts[int(first)]}"] = np.sqrt(group.variance * np.fmax(scale, 1))
    result = ranked(studies.genes.hstack(pl.DataFrame(table)), adjust)
    first = ("gene", "symbol", "studies", "p", "fdr")
    return result.select(*first, pl.exclude(*first, "log_p"))


def _weighted_fit(effect: Floats, weights: Floats, columns: Floats) -> tuple[Floats, ...]:
    """The columns' sum of squares, the residual one, the leverages, and the columns' rank."""
    root, basis = np.sqrt(weights), list[Floats]()
    for column in (np.ones(len(effect)), *columns):  # Gram-Schmidt, each gene with its own weights
        vector = root * column[:, None]
        before = (vector**2).sum(axis=0)
        for earlier in basis:
            vector -= earlier * (earlier * vector).sum(axis=0)
        left = (vector**2).sum(axis=0)
        basis.append(vector / np.sqrt(np.where(left > 1e-18 * before, left, np.inf)))
    parts, squares = np.einsum("jkg,kg->jg", basis, root * effect) ** 2, np.square(basis)
    residual = np.maximum((weights * effect**2).sum(axis=0) - parts.sum(axis=0), 0)
    return (
        parts[1:].sum(axis=0),
        residual,
        squares.sum(axis=0),
        squares[1:].sum(axis=(0, 1)).round(),
    )
