"""What a finished analysis has to say, for the page and for the terminal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import polars as pl
from scipy import special

from crosscohort.appraise.findings import findings, membership, sized
from crosscohort.config.model import Config
from crosscohort.de import methods as de
from crosscohort.errors import counted, listing
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta
from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import meta_analyse, usable_by
from crosscohort.method import Choice, Method
from crosscohort.record import MergeRecord, StudyRecord
from crosscohort.report.chapter import Chapter
from crosscohort.report.words import WORDS, Words
from crosscohort.results import with_direction
from crosscohort.study import Study


@dataclass(frozen=True)
class Answer:
    """One test's table and the findings in it."""

    choice: Choice
    method: Method
    file: str
    table: pl.DataFrame
    found: pl.DataFrame
    merge: MergeRecord | None = None

    @property
    def name(self) -> str:
        options = ", ".join(
            f"{key} = {listing(value) if isinstance(value, list) else value}"
            for key, value in self.choice.options.items()
        )
        name = f"{self.choice.name} ({options})" if options else self.choice.name
        return f"merged by {name}" if self.merge else name

    @property
    def tested(self) -> int:
        return self.table["p"].count()

    @property
    def leading(self) -> pl.DataFrame:
        """The findings or, without any, the genes that come nearest."""
        return self.found if self.found.height else self.table.drop_nulls("p")

    def count(self, direction: str) -> int | None:
        """The findings that go this way; None if the test has no direction."""
        return (
            int((self.found["direction"] == direction).sum())
            if self.table["direction"].count()
            else None
        )

    @property
    def notes(self) -> list[str]:
        own = self.table["note"].drop_nulls().unique().to_list() if "note" in self.table else []
        return [*own, *(note.text for note in (self.merge.notes if self.merge else []))]


