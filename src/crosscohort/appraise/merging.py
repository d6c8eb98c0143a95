"""Evidence of what a merge removed, and what it kept."""

import numpy as np
import polars as pl

from crosscohort.de.model import terms_of
from crosscohort.merge.batches import Batches
from crosscohort.merge.merged import run
from crosscohort.merge.transform import aligned, fit_lines
from crosscohort.method import Choice
from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats, centred_rows, ratio, row_means, row_moments
from crosscohort.stats.correlation import correlations
from crosscohort.study import Study

_FOLDS = 4


def variances(merged: Study) -> dict[str, float]:
    """The variance between batches, along the outcome within them, and within them."""
    design = merged.design
    assert design.batch is not None
    n, _, total = row_moments(merged.values)
    fit = linear.fit(merged.values, linear.Terms(terms_of(design).tested, design.batch))
    within = Batches(design.batch, [""] * (design.batch.max() + 1)).moments(merged.values)[2].sum()
    whole = total.sum() or np.nan
    return {
        "study_share": float(max(whole - within, 0) / whole),
        "outcome_share": float(fit.explained.sum() / whole),
        "inter_platform": float(max(whole - within, 0) / n.sum()),
        "inter_sample": float(within / n.sum()),
    }


def co_inertia(study: Study, shared: pl.DataFrame) -> float:
    """Escoufier's RV between the samples' layouts in the shared and in the lost genes."""
    kept = study.genes["gene"].is_in(shared["gene"].implode()).to_numpy()
    if kept.all():
        return np.nan
    centred = centred_rows(study.values)
    first, second = (part.T @ part for part in (centred[kept], centred[~kept]))
    return float(ratio((first * second).sum(), np.linalg.norm(first) * np.linalg.norm(second)))


def concordance(source: Study, target: Study, method: Choice) -> dict[str, float]:
    """The mean R² and the RMSD between matched samples, once the method has merged them.

    The transform is judged on samples held out of its training. Other methods do not use the
    pairing, so for them nothing needs holding out.
    """
    _, names, x, y = aligned(source, target)
    if method.name == "matchmixer":
        folds, moved = np.arange(len(names)) % _FOLDS, np.empty(x.shape)
        for fold in range(_FOLDS):
            out = folds == fold
            lines = fit_lines(x[:, ~out], y[:, ~out], method.options.get("estimator", "flmer"))
            intercept, slope = lines.select("intercept", "slope").to_numpy().T
            moved[:, out] = intercept[:, None] + slope[:, None] * x[:, out]
        return agreement(moved, y)
    batches = Batches(np.repeat([0, 1], len(names)), ["source", "target"])
    plain = method.without("reference")
    return agreement(*np.hsplit(run(plain, np.hstack([x, y]), batches).values, 2))


def agreement(x: Floats, y: Floats) -> dict[str, float]:
    r = np.diag(correlations(np.hstack([x, y])), x.shape[1])
    return {
        "r2": float(row_means(r[None] ** 2)[0]),
        "rmsd": float(np.sqrt(np.nanmean((x - y) ** 2))),
    }
