"""The settings of one study."""

from dataclasses import dataclass
from typing import Literal

from crosscohort.config.section import Extract, Label, Section, setting

Scale = Literal["linear", "log2", "log10", "ln", "zscore", "counts", "ct"]
Organism = Literal["human", "mouse", "rat"]
ACCESSION = r"G(SE|DS)\d+|E-[A-Z]{4}-\d+"
PLATFORM = r"GPL\d+|A-[A-Z]{4}-\d+"


@dataclass(frozen=True)
class Event(Section):
    column: str = setting("The attribute.")
    value: Label = setting("Its value for an event; any other is censored.", validation_alias="is")


@dataclass(frozen=True)
class StudySettings(Section):
    column: str | None = setting(
        "The attribute that holds the groups, or a continuous outcome: a characteristic, `title`, "
        "`source`, `characteristics`, any other GEO field, or a column of `samples`. Case and "
        "spacing do not matter.",
        None,
    )
    case: Label | None = setting(
        "The cases: a whole value, a list of values, or `{matches: regex}`. Samples in neither "
        "group are left out and counted. In a time course, the two groups' courses are compared.",
        None,
    )
    control: Label | None = setting(
        "The controls, given in the same way. Under `matchmixer` a study may have one group only.",
        None,
    )
    classes: dict[str, Label] = setting(
        "Each class's name and label, for a multi-class outcome or for `contrasts`. Name them "
        "alike in all studies.",
        dict,
    )
    time: str | Extract | None = setting(
        "The attribute with the survival time, or with the time in a course.", None
    )
    event: str | Event | None = setting(
        "For survival: an attribute that is 0 or 1, or `{column: status, is: dead}`.", None
    )
    censor_at: float | None = setting("Follow-up ends at this time.", None, gt=0)
    ratio: Literal["case/control", "control/case", "ch1/ch2", "ch2/ch1"] | None = setting(
        "Each array holds a case and a control, and its values are this log ratio. By channel, "
        "`column`, `case` and `control` tell each array's orientation, dye swaps included.",
        None,
    )
    series: str | list[str] | None = setting(
        "The accession in GEO or ArrayExpress, where the study's name is not one: to use a series "
        "twice, or to describe the samples of `expression`. A list joins sister series on one "
        "platform, each as a batch.",
        None,
    )
    assume_same_batch: str | None = setting(
        "Why sister series may be taken as one batch, for the report. Without it, one with the "
        "cases cannot join one with the controls.",
        None,
    )
    platform: str | list[str] | None = setting(
        "The platform in GEO or ArrayExpress. Needed where a series has several, or where a local "
        "table's rows are its probes. A list joins a split array, such as `[GPL96, GPL97]`.",
        None,
    )
    match_by: str | Extract | None = setting(
        "What the parts of a split array share, given like `pair`. By default the title, less the "
        "chip's name.",
        None,
    )
    expression: str | None = setting(
        "Local values in place of a download: a file of GEO or MAGE-TAB; a table (text, xlsx, "
        "Parquet, h5ad) whose first column is the probe or gene; or a folder or pattern of raw "
        "arrays.",
        None,
    )
    quantity: str | None = setting("Which of a MAGE-TAB file's quantities to read.", None)
    cdf: str | None = setting("The chip definition of CEL files; it may be a custom one.", None)
    frozen: str | None = setting("A saved RMA reference, to process CEL files by.", None)
    controls: str | None = setting("The control probes of an Illumina table.", None)
    samples: str | None = setting(
        "A table with a row for each sample, named in the first column or in one called `sample`; "
        "or a series matrix or SDRF. With a series, a table joins by accession or title, and "
        "overrides its attributes.",
        None,
    )
    probes: str | None = setting(
        "A platform table in place of GEO's, or a table of your own: the probe, then a column "
        "`symbol`, `entrez` or both, and perhaps `quality`.",
        None,
    )
    probe_quality: list[str] = setting(
        "The grades of `quality` to keep. By default, all but bad, poor, failed and no match.", list
    )
    organism: Organism | None = setting(
        "Where it is not `genes.organism`: its genes then join through one-to-one orthologs.", None
    )
    scale: Scale | None = setting(
        "Overrides the detected scale. `zscore` takes the values as they are, for standardised "
        "effects only. With `ct`, lower means more.",
        None,
    )
    reference_genes: list[str] = setting(
        "Genes whose mean is subtracted in each sample. Raw Ct values need them.", list
    )
    normalise: Literal["auto", "quantile", "median", "none"] = setting(
        "Between arrays. `auto` acts only where their medians plainly differ.", "auto"
    )
    flip: Literal["all", "none"] | list[str] | None = setting(
        "The samples whose log ratios are the reference over the specimen. By default, the dye "
        "swaps that are seen to be.",
        None,
    )
    where: dict[str, Label] = setting(
        "Keeps only the samples with these attribute values, such as `{tissue: synovium}`.", dict
    )
    exclude: dict[str, str] = setting(
        "Samples to leave out, each with the reason for the report: `{GSM1: failed array}`.", dict
    )
    keep: dict[str, str] = setting(
        "Samples to keep though they seem failed or duplicated, each with the reason for the "
        "report.",
        dict,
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
    subject: str | Extract | None = setting(
        "The attribute that repeated samples of one subject share, given like `pair`. Each gene "
        "gets a random intercept; for survival, a subject's samples are averaged. A subject of "
        "two studies counts in one; `subject: sample` in both says that equal names are one.",
        None,
    )
    confounders: list[str] = setting(
        "Candidate covariates, of which each gene is adjusted for the best two at most.",
        list,
        max_length=12,
    )
    surrogates: int | Literal["auto"] = setting(
        "How many surrogate variables (SVA) to estimate and adjust for.", 0
    )
    detection: str | None = setting(
        "A table of detection p-values, laid out like `expression`, for `weights: detection`.", None
    )
    attributes: dict[str, str] = setting(
        "Facts about the study, for `meta.moderators`: `{tissue: blood, year: 2009}`. `platform` "
        "also names its platform for `matchmixer`.",
        dict,
    )
    role: Literal["discovery", "validation"] = setting(
        "A validation study is read, checked and tested, but takes no part in finding genes.",
        "discovery",
    )
    results: str | None = setting(
        "A published table of results, or list of significant genes, in place of samples.", None
    )
    n_case: int | None = setting("With `results`: the cases, to turn t or p into g.", None, ge=2)
    n_control: int | None = setting("With `results`: the controls.", None, ge=2)
    genes_tested: int | None = setting(
        "With a list as `results`: how many genes it was chosen from. By default, as many as all "
        "the studies have together.",
        None,
        ge=1,
    )

    @property
    def accessions(self) -> list[str]:
        return [self.series] if isinstance(self.series, str) else self.series or []

    @property
    def platforms(self) -> list[str]:
        return [self.platform] if isinstance(self.platform, str) else self.platform or []

    @property
    def attributes_used(self) -> list[str]:
        """The samples' attributes that the design is made of."""
        single = (self.column, self.time, self.event, self.pair, self.subject, self.batch)
        names = [each if isinstance(each, str) else each.column for each in single if each]
        return [*names, *self.covariates, *self.confounders, *["series"] * self.has_series_as_batch]

    @property
    def has_series_as_batch(self) -> bool:
        return len(self.accessions) > 1 and not self.assume_same_batch

    @property
    def groups(self) -> dict[str, Label]:
        """Each group's name and label; none where the outcome has no groups."""
        sides = {"case": self.case, "control": self.control}
        return self.classes or {name: label for name, label in sides.items() if label is not None}

    @property
    def has_one_group(self) -> bool:
        return len(self.groups) == 1 and not self.classes
