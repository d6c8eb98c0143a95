"""Make a study's test out of what its authors published."""

import numpy as np
import polars as pl
from scipy import special

from crosscohort.config.study import StudySettings
from crosscohort.de.effects import hedges_g
from crosscohort.errors import InputError
from crosscohort.results import ranked
from crosscohort.stats.arrays import Floats
from crosscohort.stats.tails import log_two_sided_normal, log_two_sided_t
from crosscohort.study import Note

# A whole table has many p-values above a half. One that was cut off at any usual level has none.
_TELLTALE_P = 0.5
_TELLTALE_LOG2FC = 0.25


def from_published(rows: pl.DataFrame, settings: StudySettings) -> tuple[pl.DataFrame, list[Note]]:
    """`rows` has the columns of `read_published` with `gene` and `symbol`.

    A table of significant genes only is marked as a list: its p-values and effects were picked for
    being extreme, and would bias any method that took them at face value.
    """
    listed_rows, rows = rows.height, rows.with_row_index("row").drop_nulls("gene")
    given = {
        name: rows[name].to_numpy() for name, kind in rows.schema.items() if kind == pl.Float64
    }
    if np.isnan(given["effect"]).all():  # then a standard error is the fold change's
        given["log2fc_se"] = _first(given["log2fc_se"], given["se"])
    sizes = settings.n_case or np.nan, settings.n_control or np.nan
    df = np.full(rows.height, sum(sizes) - 2)
    t = _first(
        given["statistic"], given["log2fc"] / given["log2fc_se"], given["effect"] / given["se"]
    )
    sign = np.sign(_first(given["log2fc"], given["effect"], t, given["sign"]))
    # A p-value printed as 0 is at most the smallest one that is not.
    p = np.maximum(given["p"], given["p"][given["p"] > 0].min(initial=1e-3))
    log_p = _first(np.log(p), log_two_sided_t(t, df), log_two_sided_normal(t))
    t = _first(t, -sign * special.stdtrit(df, np.exp(log_p) / 2))
    unscaled = 1 / sizes[0] + 1 / sizes[1]
    g, variance = hedges_g(t * np.sqrt(unscaled), unscaled, df)
    has_own = ~np.isnan(given["effect"] + given["se"])
    effect, se = np.where(has_own, [given["effect"], given["se"]], [g, np.sqrt(variance)])

    # A list's own order is its ranking, unless it is merely alphabetical.
    file_order = rows["row"].to_numpy() * float(not rows["probe"].is_sorted())
    table = rows.select("gene", "symbol", "probe", "mean", "row").with_columns(
        log2fc=given["log2fc"],
        log2fc_se=_first(given["log2fc_se"], np.abs(given["log2fc"] / np.where(t == 0, np.nan, t))),
        **dict.fromkeys(("effect", "plain_effect"), effect),
        **dict.fromkeys(("se", "plain_se"), se),
        statistic=t,
        df=df,
        n=df + 2,
        sign=sign,
        log_p=log_p,
        rank=_first(given["rank"], log_p, given["fdr"], file_order),
    )
    table = _one_row_a_gene(table.fill_nan(None))
    is_list = _is_cut_off(log_p, given["log2fc"], settings.genes_tested, listed_rows)
    if not is_list:
        kinds = (
            "p-values"
            + ", directions" * bool(table["sign"].count())
            + ", effects" * bool(table["se"].count())
        )
        note = Note(f"A published table, which joins the methods that its {kinds} allow.")
        return ranked(table.drop("rank").with_columns(usable=pl.col("log_p").is_not_null())), [note]
    if settings.genes_tested and settings.genes_tested < table.height:
        raise InputError(f"it lists {table.height:,} genes, more than `genes_tested`. Raise that.")
    text = "A list of significant genes, which joins only vote-counting and rank-aggregation."
    listed = table.with_columns(usable=False, universe=settings.genes_tested or 0)
    return ranked(listed).with_columns(fdr=pl.lit(None, pl.Float64)), [Note(text, doubt=True)]


def _is_cut_off(log_p: Floats, log2fc: Floats, genes_tested: int | None, rows: int) -> bool:
    if np.isnan(log_p).all():
        return True
    if genes_tested is not None:
        return genes_tested > rows
    by_size = log2fc.size >= 20 and bool((np.abs(log2fc) > _TELLTALE_LOG2FC).all())
    return by_size or not (log_p > np.log(_TELLTALE_P)).any()


def _first(*choices: Floats) -> Floats:
    """For each gene, the first value that is known."""
    result = choices[0]
    for other in choices[1:]:
        result = np.where(np.isnan(result), other, result)
    return result


def _one_row_a_gene(table: pl.DataFrame) -> pl.DataFrame:
    """The probe of highest mean; without means, that of median p. The best would be biased."""
    if table["mean"].count():
        return (
            table.sort("mean", "row", descending=[True, False], nulls_last=True)
            .unique("gene", keep="first")
            .drop("row")
        )
    ordered = table.sort("log_p", "rank", "row", nulls_last=True)
    middle = pl.int_range(pl.len()).over("gene") == (pl.len().over("gene") // 2)
    return ordered.filter(middle).drop("row")
