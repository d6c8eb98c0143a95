"""How well each study agrees with the others, and what leaving it out does."""

import numpy as np
import polars as pl

from crosscohort.appraise.findings import findings, sized
from crosscohort.config.model import Significance
from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import meta_analyse
from crosscohort.method import Choice
from crosscohort.stats.arrays import Floats, row_quantiles
from crosscohort.stats.correlation import correlations
from crosscohort.study import Note

_FEWEST_SHARED_GENES = 30
# Below this, two studies have no signal in common worth the name.
_WEAKEST_AGREEMENT = 0.1


def agreement(summaries: Summaries) -> Floats:
    """Each study's median correlation of effects with the others, over the genes they share."""
    pairs = correlations(summaries.effect.T, fewest=_FEWEST_SHARED_GENES)
    np.fill_diagonal(pairs, np.nan)
    return np.asarray(row_quantiles(pairs, [0.5])[0])


def influence(
    summaries: Summaries, method: Choice | None, significance: Significance
) -> pl.DataFrame:
    """A row a study: `agreement`, and `findings_without` it where two or more studies remain."""

    def count(others: Summaries) -> int | None:
        if method is None or not (others.counts >= 2).any():
            return None
        table = meta_analyse(others, method, details=False)
        return findings(sized(table, others), significance).height

    without = [count(summaries.without(study)) for study in summaries.studies]
    return pl.DataFrame(
        {
            "study": summaries.studies,
            "agreement": agreement(summaries),
            "findings_without": pl.Series(without, dtype=pl.Int64),
        }
    ).fill_nan(None)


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
