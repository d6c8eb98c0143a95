"""What the jobs of the signature and the classifiers are told."""

from dataclasses import dataclass

from crosscohort.config.model import Significance
from crosscohort.config.prediction import Classifier, Signature
from crosscohort.steps.tasks import Naming, Task


@dataclass(frozen=True)
class SignatureTask(Task):
    step = "signature"
    settings: Signature
    significance: Significance
    naming: Naming  # for the genes' other names


@dataclass(frozen=True)
class ClassifierTask(Task):
    step = "classifier"
    settings: Classifier

    @property
    def repeats(self) -> int:
        """What the time that it asks a cluster for grows with."""
        return self.settings.permutations
