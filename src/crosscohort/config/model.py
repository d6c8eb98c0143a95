"""The config as typed objects. The schema and config/README.md are made from them.

They are plain dataclasses, so that a job receives its settings without importing pydantic.
"""

from dataclasses import dataclass
from typing import Literal

from crosscohort.config.interpretation import GeneSets, Hypotheses, Network, Patterns, Power
from crosscohort.config.paper import Paper
from crosscohort.config.prediction import Classifier, Signature
from crosscohort.config.section import Section, setting
from crosscohort.config.study import Organism, StudySettings
from crosscohort.method import SIGNED, Choice


def default_test(outcome: str) -> Choice:
    return Choice("cox" if outcome == "survival" else "limma")


def default_combinations(outcome: str) -> list[Choice]:
    names = ["random-effects", "replicated"] if outcome in SIGNED else ["fisher"]
    return [Choice(name) for name in names]


@dataclass(frozen=True)
class Genes(Section):
    organism: Organism = setting("Whose genes the results are given in.", "human")
    reference: str = setting(
        "`ncbi` maps to Entrez IDs through NCBI's gene table. Or the path of a table with Entrez "
        "IDs and symbols, such as gene_info or HGNC's; or `none` to take symbols as given.",
        "ncbi",
    )
    accessions: str | None = setting(
        "A table of RefSeq or GenBank IDs with Entrez IDs, in place of NCBI's gene2accession.",
        None,
    )
    orthologs: str | None = setting(
        "A table like NCBI's gene_orthologs or HomoloGene's, in place of the former.", None
    )
    collapse: Literal["iqr", "max-mean", "mean", "median"] = setting(
        "What stands for a gene: the probe with the largest interquartile range or the largest "
        "mean, or else the mean or median of its probes.",
        "iqr",
    )
    drop_low_expression: float = setting(
        "The share of each study's genes, those of lowest mean, to leave out. Log ratios and "
        "z-scores have no level, and are not filtered.",
        0.0,
        ge=0,
        lt=1,
    )
    drop_low_variance: float = setting(
        "The share of each study's genes, those of lowest variance, to leave out.", 0.0, ge=0, lt=1
    )
    exclude: list[str] = setting("Genes to leave out, by symbol or Entrez ID.", list)


@dataclass(frozen=True)
class Differential(Section):
    method: Choice = setting(
        "For survival the default is `cox`. Options are written `{name: limma, trend: true}`.",
        lambda: default_test("two-class"),
    )
    spline_df: int = setting(
        "The flexibility of a time course; 1 is a straight line. It is held below the number of "
        "distinct times.",
        3,
        ge=1,
        le=10,
    )


@dataclass(frozen=True)
class Meta(Section):
    methods: list[Choice] = setting(
        "The first is the headline. Options are written `{name: rop, r: 3}`. An empty list "
        "switches the branch off. For multi-class and time courses the default is `fisher`.",
        lambda: default_combinations("two-class"),
    )
    moderators: list[str] = setting(
        "Studies' `attributes`, or `platform`, on which effects may depend. Numbers give a "
        "meta-regression, and anything else subgroups.",
        list,
    )


@dataclass(frozen=True)
class Qc(Section):
    gene_sets: str | None = setting(
        "A GMT file of pathways, for the three of MetaQC's measures that need them.", None
    )


@dataclass(frozen=True)
class Checks(Section):
    calibration: int = setting(
        "How often to rerun every method with the outcome permuted; try 100.", 0, ge=0, le=10_000
    )
    comparison: int = setting(
        "How many repeats for each of Chang's criteria; try 20.", 0, ge=0, le=1000
    )
    gene_sets: str | None = setting("A GMT file, for the criterion of association.", None)


