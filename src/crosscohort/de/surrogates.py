"""Surrogate variables: hidden batches, estimated from the genes (Leek and Storey 2007, 2008)."""

from dataclasses import replace

import numpy as np
from scipy import special

from crosscohort.de.model import terms_of
from crosscohort.design import Design
from crosscohort.errors import InputError
from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats, centred_rows, ratio, spaced_rows
from crosscohort.stats.linear import Terms
from crosscohort.stats.tails import log_f_tail

_ROUNDS = 5
_SHUFFLES = 20
_FEWEST_GENES = 100
_SPARE_DF = 3


def with_surrogates(values: Floats, design: Design, rng: np.random.Generator) -> Design:
    """The design with the surrogate variables that it asks for among its covariates."""
    if not design.surrogates:
        return design
    if len(values) < _FEWEST_GENES:
        raise InputError(f"`surrogates` needs {_FEWEST_GENES} genes or more. Remove it.")
    terms = terms_of(design)
    centred = centred_rows(values)
    model = np.column_stack([terms.members(), terms.columns()])
    residuals = np.eye(design.size) - model @ np.linalg.pinv(model)
    most = round(np.trace(residuals)) - _SPARE_DF
    if design.surrogates == "auto":
        count = min(count_factors(spaced_rows(centred, 5000), residuals, rng), most)
    elif (count := design.surrogates) > most:
        raise InputError(f"its samples allow at most {max(most, 0)} `surrogates`. Ask for fewer.")
    columns = [] if design.covariates is None else [design.covariates]
    if count > 0:
        columns.append(estimate(centred, terms, _leading(centred @ residuals, count)))
    return replace(design, surrogates=0, covariates=np.hstack(columns) if columns else None)


def count_factors(values: Floats, projector: Floats, rng: np.random.Generator) -> int:
    """How many components exceed those of genes shuffled one by one (Buja and Eyuboglu 1992)."""
    residuals, rank = values @ projector, round(np.trace(projector))

    def shares(rows: Floats) -> Floats:
        squares = np.linalg.eigvalsh(projector @ (rows.T @ rows) @ projector)[::-1][:rank]
        return np.asarray(squares / squares.sum())

    null = np.array([shares(rng.permuted(residuals, axis=1)) for _ in range(_SHUFFLES)])
    return int((np.maximum.accumulate((null >= shares(residuals)).mean(axis=0)) <= 0.1).sum())


def estimate(centred: Floats, terms: Terms, factors: Floats) -> Floats:
    """Refine the factors, weighting genes that follow them and do not follow the outcome."""
    fixed = [] if terms.nuisance is None else [terms.nuisance]
    for _ in range(_ROUNDS):
        outcome = replace(terms, nuisance=np.hstack([*fixed, factors]))
        weight = _null_chance(centred, outcome)
        weight *= 1 - _null_chance(centred, replace(terms, tested=factors))
        factors = _leading(centred * weight[:, None], factors.shape[1])
    return factors


def _leading(rows: Floats, count: int) -> Floats:
    return np.asarray(np.linalg.eigh(rows.T @ rows)[1][:, : -count - 1 : -1])


def _null_chance(values: Floats, terms: Terms) -> Floats:
    """The local false discovery rate of each gene's F test, from a density of normal scores."""
    fit = linear.fit(values, terms)
    f = ratio(ratio(fit.explained, fit.tested_df), fit.residual_variance)
    p = np.nan_to_num(np.exp(log_f_tail(f, fit.tested_df, fit.df)), nan=1.0)
    z = special.ndtri(p.clip(1e-8, 1 - 1e-8))
    scale = min(z.std(ddof=1), np.ptp(np.quantile(z, [0.25, 0.75])) / 1.34) or z.std() or 1.0
    width = 1.5 * 0.9 * scale * z.size**-0.2  # one and a half times Silverman's
    counts, edges = np.histogram(z, 1024, (-6, 6))
    grid = (edges[1:] + edges[:-1]) / 2
    steps = np.arange(1 - grid.size, grid.size) * (edges[1] - edges[0]) / width
    density = np.convolve(np.exp(-0.5 * steps**2), counts, "valid") / (z.size * width)
    null_share = min(1.0, (p >= 0.8).mean() / 0.2)
    chance = np.minimum(null_share * np.exp(-0.5 * z * z) / np.interp(z, grid, density), 1)
    order = np.argsort(z)
    chance[order] = np.maximum.accumulate(chance[order])
    return np.asarray(chance)
