"""The signature's chapter. It shows no AUC from a study that helped to choose the genes."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from crosscohort.config.prediction import Signature as Settings
from crosscohort.errors import counted, listing
from crosscohort.interpret.prediction.discovery import Discovery
from crosscohort.interpret.prediction.evidence import MOST_FOLDS
from crosscohort.report.chapter import Chapter
from crosscohort.report.drawing import house_style, kept_images
from crosscohort.report.prediction_figures import roc_figure
from crosscohort.report.templating import template
from crosscohort.report.words import in_groups

_SCORES = {
    "mean": "the mean log2 value of its up genes less that of its down genes",
    "geometric": "the geometric mean of its up genes' log2 values, less that of its down genes' "
    "times the ratio of their numbers",
}
_CAPTION = "ROC curves in studies that had no part in choosing the genes that score them."


def signature_chapter(
    found: Discovery, settings: Settings, fdr: float, ranked_by: str, path: Path
) -> Chapter:
    signature, score = found.signature, _SCORES[settings.score]
    left_out = found.leave_one_out.filter(genes="signature").height - 1
    methods = (
        f"A signature was sought among the top {counted(found.candidates, 'finding')} of "
        f"{ranked_by} (FDR at most {fdr:g}) by greedy forward search (Sweeney et al. 2015). A gene "
        "was added while it raised the AUC, averaged over the discovery studies by their sizes, by "
        f"more than {settings.min_gain:g}, up to {counted(settings.max_genes, 'gene')}. A sample's "
        f"score is {score}. AUCs come only from validation studies, or from leaving each study out "
        f"of the meta-analysis and the search{in_groups(left_out, MOST_FOLDS)}. Their intervals "
        "are DeLong's, on the logit scale."
    )
    if signature.genes.is_empty():
        why = (
            f"none of the {counted(found.candidates, 'candidate')} raises the AUC by more than "
            f"{settings.min_gain:g}. Lower `signature.min_gain`."
            if found.candidates
            else f"no gene is a finding at FDR {fdr:g}, so nothing was searched. Add studies, "
            "loosen `significance`, or set `signature.fdr` to 1 to search the top genes anyway."
        )
        html = template("signature.html").render(nothing=why)
        return Chapter("signature", "Signature", html, [f"No signature: {why}"], methods=methods)

    with house_style():
        images = kept_images({"roc": roc_figure(found.roc)} if found.roc.height else {}, path)
    rivals = found.leave_one_out.partition_by("genes")
    html = template("signature.html").render(
        nothing="", found=found, rivals=rivals, score=score, images=images, caption=_CAPTION
    )
    trials = {
        "validation": found.validation,
        "leave-one-study-out": pl.concat(rivals[:1] or [found.validation[:0]]),
    }
    summary = [
        f"Signature of {counted(signature.genes.height, 'gene')}: {listing(signature.labels, 8)}."
    ]
    summary += [
        f"  {scheme} AUC: {with_interval(table.tail(1), 'auc')}"
        for scheme, table in trials.items()
        if table["auc"].count()
    ]
    doubts = [("signature", text) for text in (*found.doubts, *_doubts(*trials.values()))]
    return Chapter(
        "signature", "Signature", html, summary, doubts, methods, dict.fromkeys(images, _CAPTION)
    )


def with_interval(row: pl.DataFrame, measure: str) -> str:
    estimate, low, high = row.select(measure, "ci_low", "ci_high").row(0)
    return f"{estimate:.2f}" + ("" if low is None else f" (95% CI {low:.2f} to {high:.2f})")


def _doubts(validation: pl.DataFrame, left_out: pl.DataFrame) -> Iterator[str]:
    if not validation["auc"].count() and not left_out["auc"].count():
        yield "No study could test it. Add one with `role: validation`."
    for study, used, missing in validation[:-1].select("study", "genes_used", "missing").rows():
        if missing:
            yield f"{study} lacks {missing}, " + (
                f"and was scored by the other {used}." if used else "so it has no AUC."
            )
    if untested := left_out[:-1].filter(pl.col("auc").is_null())["study"].to_list():
        yield (
            f"Left out, {listing(untested)} had no genes to be scored by, and so no part in the "
            "pooled AUC."
        )
