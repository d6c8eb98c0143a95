"""What a merge method takes besides the values, and what it returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from crosscohort.errors import InputError, listing
from crosscohort.stats.arrays import (
    Floats,
    Integers,
    in_slices,
    row_means,
    row_moments,
    zero_filled,
)
from crosscohort.study import Note


@dataclass(frozen=True)
class Batches:
    """A batch is a study, or one of its own batches. They are numbered in order of name."""

    codes: Integers  # one a sample
    studies: list[str]  # one a batch
    protected: Floats | None = None  # samples by covariates whose effects must stay
    may_overwrite: bool = False  # the values, which spares a copy of a large matrix

    @cached_property
    def members(self) -> list[Integers]:
        return [np.flatnonzero(self.codes == level) for level in range(len(self.studies))]

    def parts(self, values: Floats) -> Iterator[Floats]:
        return (values[:, _run(each)] for each in self.members)

    def moments(self, values: Floats) -> Floats:
        """The counts, means and sums of squares, each as batches by genes."""
        return np.stack([row_moments(part) for part in self.parts(values)], axis=1)

    def means(self, values: Floats) -> Floats:
        """Genes by batches."""
        return np.column_stack([row_means(part) for part in self.parts(values)])

    def room(self, values: Floats) -> Floats:
        """Where a result can go, if each value is read before its place is written."""
        return values if self.may_overwrite else np.empty(values.shape)

    def moved(self, values: Floats, gain: Floats | None, offset: Floats) -> Floats:
        """Scale, then shift. Both are genes by batches."""
        result, starts = self.room(values), np.flatnonzero(np.diff(self.codes, prepend=-1))
        runs, lengths = self.codes[starts], np.diff(starts, append=self.codes.size)
        for genes in in_slices(len(values), values.shape[1], 50_000, least=4):
            some = values[genes]
            some = some if gain is None else some * gain[genes][:, runs].repeat(lengths, axis=1)
            np.add(some, offset[genes][:, runs].repeat(lengths, axis=1), out=result[genes])
        return result

    def largest(self, study: str | None = None) -> int:
        """The batch with the most samples, of all or of one study; the first of them on a tie."""
        if study is not None and study not in self.studies:
            raise InputError(f"`reference` must be one of: {listing(dict.fromkeys(self.studies))}.")
        eligible = [study in (None, name) for name in self.studies]
        return int((np.bincount(self.codes) * eligible).argmax())

    def require(self, samples: int) -> None:
        sizes = zip(self.studies, np.bincount(self.codes), strict=True)
        if small := dict.fromkeys(name for name, size in sizes if size < samples):
            raise InputError(
                f"it needs {samples} samples in every study and batch, which {listing(small)} "
                "lacks. Choose another method, or leave the small batch out with `where`."
            )

    def filled_means(self, values: Floats) -> Floats:
        """As `means`; a batch without a gene takes the gene's mean over all."""
        means = self.means(values)
        if not np.isnan(means).any():
            return means
        return np.where(np.isnan(means), zero_filled(row_means(values))[:, None], means)

    def filled(self, values: Floats) -> Floats:
        """For methods that need every value: a gap takes its gene's mean in the batch."""
        if not np.isnan(values.sum()):
            return values
        genes, samples = np.divmod(np.flatnonzero(np.isnan(values)), values.shape[1])
        filled = values.copy()
        filled[genes, samples] = self.filled_means(values)[genes, self.codes[samples]]
        return filled


def _run(columns: Integers) -> Integers | slice:
    """Neighbours need no copy."""
    is_run = columns.size and columns[-1] - columns[0] + 1 == columns.size
    return slice(columns[0], columns[-1] + 1) if is_run else columns


@dataclass(frozen=True)
class Adjusted:
    values: Floats
    notes: list[Note] = field(default_factory=list)
    is_log2: bool = True
    is_discrete: bool = False  # or so far from normal that only a permutation test holds
    is_equalised: bool = False  # whether a gene now has about one variance in all batches
