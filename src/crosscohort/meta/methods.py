"""The meta-analysis methods. Each function takes Summaries and returns a Combined."""

from typing import Any, Literal

from crosscohort.de.methods import PERMUTATIONS, RESAMPLES
from crosscohort.method import SIGNED, Method, MethodTable, Option, adjusted_for

_AVERAGE = "The change holds on average in studies like these, future ones included."
_CLASSICAL = (
    "The change holds on average in studies like these. With few or unlike studies this test finds "
    "too much, unless knapp_hartung is set."
)
_THESE = (
    "The weighted mean change in these studies is not zero. It speaks of these studies only, and "
    "one large study can carry it."
)
_ANY = (
    "The gene changes in at least one of these studies. One study can be enough, so this is no "
    "evidence of replication."
)
_FAVOURS = (
    "The gene changes in these studies. The test favours genes that do so in {} of them, but does "
    "not prove that."
)
_RANKS = "The gene ranks higher than other genes across these studies, more than chance allows."

_EFFECT = {
    "effect": Option(
        Literal["standard", "unmoderated", "moderated", "log2fc", "slope", "odds-ratio"],
        "What is pooled. `standard`, the default, is each study's `effect`; `unmoderated` is the "
        "textbook g, `moderated` metaMA's; `odds-ratio` needs `de.method: logistic`.",
    )
}
_WEIGHTS = {
    "weights": Option(
        Literal["variance", "bootstrap", "detection"],
        "`bootstrap` takes each study's variance from resamples; `detection` scales its weight by "
        "how well the gene is detected. Default `variance`.",
    )
}
_RANDOM_OPTIONS = (
    _EFFECT | _WEIGHTS | {"knapp_hartung": Option(bool, "Use a t test. Default false.")}
)
_SIDED = {"one_sided": Option(bool, "False counts up and down alike. Default true.")}
_BY = {
    "by": Option(
        Literal["statistic", "log2fc"],
        "What genes are ranked by. Default `statistic`; `log2fc` favours noisy genes.",
    )
}
_POOLS: dict[str, Any] = {"outcomes": SIGNED, "needs": "effect"}


def _classical(name: str, source: str) -> Method:
    return Method(
        f"crosscohort.meta.effects:{name}",
        _CLASSICAL,
        f"Effects are pooled under random effects, with tau² by {source}.",
        _RANDOM_OPTIONS,
        finds="most",
        is_random=True,
        **_POOLS,
    )


def _of_p_values(name: str, finds: str, procedure: str, **options: Option) -> Method:
    claim = _ANY if finds == "any" else _FAVOURS.format(finds)
    return Method(f"crosscohort.meta.{name}", claim, procedure, options | _SIDED, finds=finds)


