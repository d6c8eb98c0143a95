"""Some studies with their tests, from which genes are ranked. A fold gets evidence of its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, TypeVar

import numpy as np
import polars as pl

from crosscohort.appraise.findings import sized
from crosscohort.config.model import default_combinations, default_test
from crosscohort.de.table import differential
from crosscohort.errors import InputError
from crosscohort.meta.summaries import Summaries
from crosscohort.meta.table import NothingShared, meta_analyse
from crosscohort.method import Choice
from crosscohort.progress import progress
from crosscohort.qc.duplicates import remaining, repeated_samples
from crosscohort.results import direction
from crosscohort.study import Study

Learnt = TypeVar("Learnt")
# Each fold reads every study, so one for each would grow with their square.
MOST_FOLDS = 20


@dataclass(frozen=True)
class Evidence:
    """`tests` may also hold published results, which have no entry in `studies`."""

    studies: dict[str, Study]
    tests: dict[str, pl.DataFrame]
    outcome: str
    test: Choice
    meta: Choice
    adjust: str = "bh"

    @classmethod
    def of(
        cls,
        studies: Sequence[Study],
        de: str | Choice | None = None,
        meta: str | Choice | None = None,
        results: Mapping[str, pl.DataFrame] | None = None,
    ) -> Self:
        """Test each study. The methods default to the outcome's own."""
        outcome = studies[0].design.outcome
        test, pooling = (
            Choice(each) if isinstance(each, str) else each
            for each in (de or default_test(outcome), meta or default_combinations(outcome)[0])
        )
        tests = {s.name: differential(s, test) for s in studies if not s.design.has_one_group}
        return cls(
            {s.name: s for s in studies}, tests | dict(results or {}), outcome, test, pooling
        )

    def without(self, *names: str) -> Self:
        """A study's test sees no other study, so those of the rest stand as they are."""
        return replace(
            self,
            studies={key: study for key, study in self.studies.items() if key not in names},
            tests={key: table for key, table in self.tests.items() if key not in names},
        )

    def each_unseen(
        self, studies: Sequence[Study], learn: Callable[[Self], Learnt]
    ) -> list[tuple[Study, Learnt]]:
        """Each study with what is learnt without it. Very many are left out a few at a time."""
        names = sorted(study.name for study in studies)
        learnt: dict[str, Learnt] = {}
        for fold in progress(range(min(len(names), MOST_FOLDS)), "Leaving out each study"):
            held = names[fold::MOST_FOLDS]
            learnt |= dict.fromkeys(held, learn(self.without(*held)))
        return [(study, learnt[study.name]) for study in studies]

    def retested(self, changed: Sequence[Study]) -> Self:
        """With these studies in place of their namesakes. One too small to test ranks no gene."""
        tests = dict(self.tests)
        for study in changed:
            if (whole := tests.pop(study.name, None)) is not None:
                with suppress(InputError):
                    table = differential(study, self.test, self.adjust)
                    # The genes that a filter took from the whole study stay out.
                    is_filtered = whole.height < table.height
                    kept = pl.col("gene").is_in(whole["gene"].implode())
                    tests[study.name] = table.filter(kept) if is_filtered else table
        return replace(self, studies=self.studies | {s.name: s for s in changed}, tests=tests)

    @property
    def ranked_by(self) -> str:
        return (self.meta if len(self.tests) > 1 else self.test).name

    @cached_property
    def ranking(self) -> pl.DataFrame:
        """The meta-analysis, strongest gene first; or one study's test, if none can be combined."""
        # In the order of their names, so that the order in the config changes nothing.
        tests = dict(sorted(self.tests.items()))
        if len(tests) > 1:
            loaders = {name: partial(replace, study) for name, study in self.studies.items()}
            summaries = Summaries.of(tests, self.outcome, loaders)
            with suppress(NothingShared):
                table = meta_analyse(summaries, self.meta, self.adjust, details=False)
                return directed(sized(table, summaries) if summaries.is_signed else table)
        sizes = {name: self.studies[name].design.size for name in tests if name in self.studies}
        if not tests:
            raise InputError("too few samples are left to test any gene. Add samples or studies.")
        return directed(tests[max(tests, key=lambda name: sizes.get(name, 0))])


def directed(table: pl.DataFrame) -> pl.DataFrame:
    """The tested genes, each with the direction of its test or else of its effect."""
    by_sign = direction(pl.coalesce(pl.col("^(sign|effect)$").fill_nan(None), pl.lit(0.0)))
    tested = table.drop_nulls("p")
    tested = tested.filter("usable") if "usable" in table.columns else tested
    return tested.with_columns(direction=pl.coalesce(pl.col("^direction$"), by_sign))


def counted_once(
    discovery: Sequence[Study], validation: Sequence[Study]
) -> tuple[list[Study], list[Study]]:
    """Both sets, each sample in one study only. Discovery keeps those that they share."""
    studies = [*discovery, *validation]
    if not discovery or len({study.design.outcome for study in studies}) > 1:
        raise InputError("give one discovery study or more, all with one kind of outcome.")
    if len({study.name for study in studies}) < len(studies):
        raise InputError("two studies have the same name. Name each once.")
    names = {study.name: study.samples for study in studies}
    repeats = repeated_samples(names, {}, [study.name for study in validation])
    kept = [
        s.take(remaining(s.samples, s.design, repeats[s.name])) if repeats[s.name] else s
        for s in studies
    ]
    return kept[: len(discovery)], kept[len(discovery) :]


def can_be_scored(study: Study) -> bool:
    """Whether its samples have outcomes of their own, and these differ."""
    design = study.design
    if design.case is not None or design.classes is not None:
        return np.unique(design.groups).size > 1
    return design.ratio is None and design.size > 1


def unscored(studies: Iterable[Study]) -> list[str]:
    """A doubt for each study that cannot be scored."""
    return [
        f"{study.name} is not scored: it holds one group, or both on each array."
        for study in studies
        if not can_be_scored(study)
    ]
