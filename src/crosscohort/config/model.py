"""The config as typed objects. The schema and config/README.md are made from them.

They are plain dataclasses, so that a job receives its settings without importing pydantic.
"""

from dataclasses import MISSING, dataclass, field
from typing import Any, Literal

from crosscohort.method import Choice


def setting(description: str, default: Any = MISSING, **rules: Any) -> Any:
    """A config key. A callable default makes a fresh value; `rules` are pydantic's constraints."""
    metadata = {"description": description, **rules}
    if callable(default):
        return field(default_factory=default, metadata=metadata)
    return field(default=default, metadata=metadata)


class Section:
    __pydantic_config__: Any = {  # noqa: RUF012
        "extra": "forbid",
        "coerce_numbers_to_str": True,
        "str_strip_whitespace": True,
        "allow_inf_nan": False,
    }


@dataclass(frozen=True)
class Matches(Section):
    matches: str = setting("A regular expression, looked for anywhere in the value, in any case.")


@dataclass(frozen=True)
class Extract(Section):
    column: str = setting("The attribute.")
    matches: str = setting("A regular expression; its first group, or the whole match, is used.")


Label = str | list[str] | Matches
Scale = Literal["linear", "log2", "log10", "ln", "zscore"]


@dataclass(frozen=True)
class StudySettings(Section):
    column: str = setting(
        "The attribute that holds the groups: a characteristic, `title`, `source`, "
        "`characteristics`, any other GEO field, or a column of `samples`. Case and spacing do not "
        "matter."
    )
    case: Label = setting(
        "The cases: a whole value, a list of values, or `{matches: regex}`. Samples in neither "
        "group are left out and counted."
    )
    control: Label = setting("The controls, given in the same way.")
    series: str | None = setting(
        "The GEO accession, where the study's name is not one: to use a series twice.",
        None,
        pattern=r"^GSE\d+$",
    )
    platform: str | None = setting(
        "The GEO platform. Needed where a series has several, or where a local table's rows are a "
        "GEO platform's probes.",
        None,
        pattern=r"^GPL\d+$",
    )
    expression: str | None = setting(
        "A local file in place of a download: a series matrix, or a table whose first column is "
        "the probe or gene and whose other columns are samples.",
        None,
    )
    samples: str | None = setting(
        "A table with a row for each sample, named in the first column or in one called `sample`. "
        "Needed with a local table; with a series it adds to and overrides GEO's attributes.",
        None,
    )
    probes: str | None = setting(
        "A platform table in place of GEO's, or a table of your own: the probe, then a column "
        "`symbol`, `entrez` or both.",
        None,
    )
    scale: Scale | None = setting(
        "Overrides the detected scale. `zscore` takes the values as they are, for standardised "
        "effects only.",
        None,
    )
    where: dict[str, Label] = setting(
        "Keeps only the samples with these attribute values, such as `{tissue: synovium}`.", dict
    )
    exclude: dict[str, str] = setting(
        "Samples to leave out, each with the reason for the report: `{GSM1: failed array}`.", dict
    )
    pair: str | Extract | None = setting(
        "The attribute that a case shares with its control, or `{column: title, matches: regex}` "
        "to cut it from one. Samples without their partner are left out and counted.",
        None,
    )
    batch: str | None = setting("An attribute to adjust for as a category, in both branches.", None)
    covariates: list[str] = setting(
        "Attributes to adjust for: as numbers if every value is one, else as categories. Samples "
        "without a value are left out and counted.",
        list,
    )


@dataclass(frozen=True)
class Genes(Section):
    organism: Literal["human", "mouse", "rat"] = setting(
        "Whose gene table to use. All studies must be of this organism.", "human"
    )
    reference: str = setting(
        "`ncbi` maps to Entrez IDs through NCBI's gene table. Or the path of a gene_info file, or "
        "`none` to take symbols as given.",
        "ncbi",
    )
    collapse: Literal["iqr", "max-mean"] = setting(
        "Which probe stands for a gene: the one with the largest interquartile range, or the "
        "largest mean.",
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
    method: Choice = setting("The test within each study.", lambda: Choice("limma"))


@dataclass(frozen=True)
class Meta(Section):
    methods: list[Choice] = setting(
        "The first is the headline. A method with options is written `{name: replicated, r: 3}`. "
        "An empty list switches the branch off.",
        lambda: [Choice("random-effects"), Choice("replicated")],
    )


@dataclass(frozen=True)
class Merge(Section):
    methods: list[Choice] = setting("Ways to merge the samples, such as `[combat]`.", list)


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
    outcome: Literal["two-class"] = setting("What is compared.", "two-class")
    genes: Genes = setting("Which genes are analysed, and how they are named.", Genes)
    de: Differential = setting("The test within each study.", Differential)
    meta: Meta = setting("Combining the studies' results.", Meta)
    merge: Merge = setting("Combining the studies' samples.", Merge)
    significance: Significance = setting(
        "What counts as a finding. Changing it re-tests nothing.", Significance
    )
    downloads: Downloads = setting("How patient downloads are.", Downloads)
