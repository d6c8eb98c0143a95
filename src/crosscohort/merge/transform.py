"""MatchMixeR (Zhang et al. 2020): a line for each gene, learnt from matched samples."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crosscohort.errors import InputError, concerning, listing
from crosscohort.stats.arrays import (
    Floats,
    has_spread,
    in_slices,
    ratio,
    row_deviations,
    row_means,
    zero_filled,
)
from crosscohort.stats.correlation import correlations
from crosscohort.study import Study

_FEWEST_SAMPLES = 4
_FEWEST_GENES = 20


@dataclass(frozen=True)
class Transform:
    """For each platform but the reference, a table that maps its genes' values to the reference's.

    Besides `intercept` and `slope`, a table has what the error of that line is computed from.
    """

    reference: str
    maps: dict[str, pl.DataFrame]

    def lines(self, platform: str, genes: pl.DataFrame) -> pl.DataFrame:
        """The platform's rows for these genes, in their order; null where there is none."""
        if platform not in self.maps:
            raise InputError(
                f"the transform knows {listing([self.reference, *self.maps])}, not {platform}. "
                "Name its platform, as in `attributes: {platform: ...}`."
            )
        return genes.select("gene").join(self.maps[platform], "gene", "left", maintain_order="left")

    def apply(self, platform: str, genes: pl.DataFrame, values: Floats) -> Floats:
        """Any number of samples, on the reference platform. Unknown genes are NaN."""
        if platform == self.reference:
            return values
        intercept, slope = self.lines(platform, genes).select("intercept", "slope").to_numpy().T
        return np.asarray(intercept[:, None] + slope[:, None] * values)


def learn(matched: dict[str, Study], reference: str, estimator: str = "flmer") -> Transform:
    """`matched` has a study for each platform; the same sample has the same name in each."""
    if reference not in matched:
        raise InputError(f"`reference` must be one of the matched platforms: {listing(matched)}.")
    maps = {}
    for platform in sorted(set(matched) - {reference}):
        with concerning(f"matched samples of {platform} and {reference}"):
            genes, names, x, y = aligned(matched[platform], matched[reference])
            check_pairs(names, x, y)
            maps[platform] = genes.hstack(fit_lines(x, y, estimator)).drop_nulls("slope")
    return Transform(reference, maps)


def aligned(source: Study, target: Study) -> tuple[pl.DataFrame, list[str], Floats, Floats]:
    """The genes and samples that both have, and their values in each."""
    names = sorted(set(source.samples) & set(target.samples))
    left, right = (
        study.genes.select("gene", "symbol", pl.col(r"^probe$")).with_row_index()
        for study in (source, target)
    )
    both = left.join(right, on="gene", suffix="_reference").sort("gene")
    if len(names) < _FEWEST_SAMPLES or both.height < _FEWEST_GENES:
        raise InputError(
            f"they share {len(names)} sample names and {both.height} genes, but {_FEWEST_SAMPLES} "
            f"and {_FEWEST_GENES} are needed. Name the samples alike, or pair them by `subject`."
        )
    x, y = (
        study.values[
            np.ix_(both[rows].to_numpy(), np.array([study.samples.index(name) for name in names]))
        ]
        for study, rows in ((source, "index"), (target, "index_reference"))
    )
    return both.drop("index", "index_reference", "symbol_reference"), names, x, y


def check_pairs(names: list[str], x: Floats, y: Floats) -> None:
    """With genes centred, a sample is most like its namesake, or at least nearly so."""
    centred = np.hstack([part - row_means(part)[:, None] for part in (x, y)])
    likeness = zero_filled(correlations(centred)[: len(names), len(names) :])
    own, best = np.diag(likeness), likeness.max(axis=1)
    # Replicates and like samples may beat the namesake, but not by this much.
    wrong = np.flatnonzero((own < best / 2) & (own < best - 0.25))
    if wrong.size:
        examples = (f"{names[i]} (most like {names[likeness[i].argmax()]})" for i in wrong)
        raise InputError(
            f"{wrong.size} of {len(names)} pairs do not match: {listing(examples, 6)}. "
            "Correct their names, or leave them out with `exclude`."
        )
    if np.median(own) < 0.1:
        raise InputError("samples of one name are not alike. Check that they are the same RNA.")


