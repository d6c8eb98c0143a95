"""A meta-analysis as a table."""

from typing import Any

import numpy as np
import polars as pl

from crosscohort.errors import InputError, listing
from crosscohort.meta import pooling
from crosscohort.meta.methods import METHODS
from crosscohort.meta.regression import FEWEST_FOR_EGGER, egger
from crosscohort.meta.summaries import Combined, Summaries
from crosscohort.method import Choice
from crosscohort.results import direction, ranked
from crosscohort.stats.arrays import Floats

_ORDER = (
    *("gene", "symbol", "studies", "direction", "p", "fdr"),
    *("effect", "se", "ci_low", "ci_high", "tau2", "i2", "q_p", "log2fc"),
)
# The columns of a study's table that each value of the option `effect` pools.
_EFFECTS = {
    "standard": ("effect", "se"),
    "unmoderated": ("plain_effect", "plain_se"),
    "moderated": ("moderated_effect", "moderated_se"),
    "log2fc": ("log2fc", "log2fc_se"),
    "slope": ("log2fc", "log2fc_se"),
    "odds-ratio": ("log_or", "log_or_se"),
}


class NothingShared(InputError):
    """No gene is in two of the studies that a method can use."""


def meta_analyse(
    summaries: Summaries, method: Choice, adjust: str = "bh", details: bool = True
) -> pl.DataFrame:
    """Combine the studies gene by gene. A gene in fewer than two is listed without a p-value.

    Without `details`, the table has just what is needed to count findings.
    """
    METHODS.check(method, summaries.outcome)
    usable = usable_by(summaries, method)
    counts, left_out = usable.counts, [s for s in summaries.studies if s not in usable.studies]
    unused = f"{listing(left_out)} cannot give what {method.name} needs." if left_out else ""
    if not (counts >= 2).any():
        raise NothingShared(
            f"no gene is measured in two studies, so there is nothing to combine. {unused or ''}"
            + (" Choose another method." if unused else "Check that the studies name genes alike.")
        )
    shared = usable.for_genes(counts >= 2)
    combined: Combined = METHODS.load(method.without("effect"))(shared)

    columns = {"studies": shared.counts, "log_p": combined.log_p}
    columns |= {
        "sign": np.full(shared.genes.height, np.nan) if combined.sign is None else combined.sign
    }
    if combined.effect is not None:
        columns |= _beside_effect(shared, combined.effect, method, details)
    columns |= combined.details() if details else {}
    extras = {"own_fdr": combined.fdr, "statistic": combined.statistic}
    columns |= {name: part for name, part in extras.items() if part is not None}
    tested = shared.genes.hstack(pl.DataFrame(columns))
    if note := " ".join(filter(None, (combined.note, unused and f"Left out: {unused}"))):
        tested = tested.with_columns(note=pl.lit(note))
    untested = summaries.genes.with_columns(studies=counts).filter(counts < 2)
    table = ranked(pl.concat([tested, untested], how="diagonal"), adjust)
    if combined.fdr is not None:
        table = table.with_columns(fdr="own_fdr")
    sign = pl.when(pl.col("p").is_not_null()).then("sign")
    first = [name for name in _ORDER if name in (*table.columns, "direction")]
    table = table.with_columns(direction=direction(sign))
    return table.select(*first, pl.exclude(*first, "sign", "log_p", *extras))


def usable_by(summaries: Summaries, method: Choice) -> Summaries:
    """The studies and genes that have what the method needs; `effect` is the one that it pools."""
    needs, options = METHODS[method.name].needs, method.options
    is_list = np.isin(summaries.studies, list(summaries.lists))
    required = ["log_p"]
    if summaries.is_signed and options.get("one_sided", METHODS[method.name].is_directional):
        required += ["log2fc" if options.get("by") == "log2fc" else "sign"]
    if options.get("weighted", method.name == "metradisc"):
        required += ["n"]
    needs_samples = needs == "matrix" or options.get("weights") == "bootstrap"
    if summaries.is_signed and needs in ("effect", "matrix"):
        effect, se = _EFFECTS[options.get("effect", "unmoderated" if needs_samples else "standard")]
        summaries, required = summaries.renamed(effect=effect, se=se), ["effect", "se"]

    present = summaries.having(*required).present
    if needs_samples:
        present = present & np.isin(summaries.studies, list(summaries.matrices))[:, None]
    if needs == "list":
        has_signs = ~np.isnan(summaries["sign"]).all(axis=1) if "sign" in required else True
        present = present | (is_list & has_signs)[:, None]
    return summaries.only(present).for_studies(np.asarray(present.any(axis=1)))


def _beside_effect(
    studies: Summaries, effect: Floats, method: Choice, details: bool
) -> dict[str, Any]:
    variance = studies["se"] ** 2
    columns = {"effect": effect} | pooling.heterogeneity(studies["effect"], variance)
    columns["log2fc"] = pooling.mean_of(studies["log2fc"], variance + columns["tau2"])
    kind = method.options.get("effect", studies.outcome)
    kind = studies.outcome if kind in ("standard", "unmoderated") else kind
    if kind in ("log2fc", "slope"):
        columns["log2fc"] = effect
    elif kind == "continuous":
        columns["correlation"] = np.tanh(effect)
    elif kind in ("survival", "odds-ratio"):
        columns["hazard_ratio" if kind == "survival" else "odds_ratio"] = np.exp(effect)
    if details and len(studies.studies) >= FEWEST_FOR_EGGER:
        columns["egger_p"] = egger(studies)
    return columns


def typical_sizes(studies: Summaries) -> pl.DataFrame:
    """An effect and a fold change for each gene, to go with methods that estimate neither."""
    variance = studies["se"] ** 2
    variance += pooling.dersimonian_laird(
        *pooling.filled(studies["effect"], variance), studies.having("se").counts - 1
    )
    sizes = {name: pooling.mean_of(studies[name], variance) for name in ("effect", "log2fc")}
    return studies.genes.select("gene", **sizes).fill_nan(None)
