"""A meta-analysis as a table."""

import numpy as np
import polars as pl

from crosscohort.errors import InputError
from crosscohort.meta.effects import heterogeneity, pool
from crosscohort.meta.methods import METHODS
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.method import Choice
from crosscohort.results import ranked
from crosscohort.stats.arrays import Floats, zero_filled

_ORDER = (
    *("gene", "symbol", "studies", "direction", "p", "fdr"),
    *("effect", "se", "ci_low", "ci_high", "tau2", "i2", "q_p", "log2fc"),
)


def meta_analyse(summaries: Summaries, method: Choice, details: bool = True) -> pl.DataFrame:
    """Combine the studies gene by gene. A gene in fewer than two is listed without a p-value.

    Without `details`, standard errors and intervals are skipped.
    """
    counts = summaries.counts
    if not (counts >= 2).any():
        raise InputError(
            "no gene is measured in two studies, so there is nothing to combine. "
            "Check that the studies name genes in the same way, or set `genes.reference`."
        )
    shared = summaries.for_genes(counts >= 2)
    combined: Combined = METHODS.load(method)(shared)
    columns = {"studies": shared.counts, "sign": combined.sign, "log_p": combined.log_p}
    if combined.effect is not None:
        spread = heterogeneity(shared.effect, shared.se**2)
        columns |= {"effect": combined.effect, "log2fc": mean_log2fc(shared, spread["tau2"])}
        columns |= spread
    if details:
        columns |= combined.details()
    tested = shared.genes.hstack(pl.DataFrame(columns))
    if combined.note:
        tested = tested.with_columns(note=pl.lit(combined.note))
    untested = summaries.genes.with_columns(studies=counts).filter(counts < 2)
    table = ranked(pl.concat([tested, untested], how="diagonal"))
    direction = pl.when(pl.col("sign") >= 0).then(pl.lit("up")).otherwise(pl.lit("down"))
    table = table.with_columns(direction=pl.when(pl.col("p").is_not_null()).then(direction))
    first = [name for name in _ORDER if name in table.columns]
    return table.select(*first, pl.exclude(*first, "sign", "log_p"))


def mean_log2fc(studies: Summaries, tau2: Floats) -> Floats:
    """The fold changes averaged with the effects' DerSimonian-Laird weights."""
    return pool(studies.log2fc, studies.se**2 + zero_filled(tau2)).mean


def typical_sizes(studies: Summaries) -> pl.DataFrame:
    """An effect and a fold change for each gene, to go with methods that estimate neither."""
    tau2 = heterogeneity(studies.effect, studies.se**2)["tau2"]
    effect = pool(studies.effect, studies.se**2 + np.nan_to_num(tau2)).mean
    sizes = studies.genes.select("gene", effect=effect, log2fc=mean_log2fc(studies, tau2))
    return sizes.fill_nan(None)