def fit_lines(x: Floats, y: Floats, estimator: str) -> pl.DataFrame:
    """Regress y on x for each gene. `flmer` shrinks the lines towards their common one."""
    runs = in_slices(len(x), x.shape[1], 50_000)
    n, x_mean, y_mean, xx, yy, xy = np.hstack([_paired_sums(x[genes], y[genes]) for genes in runs])
    varies = has_spread(n, x_mean, xx) & (n > 2)
    slope = ratio(xy, xx * varies)
    ols, residual = np.array([y_mean - slope * x_mean, slope]), np.maximum(yy - slope * xy, 0)
    if varies.sum() < _FEWEST_GENES:
        raise InputError(f"fewer than {_FEWEST_GENES} genes vary among them. Check the tables.")
    line = ols
    if estimator != "ols":
        # Shearing x makes the intercepts and slopes uncorrelated and equally spread.
        (s00, s01), (_, s11) = np.cov(ols[:, varies]) + 1e-18 * np.eye(2)
        rho = s01 / np.sqrt(s00 * s11)
        root = np.sqrt(max(1 - rho**2, 1e-12))
        u, v = rho / root, np.sqrt(s11 / s00) / root
        noise = max(residual[varies].sum() / (n[varies] - 2).sum(), 1e-12)
        sums = (zero_filled(part) for part in (n, u + v * x_mean, v * v * xx, y_mean, v * xy))
        a, b = flmer(noise, *sums)
        line = np.array([a + u * b, v * b]) + np.where(n > 0, 0, np.nan)
    columns = dict(
        zip(("intercept", "slope", "ols_intercept", "ols_slope"), (*line, *ols), strict=True)
    )
    columns |= {"n": n, "mean": x_mean, "squares": xx, "variance": ratio(residual, n - 2)}
    return pl.DataFrame(columns | {"r2": ratio(slope * xy, yy)}).fill_nan(None)


def _paired_sums(x: Floats, y: Floats) -> Floats:
    """Over the samples that have both values: their count, means, and sums of products."""
    x, y = x.copy(), y.copy()
    gaps = np.flatnonzero(np.isnan(x) != np.isnan(y))
    x.ravel()[gaps] = y.ravel()[gaps] = np.nan
    (n, x_mean, x), (_, y_mean, y) = row_deviations(x), row_deviations(y)
    return np.array([n, x_mean, y_mean, np.vecdot(x, x), np.vecdot(y, y), np.vecdot(x, y)])


def flmer(noise: float, n: Floats, mean: Floats, xx: Floats, y_mean: Floats, xy: Floats) -> Floats:
    """Intercepts and slopes under independent random effects, by the method of moments."""
    # Each gene's 2 by 2 matrices have the genes last, where NumPy's own would go one by one.
    h = np.array([[n, n * mean], [n * mean, xx + n * mean**2]])
    moments = np.array([[n * y_mean], [xy + n * mean * y_mean]])

    def times(left: Floats, right: Floats) -> Floats:
        return np.asarray(np.einsum("ij...,jk...->ik...", left, right))

    first, h2 = h.sum(axis=2), times(h, h)
    total, second, third = np.linalg.inv(first), h2.sum(axis=2), times(h2, h).sum(axis=2)
    spread = ((moments - times(h, total @ moments.sum(axis=2))) ** 2).sum() / noise
    excess = spread - np.trace(first) + np.trace(total @ second)
    strength = max(
        excess / np.trace(second - 2 * total @ third + total @ second @ total @ second), 0
    )
    (a, b), (_, d) = np.eye(2)[..., None] + strength * h
    damping = np.array([[d, -b], [-b, a]]) / (a * d - b * b)
    common = np.linalg.solve(times(damping, h).sum(axis=2), times(damping, moments).sum(axis=2))
    return np.asarray(common + strength * times(damping, moments - times(h, common))[:, 0])
