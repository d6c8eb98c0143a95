"""What a meta-analysis method takes and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from crosscohort.stats.arrays import Flags, Floats, Integers

COLUMNS = ("effect", "se", "log2fc", "log_p", "plain_effect", "plain_se")


@dataclass(frozen=True)
class Summaries:
    """The studies' results side by side: studies by genes, NaN where a study lacks the gene."""

    studies: list[str]
    genes: pl.DataFrame
    effect: Floats
    se: Floats
    log2fc: Floats
    log_p: Floats  # two-sided
    plain_effect: Floats
    plain_se: Floats

    @classmethod
    def of(cls, tables: Mapping[str, pl.DataFrame]) -> Self:
        """Line up per-study tables by gene. A gene without an effect counts as absent."""
        names = pl.concat([table.select("gene", "symbol") for table in tables.values()])
        genes = names.unique("gene", keep="first").sort("gene")
        cube = np.full((len(COLUMNS), len(tables), genes.height), np.nan)
        for index, table in enumerate(tables.values()):
            usable = table.drop_nulls("effect")
            rows = genes["gene"].search_sorted(usable["gene"]).to_numpy()
            cube[:, index, rows] = usable.select(COLUMNS).to_numpy().T
        return cls(list(tables), genes, *cube)

    @property
    def counts(self) -> Integers:
        """How many studies have each gene."""
        return np.asarray((~np.isnan(self.effect)).sum(axis=0))

    def for_genes(self, keep: Flags) -> Self:
        arrays = {name: getattr(self, name).compress(keep, axis=1) for name in COLUMNS}
        return replace(self, genes=self.genes.filter(keep), **arrays)

    def without(self, study: str) -> Self:
        index = self.studies.index(study)
        arrays = {name: np.delete(getattr(self, name), index, axis=0) for name in COLUMNS}
        return replace(self, studies=[name for name in self.studies if name != study], **arrays)


@dataclass(frozen=True)
class Combined:
    """One entry a gene. `details` makes the further columns, which refits have no use for."""

    log_p: Floats
    sign: Floats
    effect: Floats | None = None
    details: Callable[[], dict[str, Floats]] = dict
    # Set when the method had to depart from its usual procedure.
    note: str = ""
