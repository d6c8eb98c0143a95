"""The account of a study that goes with its numbers into the tables and the report."""

from dataclasses import dataclass

import polars as pl

from crosscohort.study import Note


@dataclass
class StudyRecord:
    """`samples`, `groups`, `reasons` and each attribute cover every sample in the file."""

    name: str
    title: str
    series: str | None
    platform: str | None
    scale: str
    has_level: bool
    samples: list[str]
    groups: list[str]  # case, control or empty
    reasons: list[str]  # empty if the sample is included
    attributes: dict[str, list[str]]
    explained: list[float]  # by the first two principal components
    digests: dict[str, str]  # of the input files, by name
    notes: list[Note]

    def included(self, group: str | None = None) -> list[str]:
        rows = zip(self.samples, self.groups, self.reasons, strict=True)
        return [name for name, its, reason in rows if not reason and group in (None, its)]

    def sample_table(self) -> pl.DataFrame:
        columns: dict[str, list[str] | list[bool]] = {
            "sample": self.samples,
            "group": self.groups,
            "included": [not reason for reason in self.reasons],
            "reason": self.reasons,
        }
        for name, values in self.attributes.items():
            while name in columns or name == "study":
                name += "_given"
            columns[name] = values
        return pl.DataFrame(columns)


@dataclass
class MergeRecord:
    """Each list has an entry for each merged sample; the scores are two principal components."""

    studies: list[str]
    case: list[bool]
    before: list[list[float]]
    before_explained: list[float]
    after: list[list[float]]
    after_explained: list[float]
    notes: list[Note]
