"""Every kind of design, with data in which all but the outcome affects the genes."""

from dataclasses import replace

import numpy as np

from crosscohort.design import Design
from tests.helpers import make_study


def designs(rng, n=48):
    index = np.arange(n)
    case, time = index < n // 2, (index % 4) ** 2 * 1.0
    age = rng.normal(size=(n, 1)) + 0.7 * case[:, None]
    survival = Design(time=rng.exponential(10, n).round() + 1, event=rng.random(n) < 0.7)
    return {
        "two groups": Design(index < n // 3),
        "pairs": Design(case, pair=index % (n // 2)),
        "covariate and batch": Design(
            case, batch=(index % 4 == 0) * 1 + case * (index % 2), covariates=age
        ),
        "ratios": Design(ratio=np.ones(n)),
        "dye swaps": Design(ratio=np.where(index % 3, 1.0, -1.0)),
        "repeated subjects": Design(case, subject=np.sort(np.where(case, 0, n) + index % (n // 6))),
        "partly paired": Design(case, subject=np.where(index % 2, index % (n // 2), n + index)),
        "confounders": Design(case, confounders=np.hstack([age, rng.normal(size=(n, 2))])),
        "surrogates": Design(case, surrogates="auto"),
        "classes": Design(classes=np.array(list("abc"))[index % 3], covariates=age),
        "continuous": Design(measure=rng.gamma(2, 1, n)),
        "continuous with covariate": Design(measure=age[:, 0] + rng.normal(size=n), covariates=age),
        "survival": survival,
        "survival in strata": replace(survival, batch=index % 2, covariates=age),
        "time course": Design(time=time, subject=index // 4),
        "two courses": Design(case, time=time, subject=index // 4),
    }


DESIGNS = designs(np.random.default_rng(0))


def null_study(rng, name, design, genes, like_variances=False, effects=None):
    """`effects`, in SDs, go to the cases, or along the standardised outcome."""
    noise = rng.normal(size=(genes, design.size))
    for blocks in (design.pair, design.subject):
        if blocks is not None:
            share = rng.uniform(0.1, 0.8, (genes, 1))
            shared = rng.normal(size=(genes, blocks.max() + 1))[:, blocks]
            noise = np.sqrt(1 - share) * noise + np.sqrt(share) * shared
    if effects is not None:
        outcome = next(
            part
            for part in (design.case, design.measure, design.ratio, design.time)
            if part is not None
        )
        noise += np.outer(
            effects,
            outcome
            if outcome.dtype == bool or design.ratio is not None
            else outcome / outcome.std(),
        )
    hidden = [rng.normal(size=(design.size, 2))] if design.surrogates else []
    hidden += [] if design.batch is None else [design.batch[:, None]]
    hidden += [part[:, :1] for part in (design.covariates, design.confounders) if part is not None]
    for columns in hidden:
        noise += rng.normal(0, 0.6, (genes, columns.shape[1])) @ columns.T
    sd = 0.4 * np.sqrt(rng.chisquare(200 if like_variances else 6, (genes, 1)) ** -1 * 6)
    values = noise * sd + (0 if design.ratio is not None else rng.normal(8, 1, (genes, 1)))
    values[: genes // 10][rng.random((genes // 10, design.size)) < 0.05] = np.nan
    return make_study(name, values, design)
