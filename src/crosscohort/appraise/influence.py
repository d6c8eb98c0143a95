"""How well each study agrees with the others, and what leaving it out does."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from crosscohort.appraise.findings import findings, sized
from crosscohort.config.model import Significance
from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import NothingShared, meta_analyse, usable_by
from crosscohort.method import Choice
from crosscohort.stats.arrays import Floats, row_quantiles, row_ranks
from crosscohort.stats.correlation import correlations
from crosscohort.study import Note

_FEWEST_SHARED_GENES = 30
# Below this, two studies have no signal in common worth the name.
_WEAKEST_AGREEMENT = 0.1


@dataclass(frozen=True)
class Influence:
    studies: pl.DataFrame
    genes: pl.DataFrame


def agreement(summaries: Summaries) -> Floats:
    """Each study's median correlation with the others: of effects, or else of p-values' ranks."""
    values = summaries["effect"] if summaries.is_signed else row_ranks(summaries["log_p"])
    pairs = correlations(values.T, fewest=_FEWEST_SHARED_GENES)
    np.fill_diagonal(pairs, np.nan)
    return np.asarray(row_quantiles(pairs, [0.5])[0])


def influence(
    summaries: Summaries, method: Choice | None, significance: Significance, adjust: str = "bh"
) -> Influence:
    """Repeat a method without each study in turn."""
    genes, shape = summaries.genes, summaries.present.shape
    found, (effect, log_p) = np.zeros(shape, bool), np.full((2, *shape), np.nan)

    def refit(studies: Summaries, choice: Choice) -> pl.DataFrame:
        table = sized(meta_analyse(studies, choice, adjust, details=False), studies)
        passed = pl.col("gene").is_in(findings(table, significance)["gene"].implode())
        return table.select("gene", "effect", "log10_p", finding=passed).sort("gene")

    without: list[int | None] = [None] * shape[0]
    if method is not None:
        whole, usable = refit(summaries, method), usable_by(summaries, method)
        for index, study in enumerate(summaries.studies):
            try:
                table = refit(summaries.without(study), method)
            except NothingShared:
                continue
            found[index], without[index] = table["finding"], int(table["finding"].sum())
            effect[index], log_p[index] = table["effect"], table["log10_p"]
        has, rows = np.zeros(shape, bool), np.isin(summaries.studies, usable.studies)
        has[rows] = usable.present
        # Of two studies, leaving one out leaves the other's own effect.
        effect = np.where(has & (has.sum(axis=0) > 2), effect, np.nan)
        effect[rows] = np.where(usable.counts == 2, usable["effect"], effect[rows])
        lost = has & ~found & whole["finding"].to_numpy()
        culprit = np.where(lost, np.nan_to_num(log_p, nan=1), -np.inf).argmax(axis=0)
        genes = genes.with_columns(
            whole["finding"],
            whole["effect"],
            loo_low=np.fmin.reduce(effect),
            loo_high=np.fmax.reduce(effect),
            lost_without=lost.sum(axis=0),
            hangs_on=pl.when(pl.Series(lost.any(axis=0))).then(
                pl.Series(summaries.studies)[culprit]
            ),
        )[whole["log10_p"].fill_null(1).arg_sort()]
    studies = {"study": summaries.studies, "agreement": agreement(summaries)}
    counts = pl.Series("findings_without", without, dtype=pl.Int64)
    return Influence(
        pl.DataFrame(studies).with_columns(counts).fill_nan(None), genes.fill_nan(None)
    )


def doubts(table: pl.DataFrame, found: int) -> dict[str, list[Note]]:
    """What an `influence` table says against each study, given the findings with all of them."""
    best = max(table["agreement"].drop_nulls(), default=0.0)
    notes: dict[str, list[Note]] = {}
    for study, agrees, without in table.iter_rows():
        effect = (
            "" if without is None else f" Findings without it: {without:,}; with it: {found:,}."
        )
        text = ""
        if agrees is not None and agrees < -_WEAKEST_AGREEMENT:
            text = (
                f"Its effects run against the other studies' (median r = {agrees:.2f}). Check that "
                "`case` and `control` are not swapped."
            )
        elif agrees is not None and agrees < min(_WEAKEST_AGREEMENT, max(best / 3, 0.05)):
            text = f"Its effects agree little with the other studies' (median r = {agrees:.2f})."
        elif without is not None and without >= max(2 * found, found + 20):
            text = "It holds the result back."
        notes[study] = [Note(text + effect, doubt=True)] if text else []
    return notes
