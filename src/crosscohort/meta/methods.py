"""The meta-analysis methods. Each function takes Summaries and returns a Combined."""

from crosscohort.method import Method, MethodTable, Option

_ANY_STUDY = (
    "The gene changes this way in at least one of these studies. One study can be enough, so this "
    "is no evidence of replication."
)

METHODS = MethodTable(
    {
        "random-effects": Method(
            "crosscohort.meta.random_effects:random_effects",
            claim="The change holds on average in studies like these, future ones included.",
            procedure="Hedges' g, variance-stabilised, is pooled under random effects. The "
            "distribution of the between-study variance is learnt from all genes, and each gene's "
            "test is averaged over it.",
        ),
        "replicated": Method(
            "crosscohort.meta.pvalues:replicated",
            claim="The gene changes the same way in most of these very studies (or in at least r "
            "of them, if r is set).",
            procedure="A partial conjunction test (Benjamini and Heller 2008): in each direction, "
            "the strongest r - 1 one-sided p-values are set aside and the rest combined by "
            "Fisher's method.",
            options={
                "r": Option(
                    int,
                    "How many studies must show the change. The default is more than half of "
                    "those that measured the gene.",
                    {"ge": 1},
                )
            },
        ),
        "fixed-effect": Method(
            "crosscohort.meta.effects:fixed_effect",
            claim="The weighted mean change in these studies is not zero. It speaks of these "
            "studies only, and one large study can carry it.",
            procedure="Hedges' g is pooled with inverse-variance weights (Cochran 1954).",
        ),
        "fisher": Method(
            "crosscohort.meta.pvalues:fisher",
            claim=_ANY_STUDY,
            procedure="One-sided p-values are combined by Fisher's method in each direction, and "
            "the smaller result is doubled (Owen 2009).",
        ),
        "stouffer": Method(
            "crosscohort.meta.pvalues:stouffer",
            claim=_ANY_STUDY,
            procedure="Signed normal scores of the p-values are summed with equal weights "
            "(Stouffer et al. 1949).",
        ),
    }
)
