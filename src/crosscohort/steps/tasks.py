"""What each job is told. A job sees nothing else of the config, so nothing else can change it."""

from dataclasses import dataclass
from typing import ClassVar

from crosscohort.config.model import Config, Downloads, Genes, Significance, StudySettings
from crosscohort.de import methods as de
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta
from crosscohort.method import Choice


@dataclass(frozen=True)
class Task:
    step: ClassVar[str]

    def modules(self) -> list[str]:
        """The step's module, then those that it loads by name."""
        return [f"crosscohort.steps.{self.step}"]


@dataclass(frozen=True)
class FetchTask(Task):
    step = "fetch"
    studies: dict[str, StudySettings]
    genes: Genes
    mirror: str | None
    downloads: Downloads


@dataclass(frozen=True)
class StudyTask(Task):
    step = "study"
    name: str
    settings: StudySettings
    genes: Genes
    mirror: str | None
    test: Choice
    mapping_code: str  # keys the shared cache of mapped platforms

    def modules(self) -> list[str]:
        return [*super().modules(), de.METHODS[self.test.name].module]


@dataclass(frozen=True)
class PublishTask(Task):
    step = "publish"
    genes: Genes
    mirror: str | None
    test: Choice
    studies: list[str]  # a change of order alone must rewrite the tables
    mapping_code: str

    def modules(self) -> list[str]:
        return [*super().modules(), de.METHODS[self.test.name].module]


@dataclass(frozen=True)
class MetaTask(Task):
    step = "meta"
    method: Choice

    def modules(self) -> list[str]:
        return [*super().modules(), meta.METHODS[self.method.name].module]


@dataclass(frozen=True)
class MergeTask(Task):
    step = "merge"
    method: Choice
    test: Choice

    def modules(self) -> list[str]:
        methods = (merge.METHODS[self.method.name], de.METHODS[self.test.name])
        return [*super().modules(), *(method.module for method in methods)]


@dataclass(frozen=True)
class AppraiseTask(Task):
    step = "appraise"
    method: Choice | None
    significance: Significance

    def modules(self) -> list[str]:
        headline = [meta.METHODS[self.method.name].module] if self.method else []
        return [*super().modules(), *headline]


@dataclass(frozen=True)
class ReportTask(Task):
    step = "report"
    config: Config
