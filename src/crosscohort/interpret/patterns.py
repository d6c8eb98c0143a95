"""Patterns among the top genes: across the samples of all studies, and over time."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.cluster import hierarchy

from crosscohort.de.model import terms_of
from crosscohort.design import Design
from crosscohort.errors import InputError
from crosscohort.interpret.samples import in_sds, testable
from crosscohort.meta.summaries import Summaries
from crosscohort.method import generator
from crosscohort.stats import linear
from crosscohort.stats.arrays import (
    Floats,
    Integers,
    in_slices,
    indicators,
    ratio,
    row_means,
    zero_filled,
)
from crosscohort.study import Study, values_of

_STARTS = 10
_COMPLETE_GENES_A_CLUSTER = 5


@dataclass(frozen=True)
class Heatmap:
    genes: pl.DataFrame  # in the order of the tree's leaves
    samples: pl.DataFrame  # `study`, `sample` and `group`, by study and then by outcome
    values: Floats  # in SDs within each study; NaN where it lacks the gene
    tree: Floats  # scipy's linkage matrix


@dataclass(frozen=True)
class Courses:
    genes: pl.DataFrame  # `gene`, `symbol`, `cluster` and the `correlation` with its centre
    centres: pl.DataFrame  # `cluster`, `study`, `time`, and the genes' `mean` and `sd`


def heatmap(summaries: Summaries, genes: pl.DataFrame) -> Heatmap:
    """Cluster genes by average linkage of one less their correlation over all samples.

    Samples are not clustered: genes chosen for their relation to the outcome would part them by
    it even in noise.
    """
    blocks, samples = [], []
    for study in testable(summaries):
        design, order = study.design, _by_outcome(study.design)
        values = in_sds(values_of(study, genes["gene"]), design)
        blocks.append((values if design.ratio is None else values * design.ratio)[:, order])
        names = {"sample": study.samples, "group": design.groups.tolist()}
        samples.append(pl.DataFrame({"study": [study.name] * design.size} | names)[order])
    values = np.hstack(blocks)
    shown = np.flatnonzero(~np.isnan(values).all(axis=1))
    if shown.size < 2:
        raise InputError("fewer than 2 of the top genes have samples. Show more with `heatmap`.")
    filled, seen = zero_filled(values[shown]), 1.0 - np.isnan(values[shown])
    # Over the samples that both genes have; with none, they count as unrelated.
    squares = filled**2 @ seen.T
    alike = zero_filled(ratio(filled @ filled.T, np.sqrt(squares * squares.T)))
    tree = hierarchy.linkage(np.maximum(1 - alike[np.triu_indices(shown.size, 1)], 0), "average")
    leaves = shown[hierarchy.leaves_list(tree)]
    return Heatmap(genes.select("gene", "symbol")[leaves], pl.concat(samples), values[leaves], tree)


def _by_outcome(design: Design) -> Integers:
    keys = (design.measure, design.time, design.event, design.classes, design.case)
    return np.lexsort([np.arange(design.size), *(key for key in keys if key is not None)])


def courses(summaries: Summaries, genes: pl.DataFrame, clusters: int, seed: int = 1) -> Courses:
    """Sort genes by the shape of their fitted time courses, with k-means. The largest is 1.

    Each study keeps its own times, and a gene is judged on the studies that have it.
    """
    if summaries.outcome != "time-course":
        raise InputError(f"a {summaries.outcome} outcome has no time courses to cluster.")
    fitted = {study.name: _profiles(study, genes["gene"]) for study in testable(summaries)}
    profiles = np.hstack([values for _, values in fitted.values()])
    profiles = ratio(profiles, np.sqrt(row_means(profiles**2))[:, None])
    usable = np.asarray(~np.isnan(profiles).all(axis=1))
    genes, profiles = genes.select("gene", "symbol").filter(usable), profiles[usable]
    cluster, correlation = _k_means(profiles, clusters, seed)
    points = pl.concat(
        pl.DataFrame({"study": [name] * times.size, "time": times})
        for name, (times, _) in fitted.items()
    )
    centres = [points.clear().with_columns(cluster=0, mean=0.0, sd=0.0)]
    for number in np.unique(cluster).tolist():
        own = profiles[cluster == number].T
        mean = row_means(own)
        sd = np.sqrt(row_means((own - mean[:, None]) ** 2))
        centres.append(points.with_columns(cluster=number, mean=mean, sd=sd))
    genes = genes.with_columns(cluster=cluster, correlation=correlation).fill_nan(None)
    return Courses(
        genes.sort("cluster", -pl.col("correlation"), "gene"),
        pl.concat(centres).select("cluster", pl.exclude("cluster")).fill_nan(None),
    )


def _profiles(study: Study, genes: pl.Series) -> tuple[Floats, Floats]:
    """The times, and the tested spline at them, centred: with two groups, their difference."""
    design, terms = study.design, terms_of(study.design)
    assert design.time is not None
    values = in_sds(values_of(study, genes), design)
    subjects = [] if design.subject is None else [indicators(design.units)]
    model = np.column_stack([*subjects, terms.members(), terms.columns()])
    if (
        subjects
        and np.linalg.matrix_rank(model)
        < np.linalg.matrix_rank(model[:, : -terms.width]) + terms.width
    ):
        model = model[:, subjects[0].shape[1] :]  # time then varies between subjects only
    coefficients = zero_filled(values) @ np.linalg.pinv(model)[-terms.width :].T
    gaps = np.isnan(values)
    uneven, width = np.flatnonzero(gaps.any(axis=1) & ~gaps.all(axis=1)), model.shape[1]
    for run in in_slices(uneven.size, max(width**2, design.size)):
        y, seen = linear.observed(values[uneven[run]])
        # The ridge picks the least of the solutions where columns are redundant.
        xx = linear.cross_products(seen, model, model) + 1e-9 * np.eye(width)
        coefficients[uneven[run]] = np.linalg.solve(xx, (y @ model)[..., None])[
            :, -terms.width :, 0
        ]
    rows = np.arange(design.size) if design.case is None else np.flatnonzero(design.case)
    times, first = np.unique(design.time[rows], return_index=True)
    curves = coefficients @ terms.tested.reshape(design.size, -1)[rows[first]].T
    curves[gaps.all(axis=1)] = np.nan
    return times, curves - curves.mean(axis=1, keepdims=True)


def _k_means(profiles: Floats, clusters: int, seed: int) -> tuple[Integers, Floats]:
    """Centres come from the genes that all studies have, lest clusters follow the platforms."""
    from sklearn.cluster import KMeans  # slow to import, and the heatmap has no use for it

    if not len(profiles):
        return np.empty(0, np.int64), np.empty(0)
    filled, seen = zero_filled(profiles), ~np.isnan(profiles)
    complete = seen.all(axis=1)
    taught = filled[complete] if complete.sum() >= _COMPLETE_GENES_A_CLUSTER * clusters else filled
    count = min(clusters, pl.DataFrame(taught.round(6)).n_unique())
    state = int(generator(seed, "clusters").integers(2**31))
    centres = KMeans(count, n_init=_STARTS, random_state=state).fit(taught).cluster_centers_
    products, lengths = filled @ centres.T, seen @ (centres**2).T
    nearest, rows = np.argmin(lengths - 2 * products, axis=1), np.arange(len(filled))
    scale = np.sqrt(lengths[rows, nearest] * seen.sum(axis=1))
    by_size = np.argsort(-np.bincount(nearest, minlength=count), kind="stable").argsort()
    return by_size[nearest] + 1, ratio(products[rows, nearest], scale)
