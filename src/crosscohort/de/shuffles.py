"""Each gene's correlation with a shuffled outcome, for any design without repeated subjects."""

from typing import Any

import numpy as np

from crosscohort.de.model import terms_of
from crosscohort.design import Design, shuffles_within
from crosscohort.stats import linear
from crosscohort.stats.arrays import Floats, in_slices, ratio

EVERY = slice(None)


class Shuffles:
    """The outcome is shuffled within pairs or batches; ratios have their signs flipped.

    Genes and shuffled outcomes are both freed of blocks and covariates, so each statistic is a
    partial correlation and all of them are one matrix product. Row 0 is the real outcome.
    """

    def __init__(self, values: Floats, design: Design, rng: np.random.Generator, count: int):
        terms = terms_of(design)
        members, columns = terms.members(), terms.columns()
        nuisance = linear.centred(columns[:, : -terms.width].T, members)[0].T
        vectors, sizes, _ = np.linalg.svd(nuisance, full_matrices=False)
        basis = vectors[:, sizes > 1e-8 * sizes.max(initial=1e-4)]

        def residuals(rows: Floats) -> tuple[Floats, Floats]:
            y, seen = linear.centred(rows, members)
            return ((y - (y @ basis) @ basis.T) * seen if basis.size else y), seen

        self._has_intercept = terms.blocks is not None

        tested = terms.tested.reshape(design.size, -1)
        if design.ratio is None:
            drawn = tested[shuffles_within(design.blocks, rng, count)]
        else:
            drawn = tested * rng.choice([-1.0, 1.0], (count, design.size, 1))
        stacked = np.concatenate([tested[None], drawn]).transpose(0, 2, 1)
        x: Any = residuals(stacked.reshape(-1, design.size))[0].reshape(stacked.shape)
        real = x[0, -1].copy()
        for j in range(x.shape[1]):  # Gram-Schmidt
            x[:, j] -= np.einsum("bk,bki->bi", np.einsum("bki,bi->bk", x[:, :j], x[:, j]), x[:, :j])
            length = np.linalg.norm(x[:, j], axis=1, keepdims=True)
            x[:, j] /= np.where(length > 1e-8 * np.abs(tested).max(), length, np.inf)
        self._x = np.ascontiguousarray(x.transpose(1, 0, 2), np.float32)

        self._y, known = np.empty(values.shape, np.float32), np.empty(values.shape, bool)
        # `df` is the residual df of the model without the outcome, and `unscaled` the variance of
        # the real outcome's coefficient.
        self.squares, self.df, self.unscaled = np.empty((3, len(values)))
        for genes in in_slices(len(values), design.size):
            y, seen = residuals(values[genes])
            squares, counts, known[genes] = np.vecdot(y, y), seen.sum(axis=1), seen
            self._y[genes] = y * ratio(1.0, np.sqrt(squares * (squares > 1e-20)))[:, None]
            centring = (seen @ real) ** 2 / np.maximum(counts, 1) * self._has_intercept
            self.squares[genes], self.unscaled[genes] = (
                squares,
                ratio(1.0, seen @ real**2 - centring),
            )
            self.df[genes] = counts - (seen @ members > 0).sum(axis=1) - basis.shape[1]
        # A gene without any value is NaN already, and needs no care.
        self._seen = None if (known.all(axis=1) | ~known.any(axis=1)).all() else known

    def correlations(self, genes: slice = EVERY, rows: slice = EVERY) -> Any:
        """Shuffles by genes; the multiple correlation where several columns are tested."""
        x = self._x[:, rows]
        r = x @ self._y[genes].T
        if self._seen is not None:
            seen = self._seen[genes].T.astype(np.float32)
            length = (x * x) @ seen
            if self._has_intercept:
                length -= (x @ seen) ** 2 / np.maximum(seen.sum(axis=0), 1)
            r /= np.sqrt(np.where(length > 1e-6, length, np.inf))
        return r[0] if len(r) == 1 else np.sqrt((r * r).sum(axis=0))

    def scores(self, genes: slice = EVERY, rows: slice = EVERY) -> Any:
        """Absolute correlations, scaled to a null mean square that is the same for all genes."""
        r = self.correlations(genes, rows)
        np.abs(r, out=r)
        r *= np.sqrt(np.maximum(self.df[genes], 0), dtype=np.float32)
        return r

    def t(self, genes: slice = EVERY, rows: slice = EVERY, damping: Any = None) -> Any:
        """Student's t, with an optional amount added to each gene's scaled standard error."""
        r = self.correlations(genes, rows)
        error = np.maximum(1 - r * r, np.float32(1e-6))
        error *= ratio(1.0, self.df[genes] - 1).astype(np.float32)
        np.sqrt(error, out=error)
        if damping is not None:
            error += damping[genes].astype(np.float32)
        r /= error
        return r


REAL, SHUFFLED = slice(0, 1), slice(1, None)
