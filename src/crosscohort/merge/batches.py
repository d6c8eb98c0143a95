"""What a merge method takes besides the values, and what it returns."""

from dataclasses import dataclass, field

import numpy as np

from crosscohort.errors import InputError, listing
from crosscohort.stats.arrays import Floats, Integers, row_means, zero_filled
from crosscohort.study import Note


@dataclass(frozen=True)
class Batches:
    """A batch is a study, or one of its own batches. They are numbered in order of name."""

    codes: Integers  # one a sample
    studies: list[str]  # one a batch
    protected: Floats | None = None  # samples by covariates whose effects must stay

    @property
    def members(self) -> list[Integers]:
        return [np.flatnonzero(self.codes == level) for level in range(len(self.studies))]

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

    def filled(self, values: Floats) -> Floats:
        """For methods that need every value: a gap takes its gene's mean in the batch."""
        if not np.isnan(values.sum()):
            return values
        means = np.column_stack([row_means(values[:, each]) for each in self.members])
        means = np.where(np.isnan(means), zero_filled(row_means(values))[:, None], means)
        return np.where(np.isnan(values), means[:, self.codes], values)


@dataclass(frozen=True)
class Adjusted:
    values: Floats
    notes: list[Note] = field(default_factory=list)
    is_log2: bool = True
    is_discrete: bool = False  # or so far from normal that only a permutation test holds
    is_equalised: bool = False  # whether a gene now has about one variance in all batches
