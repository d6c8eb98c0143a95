"""The classifiers' chapter."""

from pathlib import Path

from crosscohort.config.prediction import MODELS
from crosscohort.config.prediction import Classifier as Settings
from crosscohort.errors import counted, listing
from crosscohort.interpret.prediction.classification import Classification
from crosscohort.interpret.prediction.evidence import MOST_FOLDS
from crosscohort.report.chapter import Chapter
from crosscohort.report.drawing import house_style, kept_images
from crosscohort.report.prediction_figures import performance_figure
from crosscohort.report.signature import with_interval
from crosscohort.report.templating import template
from crosscohort.report.words import in_groups

_CAPTION = (
    "How well held-out samples are ordered: pooled, with its 95% interval, and as a tick for each "
    "study. Chance is 0.5."
)


def classifier_chapter(
    made: Classification, settings: Settings, ranked_by: str, path: Path
) -> Chapter:
    table = made.performance
    measure = "auc" if "auc" in table.columns else "concordance"
    name = measure.replace("auc", "AUC")
    whole = table.group_by("scheme", "method", maintain_order=True).last()
    with house_style():
        images = kept_images({"performance": performance_figure(table, measure)}, path)
    html = template("classifier.html").render(
        whole=whole,
        measure=measure,
        name=name,
        genes=made.genes,
        settings=settings,
        images=images,
        caption=_CAPTION,
    )
    summary = [f"Classifier {settings.methods[0]}, on held-out samples:"]
    for row in whole.filter(method=settings.methods[0]).drop_nulls(measure).iter_slices(1):
        line = f"  {row['scheme'][0]} {name}: {with_interval(row, measure)}"
        p = row["p"][0] if "p" in row.columns else None
        summary.append(line + (f", permutation p = {p:.2g}" if p else ""))
    doubts = [("classifier", text) for text in made.doubts]
    schemes = whole["scheme"].unique(maintain_order=True).to_list()
    methods = _methods(settings, ranked_by, schemes, len(made.trained.features.training))
    return Chapter(
        "classifier", "Classifiers", html, summary, doubts, methods, dict.fromkeys(images, _CAPTION)
    )


def _methods(settings: Settings, ranked_by: str, schemes: list[str], studies: int) -> str:
    words = {
        "validation": "the validation studies",
        "split-sample": "a held-out third of each study",
        "cross-validation": f"{settings.folds}-fold cross-validation",
        "leave-one-study-out": f"leaving out each study{in_groups(studies, MOST_FOLDS)}",
    }
    options = {
        "nearest-neighbours": f", k = {settings.neighbours}",
        "elastic-net": f", lasso share {settings.l1_ratio:g}",
    }
    models = "; ".join(MODELS[name].procedure + options.get(name, "") for name in settings.methods)
    text = (
        f"The outcome was predicted from the top {counted(settings.genes, 'gene')} of {ranked_by}, "
        f"with the studies merged by {settings.merge}, using: {models}. Error was estimated by "
        f"{'; '.join(words[scheme] for scheme in schemes)}. The tests, the meta-analysis, the "
        "choice of genes, the merge and all tuning were redone for each training set."
    )
    if settings.covariates:
        text += f" Regression models kept {listing(settings.covariates)} without penalty."
    if settings.permutations:
        runs = counted(settings.permutations, "permutation")
        text += f" P-values come from {runs} of the outcome within each study."
    return text
