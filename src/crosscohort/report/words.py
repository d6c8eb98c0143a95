"""How the report speaks of each kind of outcome."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Words:
    finding: str  # "Genes show ..."
    boxes: str  # what the boxes of a gene's expression stand for
    effect: str = ""
    change: str = ""  # what `log2fc` is
    up: str = "The test has no direction."


WORDS = {
    "two-class": Words(
        "a difference between cases and controls",
        "by group",
        "Hedges' g",
        "log2 fold change",
        "Up means higher in cases.",
    ),
    "continuous": Words(
        "a relation with the outcome",
        "by thirds of the outcome",
        "Fisher's z",
        "log2 change per unit",
        "Up means rising with the outcome.",
    ),
    "survival": Words(
        "a relation with survival",
        "by event, whatever the follow-up time",
        "log hazard ratio per SD",
        up="Up means a higher hazard, so worse survival.",
    ),
    "multi-class": Words("a difference among the classes", "by class"),
    "time-course": Words("a change over time", "by time"),
}
# For a method that pools something other than the standard effect.
EFFECTS = {
    "log2fc": "log2 fold change",
    "slope": "log2 change per unit",
    "odds-ratio": "log odds ratio per SD",
}
# What was done with values of each scale.
SCALES = {
    "log2": "on the log2 scale",
    "linear": "brought from a linear scale to log2",
    "log10": "brought from log10 to log2",
    "ln": "brought from natural logarithms to log2",
    "ct": "Ct values, whose sign was reversed",
    "counts": "counts, which were filtered by their reads (Chen et al. 2016), scaled by TMM "
    "(Robinson and Oshlack 2010) and brought to log2 counts per million",
    "zscore": "taken as they are, and give no fold changes",
}
COLLAPSES = {
    "iqr": "its probe of largest interquartile range, chosen without regard to the outcome",
    "max-mean": "its probe of largest mean, chosen without regard to the outcome",
    "mean": "the mean of its probes",
    "median": "the median of its probes",
}
ADJUSTMENTS = {
    "bh": "Benjamini and Hochberg (1995)",
    "by": "Benjamini and Yekutieli (2001)",
    "holm": "Holm (1979), so FDR here stands for the family-wise error rate",
}


def in_groups(studies: int, most: int) -> str:
    """How studies were left out, if there were too many to do so singly."""
    return f" (in {most} groups)" if studies > most else ""
