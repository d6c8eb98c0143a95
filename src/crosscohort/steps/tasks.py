"""What each job is told. A job sees nothing else of the config, so nothing else can change it."""

from dataclasses import dataclass
from typing import ClassVar

from crosscohort.config.model import Config, Downloads, Genes, Significance
from crosscohort.config.study import StudySettings
from crosscohort.de import methods as de
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta
from crosscohort.method import Choice
from crosscohort.sources.archive import Absent, Archive
from crosscohort.sources.gene_files import GeneFiles, locate_genes


@dataclass(frozen=True)
class Methods:
    """The methods that a job runs, and what it needs to know to run them."""

    outcome: str
    adjust: str = "bh"
    test: Choice | None = None
    meta: tuple[Choice, ...] = ()
    merge: tuple[Choice, ...] = ()

    def modules(self) -> list[str]:
        tests, pooling = [self.test] if self.test else [], list(self.meta)
        if self.merge:  # what a merge may fall back on
            tests += [Choice("limma"), Choice("permutation")]
            pooling += [Choice("fixed-effect"), Choice("fisher")]
        chosen = ((de.METHODS, tests), (meta.METHODS, pooling), (merge.METHODS, self.merge))
        return [table[choice.name].module for table, choices in chosen for choice in choices]


@dataclass(frozen=True)
class Naming:
    """Where the names of genes are looked up."""

    genes: Genes
    mirror: str | None
    mapping_code: str

    def located(self) -> GeneFiles:
        try:
            return locate_genes(self.genes, Archive.of(self.mirror))
        except Absent:  # not fetched yet; or the studies need none, as their rows are Entrez IDs
            return GeneFiles(self.genes.organism)

    def files(self) -> list[str]:
        return [str(path) for path in self.located().paths()]


@dataclass(frozen=True)
class Task:
    step: ClassVar[str]
    computes: ClassVar[bool] = True  # and so imports the numerical libraries
    methods: Methods

    def modules(self) -> list[str]:
        """The step's module, then those that it loads by name."""
        return [f"crosscohort.steps.{self.step}", *self.methods.modules()]

    def files(self) -> list[str]:
        """The files that it names, whose content decides its result."""
        return []

    @property
    def test(self) -> Choice:
        assert self.methods.test is not None
        return self.methods.test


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
    spline_df: int
    mapping_code: str  # keys the shared cache of mapped platforms


@dataclass(frozen=True)
class PublishTask(Task):
    step = "publish"
    genes: Genes
    naming: Naming
    studies: list[str]  # a change of order alone must rewrite the tables
    validation: list[str]


class MetaTask(Task):
    step = "meta"


@dataclass(frozen=True)
class MergeTask(Task):
    step = "merge"
    platforms: dict[str, str]  # by study, where the config names one
    matched: list[StudyTask]  # the reference comes last
    impute: bool


@dataclass(frozen=True)
class LearnTask(Task):
    step = "learn"
    matched: list[StudyTask]  # the reference comes last
    estimator: str
    saved: str | None

    def files(self) -> list[str]:
        return [self.saved] if self.saved else []


@dataclass(frozen=True)
class ModeratorTask(Task):
    step = "moderator"
    name: str
    values: dict[str, str]  # by study


@dataclass(frozen=True)
class AppraiseTask(Task):
    step = "appraise"
    significance: Significance


@dataclass(frozen=True)
class QualityTask(Task):
    step = "quality"
    title: str
    studies: dict[str, StudySettings]
    gene_sets: str | None
    naming: Naming
    seed: int

    def files(self) -> list[str]:
        return [self.gene_sets] if self.gene_sets else []


class HandOutTask(Task):
    step = "hand_out"
    computes = False


@dataclass(frozen=True)
class VerdictTask(Task):
    step = "verdict"


@dataclass(frozen=True)
class CheckTask(Task):
    step = "check"
    name: str  # calibration or comparison
    repeats: int
    gene_sets: str | None
    fdr: float
    platforms: dict[str, str]

    def files(self) -> list[str]:
        return [self.gene_sets] if self.gene_sets else []


@dataclass(frozen=True)
class ReportTask(Task):
    step = "report"
    config: Config


@dataclass(frozen=True)
class ContrastsTask(Task):
    step = "contrasts"
    title: str
    studies: dict[str, list[str]]  # by the contrast's folder
