"""The per-study tests. Each function takes values and a Design, and returns a Tested."""

from typing import Literal

from crosscohort.method import Method, MethodTable, Option, adjusted_for

_RELATED = "The gene is related to the outcome in this study."
_DIFFERS = "The gene's mean differs between the groups of this study."
_TWO = ("two-class",)
_LINEAR = ("two-class", "continuous", "multi-class", "time-course")
_SHUFFLED = ("two-class", "continuous", "multi-class", "survival")
_GROUPS_ONLY = ("pair", "ratio")
_PRIOR = {
    "trend": Option(bool, "Let the prior variance follow the expression level. Default false."),
    "robust": Option(bool, "Protect the prior from genes of wild variance. Default false."),
}
_DRAWS = {"ge": 20, "le": 20_000}
PERMUTATIONS = {"permutations": Option(int, "How many shuffles. Default 1000.", _DRAWS)}
RESAMPLES = {"resamples": Option(int, "How many resamples. Default 1000.", _DRAWS)}
_POOLED = {
    "pooled": Option(
        bool,
        "Compare each gene with the draws of all genes, which allows far smaller p-values than "
        "its own draws do. Default true.",
    )
}

METHODS = MethodTable(
    {
        "limma": Method(
            "crosscohort.de.limma:moderated",
            _RELATED,
            "A linear model for each gene, with a moderated t or F statistic (Smyth 2004).",
            _PRIOR,
            _LINEAR,
        ),
        "moderated-f": Method(
            "crosscohort.de.limma:moderated",
            "The gene differs among the classes, or over time, in this study.",
            "A linear model for each gene, with a moderated F statistic (Smyth 2004).",
            _PRIOR,
            ("multi-class", "time-course"),
        ),
        "student": Method(
            "crosscohort.de.limma:ordinary", _DIFFERS, "Student's t test.", outcomes=_TWO
        ),
        "regression": Method(
            "crosscohort.de.limma:ordinary",
            _RELATED,
            "Least squares for each gene, with an ordinary t or F test.",
            outcomes=_LINEAR,
        ),
        "correlation": Method(
            "crosscohort.de.limma:correlation",
            "The gene is correlated with the outcome in this study.",
            "The partial correlation with the outcome, tested by t.",
            {"ranks": Option(bool, "Spearman's in place of Pearson's. Default false.")},
            ("continuous",),
        ),
        "welch": Method(
            "crosscohort.de.two_sample:welch",
            _DIFFERS,
            "The t test for unequal variances (Welch 1947).",
            outcomes=_TWO,
            allows=_GROUPS_ONLY,
        ),
        "permutation": Method(
            "crosscohort.de.permutation:permutation",
            _RELATED,
            "A permutation test, with the outcome shuffled within pairs or batches.",
            PERMUTATIONS | _POOLED,
            _SHUFFLED,
            adjusted_for("pair", "ratio"),
            is_random=True,
        ),
        "bootstrap": Method(
            "crosscohort.de.two_sample:bootstrap_t",
            _DIFFERS,
            "Welch's t against bootstrap samples of the recentred groups (Efron and Tibshirani "
            "1993).",
            RESAMPLES | _POOLED,
            _TWO,
            _GROUPS_ONLY,
            is_random=True,
        ),
        "cyber-t": Method(
            "crosscohort.de.two_sample:cyber_t",
            _DIFFERS,
            "A t test whose variances are blended with those of genes at a like level (Baldi and "
            "Long 2001).",
            {
                "window": Option(
                    int, "How many genes give the background. Default 101.", {"ge": 3}
                ),
                "confidence": Option(
                    float, "How many samples the background is worth. Default 10.", {"ge": 1}
                ),
            },
            _TWO,
            _GROUPS_ONLY,
        ),
        "sam": Method(
            "crosscohort.de.sam:sam",
            _RELATED,
            "SAM's damped t against shuffles pooled over genes (Tusher et al. 2001).",
            PERMUTATIONS,
            ("two-class", "continuous"),
            adjusted_for("pair", "ratio"),
            is_random=True,
        ),
        "korn": Method(
            "crosscohort.de.permutation:korn",
            _RELATED,
            "The ordinary test, with bounds on false discoveries by multivariate permutation (Korn "
            "et al. 2004) in the column korn_p.",
            PERMUTATIONS
            | {
                "share": Option(
                    float,
                    "The share of false discoveries allowed. Default 0.1.",
                    {"ge": 0, "lt": 1},
                ),
                "number": Option(int, "Their number, in place of a share.", {"ge": 0}),
            },
            _SHUFFLED,
            adjusted_for("pair", "ratio"),
            is_random=True,
        ),
        "logistic": Method(
            "crosscohort.de.logistic:logistic",
            "The gene predicts case status in this study.",
            "Logistic regression on each standardised gene: a score test, and an odds ratio with "
            "Firth's (1993) penalty.",
            outcomes=_TWO,
            allows=adjusted_for(),
        ),
        "cox": Method(
            "crosscohort.de.cox:cox",
            "The gene predicts the hazard in this study.",
            "Cox regression on each standardised gene, with Efron's handling of ties and Wald's "
            "test.",
            outcomes=("survival",),
            allows=adjusted_for("subject"),
        ),
        "log-rank": Method(
            "crosscohort.de.cox:log_rank",
            "The gene predicts the hazard in this study.",
            "The log-rank test, as the score test of Cox's model.",
            {
                "split": Option(
                    Literal["none", "median"],
                    "`median` compares high with low; the default `none` uses the values.",
                )
            },
            ("survival",),
            adjusted_for("subject"),
        ),
        "jzs": Method(
            "crosscohort.de.bayes:jzs",
            _DIFFERS,
            "Student's t test, with the JZS Bayes factor (Rouder et al. 2009) as log_bf.",
            {
                "scale": Option(
                    float, "Of the Cauchy prior on the effect. Default 0.707.", {"gt": 0}
                )
            },
            _TWO,
            adjusted_for("pair", "ratio"),
        ),
        "savage-dickey": Method(
            "crosscohort.de.bayes:savage_dickey",
            _DIFFERS,
            "A t test, with the Savage-Dickey Bayes factor (Wetzels et al. 2009) in the column "
            "log_bf.",
            {
                "scale": Option(float, "Of the Cauchy prior on the effect. Default 1.", {"gt": 0}),
                "restrict": Option(
                    Literal["none", "up", "down"],
                    "`up` or `down` lets the alternative go one way only. Default `none`.",
                ),
                "equal_variance": Option(bool, "Whether the groups share one. Default true."),
            },
            _TWO,
            _GROUPS_ONLY,
        ),
        "best": Method(
            "crosscohort.de.best:best",
            "The gene's typical value differs between the groups of this study, outliers aside.",
            "Bayesian estimation with t-distributed groups (Kruschke 2013), by a Laplace "
            "approximation.",
            outcomes=_TWO,
            allows=_GROUPS_ONLY,
        ),
    }
)
