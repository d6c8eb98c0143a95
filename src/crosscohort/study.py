"""A study that is ready to test."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from crosscohort.errors import InputError
from crosscohort.stats.arrays import Flags, Floats, Integers


@dataclass(frozen=True)
class Note:
    """Something the report must say. A doubt also goes to its top and to the terminal."""

    text: str
    doubt: bool = False


@dataclass(frozen=True)
class Design:
    """What the model knows of each sample.

    `batch` and `pair` are integer codes; `covariates` is samples by columns, with categories
    already coded as indicators.
    """

    case: Flags
    batch: Integers | None = None
    pair: Integers | None = None
    covariates: Floats | None = None

    def take(self, keep: Flags) -> Self:
        parts = {name: part[keep] for name, part in vars(self).items() if part is not None}
        return replace(self, **parts)


@dataclass(frozen=True)
class Study:
    """Expression of genes (rows) in samples (columns), with NaN for a missing value.

    `genes` has the columns `gene` and `symbol`. Values are log2, unless `is_log2` is false:
    then they are in arbitrary units and give no fold change.
    """

    name: str
    values: Floats
    genes: pl.DataFrame
    samples: list[str]
    design: Design
    is_log2: bool = True
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        expected = (self.genes.height, len(self.samples))
        if self.values.shape != expected or self.design.case.shape != expected[1:]:
            raise InputError(
                f"{self.name}: values of shape {self.values.shape} do not fit {expected[0]} genes, "
                f"{expected[1]} samples and {self.design.case.size} labels."
            )
        if self.design.case.dtype != np.bool_:
            raise InputError(f"{self.name}: `case` must be an array of booleans.")
        if self.genes["gene"].n_unique() < self.genes.height:
            raise InputError(f"{self.name}: a gene has several rows. Keep one row for each gene.")

    def take(self, keep: Flags) -> Self:
        """The study with only the samples where `keep` is true."""
        return replace(
            self,
            values=self.values[:, keep],
            samples=[name for name, kept in zip(self.samples, keep, strict=True) if kept],
            design=self.design.take(keep),
        )
