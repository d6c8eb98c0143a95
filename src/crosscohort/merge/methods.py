"""The ways to merge. Each function takes values and batch codes, and returns an Adjusted."""

from crosscohort.method import FEATURES, Method, MethodTable

METHODS = MethodTable(
    {
        "combat": Method(
            "crosscohort.merge.combat:combat",
            claim="The gene is related to the outcome among these samples. Like "
            "fixed-effect, it speaks of these studies only, and one large study can carry it.",
            procedure="The genes that all studies share are adjusted by parametric ComBat (Johnson "
            "et al. 2007), which is not told the groups. The merged samples are then tested with "
            "study, batch, pairs and covariates in the model.",
            allows=tuple(feature for feature in FEATURES if feature != "ratio"),
        ),
    }
)
