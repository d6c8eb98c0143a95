"""What a meta-analysis method takes and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from crosscohort.method import SIGNED
from crosscohort.stats.arrays import Flags, Floats, Integers
from crosscohort.study import Study, rows_of, values_of


@dataclass(frozen=True)
class Summaries:
    """The studies' tests side by side. `summaries["se"]` is that column, as studies by genes.

    An entry is NaN wherever `present` is false. Columns are lined up only when asked for. They
    are read-only, since a selection that drops nothing shares them.
    """

    studies: list[str]
    genes: pl.DataFrame
    present: Flags
    outcome: str
    read: Callable[[str], Floats]
    # For a study that is only a list of significant genes: how many genes it tested.
    lists: Mapping[str, int] = field(default_factory=dict)
    # The studies that have samples, each behind a function that loads it.
    matrices: Mapping[str, Callable[[], Study]] = field(default_factory=dict)
    _lined_up: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        tables: Mapping[str, pl.DataFrame],
        outcome: str = "two-class",
        matrices: Mapping[str, Callable[[], Study]] | None = None,
    ) -> Self:
        """Line up per-study tables by gene."""
        names = pl.concat([table.select("gene", "symbol") for table in tables.values()])
        genes = names.unique("gene", keep="first").sort("gene")
        ends = np.cumsum([table.height for table in tables.values()])
        places = np.split(rows_of(names["gene"], genes["gene"]).to_numpy(), ends[:-1])

        # A list that does not say how many genes it tested is taken to have tested them all.
        lists = {
            name: max(table["universe"][0] or genes.height, table.height)
            for name, table in tables.items()
            if "universe" in table.columns and table["universe"].count()
        }

        def read(column: str) -> Floats:
            found = np.full((len(tables), genes.height), np.nan)
            for row, (name, table), place in zip(found, tables.items(), places, strict=True):
                # A list's other numbers were picked for being extreme.
                if column in table.columns and (name not in lists or column in ("rank", "sign")):
                    row[place] = table[column].cast(pl.Float64).to_numpy()
            return found

        present = (read("usable") == 1) | np.isin(list(tables), list(lists))[:, None]
        return cls(list(tables), genes, present, outcome, read, lists, matrices or {})

    def __getitem__(self, column: str) -> Floats:
        if column not in self._lined_up:
            self._lined_up[column] = np.where(self.present, self.read(column), np.nan)
            self._lined_up[column].flags.writeable = False
        return self._lined_up[column]

    @cached_property
    def counts(self) -> Integers:
        """How many studies have each gene."""
        return np.asarray(self.present.sum(axis=0))

    @property
    def is_signed(self) -> bool:
        return self.outcome in SIGNED

    def only(self, present: Flags) -> Self:
        if (present >= self.present).all():
            return self
        return replace(self, present=self.present & present, read=self.__getitem__)

    def having(self, *columns: str) -> Self:
        """A gene then counts as present only in the studies that give it all these values."""
        return self.only(~np.isnan(sum((self[column] for column in columns[1:]), self[columns[0]])))

    def renamed(self, **sources: str) -> Self:
        return replace(self, read=lambda column: self[sources.get(column, column)])

    def for_genes(self, keep: Flags) -> Self:
        if keep.all():
            return self
        return replace(
            self,
            genes=self.genes.filter(keep),
            present=self.present.compress(keep, axis=1),
            read=lambda column: self[column].compress(keep, axis=1),
        )

    def for_studies(self, keep: Flags) -> Self:
        if keep.all():
            return self
        return replace(
            self,
            studies=[name for name, kept in zip(self.studies, keep, strict=True) if kept],
            present=self.present[keep],
            read=lambda column: self[column][keep],
        )

    def without(self, study: str) -> Self:
        return self.for_studies(np.array(self.studies) != study)

    def samples_of(self, index: int) -> Study:
        """One study with a row for each of these genes, all NaN where the gene is not present."""
        study = self.matrices[self.studies[index]]()
        values = values_of(study, self.genes["gene"])
        values[~self.present[index]] = np.nan
        return replace(study, values=values, genes=self.genes)


@dataclass(frozen=True)
class Combined:
    """One entry a gene. `details` makes the further columns, which refits have no use for."""

    log_p: Floats
    sign: Floats | None  # None for a test without a direction
    effect: Floats | None = None
    details: Callable[[], dict[str, Any]] = dict
    note: str = ""  # what a reader must know of how this result came about
    statistic: Floats | None = None  # orders genes whose p-values tie
    fdr: Floats | None = None  # for a method with an error rate of its own