@dataclass(frozen=True)
class Merge(Section):
    methods: list[Choice] = setting("Ways to merge the samples, such as `[combat]`.", list)
    matched: dict[str, StudySettings] = setting(
        "The same samples on several platforms, by platform, for `matchmixer` to learn from "
        "and to judge every method by. Each is given like a study, without labels; `subject` pairs "
        "samples whose names differ.",
        dict,
    )
    impute: bool = setting(
        "Add the genes that some studies lack to the .h5ad file, marked as imputed. No test sees "
        "them.",
        False,
    )


@dataclass(frozen=True)
class Significance(Section):
    fdr: float = setting("The largest false discovery rate of a finding.", 0.05, gt=0, le=1)
    min_effect: float = setting("The smallest absolute `effect` of a finding.", 0.0, ge=0)
    min_log2fc: float = setting("The smallest absolute `log2fc` of a finding.", 0.0, ge=0)
    min_studies: int = setting("How many studies must have measured a finding.", 2, ge=1)


@dataclass(frozen=True)
class Downloads(Section):
    parallel: int = setting("How many downloads run at once.", 2, ge=1, le=8)
    retries: int = setting("How often a failed download is tried again.", 5, ge=0, le=10)
    wait: float = setting("Seconds before the first retry; it doubles each time.", 2.0, ge=0)
    timeout: float = setting("Seconds of silence after which an attempt fails.", 120.0, gt=0)


@dataclass(frozen=True)
class Config(Section):
    studies: dict[str, StudySettings] = setting(
        "The studies by name. A name that is a GEO series accession is fetched.", min_length=1
    )
    title: str = setting("The heading of the report.", "Cross-study analysis")
    output: str = setting(
        "The folder for the results. By default, the config file's name under `results/`.",
        "results/analysis",
        pattern=r"^[^{}]+$",
    )
    mirror: str | None = setting(
        "A folder or URL laid out like NCBI's file server, used in its place.", None
    )
    outcome: Literal["two-class", "multi-class", "continuous", "survival", "time-course"] = setting(
        "What the genes are tested against.", "two-class"
    )
    contrasts: list[tuple[str, str]] = setting(
        "Pairs of `classes`, case first: `[[RA, healthy], [RA, OA]]`. Each is a two-class analysis "
        "in a folder of its own.",
        list,
    )
    adjust: Literal["bh", "by", "holm"] = setting(
        "What the `fdr` columns hold: Benjamini-Hochberg, Benjamini-Yekutieli, or Holm's "
        "family-wise adjustment.",
        "bh",
    )
    seed: int = setting("Decides every random draw.", 1, ge=0)
    genes: Genes = setting("Which genes are analysed, and how they are named.", Genes)
    qc: Qc = setting("The checks of the studies.", Qc)
    de: Differential = setting("The test within each study.", Differential)
    meta: Meta = setting("Combining the studies' results.", Meta)
    merge: Merge = setting("Combining the studies' samples.", Merge)
    significance: Significance = setting(
        "What counts as a finding. Changing it re-tests nothing.", Significance
    )
    signature: Signature = setting("A small set of genes that tells the groups apart.", Signature)
    classifier: Classifier = setting("Models that predict the outcome.", Classifier)
    hypotheses: Hypotheses = setting(
        "Named genes, signatures and interactions to test.", Hypotheses
    )
    gene_sets: GeneSets = setting("Tests of pathways and other sets of genes.", GeneSets)
    network: Network = setting("Hubs among the findings.", Network)
    patterns: Patterns = setting("Clusters of the top genes.", Patterns)
    planning: Power = setting("What these studies could detect, and what more is needed.", Power)
    paper: Paper = setting("What the paper's supplement needs besides the results.", Paper)
    checks: Checks = setting("Checks of the methods on these very studies. They take time.", Checks)
    downloads: Downloads = setting("How patient downloads are.", Downloads)

    @property
    def discovery(self) -> dict[str, StudySettings]:
        return {name: study for name, study in self.studies.items() if study.role == "discovery"}

    @property
    def validation(self) -> dict[str, StudySettings]:
        return {name: study for name, study in self.studies.items() if study.role == "validation"}
