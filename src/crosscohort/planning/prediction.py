"""The tasks of the signature and the classifiers."""

from crosscohort.config.model import default_combinations
from crosscohort.method import Choice
from crosscohort.planning.plan import Plan, naming
from crosscohort.steps.prediction_tasks import ClassifierTask, SignatureTask
from crosscohort.steps.tasks import Methods


def signature_task(plan: Plan) -> SignatureTask:
    config = plan.config
    return SignatureTask(
        _ranking(plan),
        config.signature,
        config.significance,
        naming(config),
    )


def classifier_task(plan: Plan) -> ClassifierTask:
    settings = plan.config.classifier
    return ClassifierTask(_ranking(plan, Choice(settings.merge)), settings)


def _ranking(plan: Plan, *merge: Choice) -> Methods:
    """Genes are ranked by the headline method, or by the default if that branch is off."""
    config = plan.config
    headline = (config.meta.methods or default_combinations(config.outcome))[0]
    return plan.methods(test=config.de.method, meta=(headline,), merge=merge)