@dataclass(frozen=True)
class Results:
    """The lists of tables are in the order of the config's studies or methods."""

    config: Config
    records: list[StudyRecord]  # of the discovery studies
    validation: list[StudyRecord]
    tests: dict[str, pl.DataFrame]  # of both kinds
    loaders: dict[str, Callable[[], Study]]  # of both kinds, where they have samples
    summaries: Summaries  # of the discovery studies
    meta: list[pl.DataFrame]
    merged: list[pl.DataFrame]
    merges: list[MergeRecord]
    influence: pl.DataFrame | None
    reliance: pl.DataFrame | None  # what each gene owes to single studies
    moderators: dict[str, pl.DataFrame]
    checks: dict[str, pl.DataFrame]
    chapters: list[Chapter]

    @property
    def words(self) -> Words:
        words = WORDS[self.config.outcome]
        if (
            self.config.outcome == "time-course"
            and self.config.studies[self.records[0].name].groups
        ):
            return replace(words, finding="a different time course in cases and controls")
        return words

    @property
    def every_record(self) -> list[StudyRecord]:
        return [*self.records, *self.validation]

    @cached_property
    def every_study(self) -> Summaries:
        if not self.validation:
            return self.summaries
        return Summaries.of(self.tests, self.config.outcome, self.loaders)

    @property
    def membership(self) -> pl.DataFrame:
        return membership({answer.name: answer.found for answer in self.answers})

    @property
    def size(self) -> str:
        samples = sum(len(record.included()) for record in self.records)
        return f"{counted(len(self.records), 'study', 'studies')}, {counted(samples, 'sample')}"

    @cached_property
    def rop_counts(self) -> list[int]:
        """The findings of `rop` for each r, if it was chosen."""
        tries = [
            replace(answer.choice, options=answer.choice.options | {"r": r})
            for answer in self.answers
            if answer.choice.name == "rop" and self.meta
            for r in range(1, len(usable_by(self.summaries, answer.choice).studies) + 1)
        ]
        tables = (
            meta_analyse(self.summaries, each, self.config.adjust, details=False) for each in tries
        )
        return [
            findings(sized(table, self.summaries), self.config.significance).height
            for table in tables
        ]

    @cached_property
    def answers(self) -> list[Answer]:
        """The combined tests, headline first. Without any, each study's own test."""
        config = self.config
        combined = [
            self._answer(choice, meta.METHODS[choice.name], f"meta/{choice.name}.tsv", table)
            for choice, table in zip(config.meta.methods, self.meta, strict=False)
        ] + [
            self._answer(c, merge.METHODS[c.name], f"merge/{c.name}/de.tsv", table, record)
            for c, table, record in zip(
                config.merge.methods, self.merged, self.merges, strict=False
            )
        ]
        if combined and self.meta and self.reliance is not None:
            hangs = self.reliance.select("gene", "hangs_on")
            found = combined[0].found.join(hangs, on="gene", maintain_order="left")
            combined[0] = replace(combined[0], found=found)
        test = de.METHODS[config.de.method.name]
        return combined or [
            self._answer(Choice(name), test, f"studies/{name}/de.tsv", table)
            for name, table in self.tests.items()
            if name in config.discovery
        ]

    @property
    def doubts(self) -> list[tuple[str, str]]:
        """Each with its subject. Those of the data's quality come first."""
        chapters = sorted(self.chapters, key=lambda chapter: chapter.name != "quality")
        told = [doubt for chapter in chapters for doubt in chapter.doubts]
        of_merges = [
            (a.name, n.text) for a in self.answers if a.merge for n in a.merge.notes if n.doubt
        ]
        return [*told, *self._miscalibrated(), *self._unitless(), *of_merges]

    def _unitless(self) -> list[tuple[str, str]]:
        text = "It has no fold changes: `min_log2fc` ignores it, and no merged gene can pass."
        records = self.records if self.config.significance.min_log2fc else []
        return [(record.name, text) for record in records if record.scale == "zscore"]

    def _miscalibrated(self) -> list[tuple[str, str]]:
        rows = self.checks["calibration"].rows(named=True) if "calibration" in self.checks else []
        rate, text = (
            self.config.significance.fdr,
            "It finds genes in {:.0%} of the runs with a permuted outcome.",
        )
        return [
            (row["method"], text.format(row["share_with_finding"]))
            for row in rows
            # Beyond what chance explains.
            if special.bdtrc(round(row["share_with_finding"] * row["runs"]) - 1, row["runs"], rate)
            < 0.01
        ]

    @cached_property
    def only_replicated(self) -> pl.DataFrame:
        """Huge effects of unequal size can escape the headline test, yet replicate."""
        headline = self.answers[0].found
        for answer in self.answers[1:]:
            if answer.choice.name == "replicated":
                return answer.found.join(headline, on="gene", how="anti", maintain_order="left")
        return headline.clear()

    def agreement_with_meta(self, answer: Answer) -> tuple[float | None, float | None]:
        """Its effects' correlation with the headline's, and the share of those findings found."""
        headline = self.answers[0]
        both = answer.table.select("gene", "effect").join(headline.table, on="gene")
        wanted = headline.found.join(answer.table, on="gene", how="semi")["gene"]
        share = wanted.is_in(answer.found["gene"].implode()).mean()
        return both.select(pl.corr("effect", "effect_right")).item(), cast(float | None, share)

    @property
    def thresholds(self) -> str:
        limits = self.config.significance
        parts = [f"FDR {limits.fdr:g}"]
        parts += [f"|effect| of {limits.min_effect:g} or more"] if limits.min_effect else []
        parts += [f"|log2fc| of {limits.min_log2fc:g} or more"] if limits.min_log2fc else []
        parts += [f"{limits.min_studies} studies or more"] if limits.min_studies > 2 else []
        return ", ".join(parts)

    def _answer(
        self,
        choice: Choice,
        method: Method,
        file: str,
        table: pl.DataFrame,
        record: MergeRecord | None = None,
    ) -> Answer:
        table = sized(table, self.summaries).with_columns(label=pl.coalesce("symbol", "gene"))
        table = with_direction(table)
        return Answer(
            choice, method, file, table, findings(table, self.config.significance), record
        )
