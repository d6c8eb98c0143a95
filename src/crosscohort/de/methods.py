"""The per-study tests. Each function takes values and a Design, and returns a Tested."""

from crosscohort.method import Method, MethodTable

METHODS = MethodTable(
    {
        "limma": Method(
            "crosscohort.de.limma:moderated_t",
            claim="The gene differs between the groups of this study.",
            procedure="A linear model for each gene, with a moderated t statistic (Smyth 2004).",
        ),
    }
)
