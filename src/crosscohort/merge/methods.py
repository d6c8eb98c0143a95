"""The ways to merge. Each function takes values and Batches, and returns an Adjusted."""

from typing import Any, Literal

from crosscohort.method import FEATURES, Method, MethodTable, Option, adjusted_for

_CLAIM = (
    "The gene is related to the outcome among these samples. Like fixed-effect, it speaks of these "
    "studies only, and one large study can carry it."
)
_REFERENCE = {"reference": Option(str, "The study that stays as it is. Default: the largest.")}
# These are tested by permutation.
_DISCRETE: dict[str, Any] = {
    "outcomes": ("two-class", "continuous", "multi-class", "survival"),
    "allows": adjusted_for("pair", "confounders"),
}


def _method(
    function: str, procedure: str, options: dict[str, Option] | None = None, **more: Any
) -> Method:
    more = {"allows": tuple(feature for feature in FEATURES if feature != "ratio")} | more
    return Method(f"crosscohort.merge.{function}", _CLAIM, procedure, options or {}, **more)


METHODS = MethodTable(
    {
        "combat": _method(
            "combat:combat",
            "ComBat (Johnson et al. 2007): each gene's mean and variance in each batch are shrunk "
            "across genes, then removed.",
            {
                "parametric": Option(bool, "False takes the priors from the genes themselves."),
                "mean_only": Option(bool, "Leave the variances alone. Default false."),
                "reference": Option(str, "A study that stays as it is. Default: none."),
                "covariates": Option(
                    list[str],
                    "Attributes whose effects the matrix must keep. `outcome` may be one; the test "
                    "then uses a matrix adjusted without it.",
                ),
            },
        ),
        "none": _method("location:none", "The values are left as they are."),
        "mean-center": _method("location:mean_center", "Each gene is centred in each batch."),
        "standardize": _method("location:standardize", "Each gene is standardised in each batch."),
        "quantile": _method(
            "by_rank:quantile", "All samples are given one distribution (Bolstad et al. 2003)."
        ),
        "xpn": _method(
            "xpn:xpn",
            "XPN (Shabalin et al. 2008): a block model of gene and sample clusters is averaged "
            "over the batches.",
            {
                "gene_clusters": Option(int, "Default 10.", {"ge": 1, "le": 200}),
                "sample_clusters": Option(int, "Default 4, or half the smallest batch.", {"ge": 2}),
                "repeats": Option(
                    int, "Of the random clustering. Default 30.", {"ge": 1, "le": 1000}
                ),
            },
            is_random=True,
        ),
        "dwd": _method(
            "dwd:dwd",
            "The shift along the direction of distance-weighted discrimination is removed (Benito "
            "et al. 2004).",
        ),
        "mrs": _method(
            "by_rank:mrs",
            "Each sample's ranks take the reference's gene medians (Warnat et al. 2005).",
            _REFERENCE,
        ),
        "gq": _method(
            "by_rank:gq",
            "Median rank scores, then each gene's median is moved to the reference's (Xia et al. "
            "2009).",
            _REFERENCE,
        ),
        "qd": _method(
            "by_rank:qd",
            "Each sample's genes are cut into equal bins (Warnat et al. 2005).",
            {"bins": Option(int, "An even number. Default 8.", {"ge": 4, "multiple_of": 2})},
            **_DISCRETE,
        ),
        "nordi": _method(
            "outliers:nordi",
            "Values beyond a sample's normal range become -1 or 1 (Martinez et al. 2008).",
            {"alpha": Option(float, "The share beyond it. Default 0.05.", {"gt": 0, "lt": 1})},
            **_DISCRETE,
        ),
        "poe": _method(
            "outliers:poe",
            "Each value becomes its signed probability of lying outside the gene's normal range in "
            "its batch (Choi et al. 2007).",
            **_DISCRETE,
        ),
        # The transform is applied before the studies are stacked, so nothing is left to adjust.
        "matchmixer": _method(
            "location:none",
            "MatchMixeR (Zhang et al. 2020): a line for each gene, learnt from matched samples, "
            "takes every platform to the reference.",
            {
                "reference": Option(str, "The platform that stays. Default: the last by name."),
                "estimator": Option(Literal["flmer", "ols"], "Default `flmer`, which shrinks."),
                "transform": Option(str, "A saved transform, in place of `merge.matched`."),
                "min_r2": Option(
                    float, "Genes that fit worse go to meta-analysis instead.", {"gt": 0, "le": 1}
                ),
            },
        ),
    }
)