METHODS = MethodTable(
    {
        "random-effects": Method(
            "crosscohort.meta.random_effects:random_effects",
            _AVERAGE,
            "Effects are pooled under random effects. The distribution of the between-study "
            "variance is learnt from all genes, and each gene's test is averaged over it.",
            finds="most",
            **_POOLS,
        ),
        "replicated": Method(
            "crosscohort.meta.pvalues:replicated",
            "The gene changes the same way in most of these very studies (or in at least r of "
            "them, if r is set).",
            "A partial conjunction test (Benjamini and Heller 2008): the strongest r - 1 p-values "
            "are set aside and the rest combined by Fisher's method.",
            {
                "r": Option(
                    int,
                    "How many studies must show the change. The default is more than half of "
                    "those that measured the gene.",
                    {"ge": 1},
                )
            }
            | _SIDED,
            finds="most",
        ),
        "fixed-effect": Method(
            "crosscohort.meta.effects:fixed_effect",
            _THESE,
            "Effects are pooled with inverse-variance weights (Cochran 1954).",
            _EFFECT | _WEIGHTS,
            finds="any",
            is_random=True,
            **_POOLS,
        ),
        "dersimonian-laird": _classical("dersimonian_laird", "DerSimonian and Laird (1986)"),
        "reml": _classical("reml", "restricted maximum likelihood"),
        "paule-mandel": _classical("paule_mandel", "Paule and Mandel (1982)"),
        "permutation": Method(
            "crosscohort.meta.resampled:permutation",
            _FAVOURS.format("most"),
            "The DerSimonian-Laird z of Hedges' g is compared with its values when labels are "
            "shuffled within each study (Choi et al. 2003).",
            PERMUTATIONS
            | {"pooled": Option(bool, "Pool the shuffles over genes, as GeneMeta. Default true.")},
            ("two-class",),
            adjusted_for("pair", "ratio"),
            is_random=True,
            finds="most",
            needs="matrix",
        ),
        "bootstrap": Method(
            "crosscohort.meta.resampled:bootstrap",
            _THESE,
            "The DerSimonian-Laird mean of Hedges' g is tested against its SD in bootstrap samples "
            "drawn within study and group.",
            RESAMPLES,
            ("two-class",),
            ("pair",),
            is_random=True,
            finds="any",
            needs="matrix",
        ),
        "conlon": Method(
            "crosscohort.meta.hierarchical:conlon",
            "The gene probably belongs to those that change in these studies, in either direction.",
            "An empirical Bayes form of the hierarchical model of Conlon et al. (2006), in which "
            "the studies share each gene's indicator of change.",
            _EFFECT,
            finds="any",
            **_POOLS,
        ),
        "fisher": _of_p_values("pvalues:fisher", "any", "The product of p-values (Fisher 1932)."),
        "stouffer": _of_p_values(
            "pvalues:stouffer",
            "any",
            "The sum of the p-values' normal scores (Stouffer et al. 1949).",
            weighted=Option(bool, "Weight by the square root of the sample size. Default false."),
        ),
        "aw-fisher": _of_p_values(
            "adaptive:aw_fisher",
            "any",
            "Fisher's method on the subset of studies that gives most evidence, corrected for that "
            "choice (Li and Tseng 2011).",
        ),
        "minp": _of_p_values("pvalues:minp", "any", "The smallest p-value (Tippett 1931)."),
        "maxp": _of_p_values("pvalues:maxp", "all", "The largest p-value (Wilkinson 1951)."),
        "rop": _of_p_values(
            "pvalues:rop",
            "most",
            "The r-th smallest p-value (Song and Tseng 2014).",
            r=Option(int, "Default 70% of the studies. The report tries each r.", {"ge": 1}),
        ),
        "edgington": _of_p_values(
            "pvalues:edgington", "most", "The sum of the p-values (Edgington 1972)."
        ),
        "tpm": _of_p_values(
            "pvalues:tpm",
            "any",
            "The product of the p-values up to a cut-off (Zaykin et al. 2002).",
            cutoff=Option(float, "Default 0.05.", {"gt": 0, "le": 1}),
        ),
        "vote-counting": Method(
            "crosscohort.meta.votes:vote_counting",
            "More of these studies call the gene than if each had picked its genes at random.",
            "Each study votes for its significant genes, and votes are compared with those of "
            "permuted genes (Rhodes et al. 2004).",
            {
                "top": Option(
                    float,
                    "The most of its genes that a study votes for. Default 0.05.",
                    {"gt": 0, "le": 1},
                ),
                "threshold": Option(
                    float, "The FDR that earns a vote. Default 0.1.", {"gt": 0, "le": 1}
                ),
            }
            | _SIDED,
            finds="most",
            needs="list",
        ),
        "min-mcc": Method(
            "crosscohort.meta.min_mcc:min_mcc",
            "The gene differs among the classes. The test favours genes with one pattern in all "
            "these studies.",
            "The least correlation between two studies' class patterns, against shuffled classes "
            "(Lu et al. 2010).",
            {
                "permutations": Option(
                    int, "How many shuffles. Default 200.", {"ge": 20, "le": 20_000}
                )
            },
            ("multi-class",),
            (),
            is_random=True,
            finds="all",
            needs="matrix",
        ),
        "rank-product": Method(
            "crosscohort.meta.ranks:rank_product",
            _RANKS,
            "The product of a gene's ranks in one direction (Breitling et al. 2004).",
            _BY,
            SIGNED,
            finds="most",
        ),
        "rank-sum": Method(
            "crosscohort.meta.ranks:rank_sum",
            _RANKS,
            "The sum of a gene's ranks in one direction (Breitling and Herzyk 2005).",
            _BY,
            SIGNED,
            finds="all",
        ),
        "product-of-ranks": Method(
            "crosscohort.meta.ranks:product_of_ranks",
            _RANKS,
            "The product of the ranks of a gene's p-values, whatever their directions.",
            finds="most",
        ),
        "sum-of-ranks": Method(
            "crosscohort.meta.ranks:sum_of_ranks",
            _RANKS,
            "The sum of the ranks of a gene's p-values, whatever their directions.",
            finds="all",
        ),
        "metradisc": Method(
            "crosscohort.meta.ranks:metradisc",
            _RANKS,
            "The mean of a gene's signed ranks, and their heterogeneity (Zintzaras and Ioannidis "
            "2008).",
            {
                "weighted": Option(bool, "Weight by sample size. Default true."),
                "permutations": Option(
                    int, "For the heterogeneity. Default 50.", {"ge": 5, "le": 20_000}
                ),
            },
            SIGNED,
            is_random=True,
            finds="all",
        ),
        "rank-aggregation": Method(
            "crosscohort.meta.ranks:rank_aggregation",
            _RANKS,
            "Robust rank aggregation (Kolde et al. 2012), in which a gene that a list omits ranks "
            "last.",
            _BY | _SIDED,
            finds="most",
            needs="list",
        ),
    }
)
