"""Merge through a learnt transform, and test a contrast that is confounded with platform."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special

from crosscohort.de.effects import hedges_g
from crosscohort.de.model import Tested
from crosscohort.errors import InputError, concerning, counted
from crosscohort.merge.transform import Transform
from crosscohort.stats.arrays import Flags, Floats, ratio, row_moments, zero_filled
from crosscohort.stats.tails import log_two_sided_t
from crosscohort.stats.variance_prior import fit_prior
from crosscohort.study import Note, Study

_FEWEST_GENES = 200


def transformed(study: Study, transform: Transform) -> Study:
    """The study on the reference platform, with only the genes that the transform holds for."""
    with concerning(study.name):
        if not study.is_log2:
            raise InputError("a transform needs log2 values, not z-scores. Check `scale`.")
        is_reference = study.platform == transform.reference
        lines = transform.lines(
            next(iter(transform.maps)) if is_reference else study.platform, study.genes
        )
        known, notes = lines["slope"].is_not_null(), []
        # A line fits the probe that it was learnt on. With both groups here, an offset cancels.
        learnt = lines.get_column("probe_reference" if is_reference else "probe", default=None)
        if study.design.has_one_group and learnt is not None and "probe" in study.genes:
            same = (learnt == study.genes["probe"]).fill_null(False)
            notes = [
                Note(
                    f"{study.name}: left out {counted(int((known & ~same).sum()), 'gene')} whose "
                    "probe is not the one the transform was learnt on."
                )
            ] * bool((known & ~same).any())
            known &= same
        genes = study.genes.filter(known)
        if genes.is_empty():
            raise InputError(
                "the transform has none of its genes or probes. Name them alike in both."
            )
        values = transform.apply(study.platform, genes, study.values[known])
    return replace(study, values=values, genes=genes, notes=notes)


def fit_quality(studies: Sequence[Study], genes: pl.DataFrame, transform: Transform) -> Floats:
    """Each gene's least R² among the platforms in use."""
    platforms = {study.platform for study in studies} - {transform.reference}
    each = [transform.lines(name, genes)["r2"].fill_null(0).to_numpy() for name in platforms]
    return np.asarray(np.min([np.ones(genes.height), *each], axis=0))


def confounded_test(
    merged: Study, studies: Sequence[Study], transform: Transform
) -> tuple[Tested, Note]:
    """Compare cases with controls where some studies hold only one of them.

    Those studies share an intercept, so the contrast rests on the transform. To its sampling
    variance are added the error of each line, the pull of a regression towards its training mean,
    and a variance for what else separates the studies, estimated from the bulk of the genes.
    """
    case, owner = (
        merged.design.case,
        np.repeat(np.arange(len(studies)), [len(s.samples) for s in studies]),
    )
    assert case is not None
    if merged.genes.height < _FEWEST_GENES:
        raise InputError(
            f"a confounded contrast needs {_FEWEST_GENES} shared genes to judge its error by."
        )
    cells = np.unique(np.column_stack([owner, case]), axis=0)
    n, mean, squares = np.stack(
        [row_moments(merged.values[:, (owner == s) & (case == c)]) for s, c in cells], 1
    )
    mean, alone = (
        zero_filled(mean),
        np.array([study.design.has_one_group for study in studies])[cells[:, 0]],
    )
    blocks = np.where(alone, -1, cells[:, 0])
    together = blocks[:, None] == blocks
    label = cells[:, [1]] - zero_filled(ratio(together @ (n * cells[:, [1]]), together @ n))
    weight = ratio(n * label, (n * label**2).sum(axis=0))
    difference = (weight * mean).sum(axis=0)

    own, own_df = ratio(squares, n - 1), np.maximum(n - 1, 0)
    priors = [fit_prior(*each) for each in zip(own, own_df, strict=True)]
    spread = np.array([p.posterior(*each) for p, *each in zip(priors, own, own_df, strict=True)])
    parts = list(np.where(n > 0, ratio(weight**2 * spread, n), 0))
    dfs = list(own_df + np.minimum([prior.df for prior in priors], 2000))
    platforms = np.array([study.platform for study in studies])[cells[:, 0]]
    for platform in sorted(set(platforms) - {transform.reference}):
        lines = transform.lines(platform, merged.genes)
        parts.append(_line_error(lines, weight, mean, n, (platforms == platform) & alone))
        dfs.append(np.maximum(lines["n"].to_numpy() - 2, 1))
    variance, exposure = np.sum(parts, axis=0), (weight[alone] ** 2).sum(axis=0)
    extra = _unexplained(difference, variance, exposure)
    variance += extra * exposure
    df = np.minimum(ratio(variance**2, (np.square(parts) / np.maximum(dfs, 1)).sum(axis=0)), 2000)

    t, within = (
        ratio(difference, np.sqrt(variance)),
        ratio((own_df * zero_filled(spread)).sum(axis=0), own_df.sum(axis=0)),
    )
    g, g_variance = hedges_g(
        ratio(difference, np.sqrt(within)), ratio(variance, within), own_df.sum(axis=0)
    )
    estimates = {
        "log2fc": difference,
        "log2fc_se": np.sqrt(variance),
        "effect": g,
        "se": np.sqrt(g_variance),
    }
    note = Note(
        "The contrast is confounded with study, and rests on the transform. Beyond its "
        f"own error, the studies differ by an SD of {np.sqrt(extra):.2f} log2 units, which the "
        "test allows for; it assumes that most genes do not change.",
        doubt=True,
    )
    return Tested(t, df, log_two_sided_t(t, df), ~np.isnan(t), estimates), note


def _line_error(lines: pl.DataFrame, weight: Floats, mean: Floats, n: Floats, own: Flags) -> Floats:
    line = {column.name: column.to_numpy() for column in lines if column.dtype == pl.Float64}
    slope = np.where(line["slope"] == 0, np.nan, line["slope"])
    total, source = (
        weight[own].sum(axis=0),
        (weight * (mean - line["intercept"]) / slope)[own].sum(axis=0),
    )
    sampling = line["variance"] * (
        total**2 / line["n"] + ratio((source - total * line["mean"]) ** 2, line["squares"])
    )
    shrinkage = total * (line["intercept"] - line["ols_intercept"]) + source * (
        slope - line["ols_slope"]
    )
    # Were the gene unchanged, these samples would lie as far from the training mean as the others
    # do, and the line would pull them back by up to 1 - R² of that.
    others = zero_filled(ratio((n * mean)[~own].sum(axis=0), n[~own].sum(axis=0)))
    pull = (
        total
        * (1 - line["r2"])
        * (others - line["ols_intercept"] - line["ols_slope"] * line["mean"])
    )
    return np.asarray(sampling + shrinkage**2 + pull**2)


def _unexplained(difference: Floats, variance: Floats, exposure: Floats) -> float:
    """The variance that brings the median squared z down to its value under the null."""
    needed = ratio(difference**2 / special.ndtri(0.75) ** 2 - variance, exposure)
    return max(float(np.nanmedian(needed)), 0.0) if not np.isnan(needed).all() else 0.0
