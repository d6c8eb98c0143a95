"""What the jobs for hypotheses, gene sets, networks, patterns and planning are told."""

from dataclasses import dataclass

from crosscohort.config.interpretation import GeneSets, Hypotheses, Network, Patterns, Power
from crosscohort.config.model import Downloads, Significance
from crosscohort.meta import methods as meta
from crosscohort.sources.collections import Collections
from crosscohort.steps.tasks import Naming, Task


@dataclass(frozen=True)
class HypothesesTask(Task):
    step = "hypotheses"
    settings: Hypotheses
    order: list[str]  # of the signatures, which a hash of the settings would not see
    naming: Naming
    fdr: float
    seed: int

    def files(self) -> list[str]:
        return [*self.settings.tables.values(), *self.naming.files()]


@dataclass(frozen=True)
class CollectionsTask(Task):
    step = "fetch_collections"
    collections: Collections
    downloads: Downloads


@dataclass(frozen=True)
class GeneSetsTask(Task):
    step = "gene_sets"
    settings: GeneSets
    collections: Collections
    naming: Naming
    significance: Significance
    seed: int

    def modules(self) -> list[str]:
        return [*super().modules(), meta.METHODS[self.settings.pooling.lower()].module]

    def files(self) -> list[str]:
        sources = self.collections.named.values()
        paths = dict.fromkeys(
            str(path) for each in sources for path in self.collections.paths(each)
        )
        return [*paths, *self.naming.files()]


@dataclass(frozen=True)
class NetworkTask(Task):
    step = "network"
    settings: Network
    naming: Naming
    significance: Significance

    def files(self) -> list[str]:
        return [self.settings.path, *self.naming.files()] * self.settings.is_on


@dataclass(frozen=True)
class PatternsTask(Task):
    step = "patterns"
    settings: Patterns
    significance: Significance
    seed: int


@dataclass(frozen=True)
class PowerTask(Task):
    step = "power"
    settings: Power
    fdr: float
    seed: int
