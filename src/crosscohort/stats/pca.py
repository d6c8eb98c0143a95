"""Principal components of samples."""

from dataclasses import dataclass

import numpy as np

from crosscohort.stats.arrays import Floats, centred_rows


@dataclass(frozen=True)
class Components:
    scores: Floats  # samples by 2
    explained: list[float]  # shares of the variance


def first_two(values: Floats) -> Components:
    """The first two components of genes by samples. A missing value counts as its gene's mean."""
    centred = centred_rows(values)
    total = float(np.einsum("ij,ij->", centred, centred))
    if centred.shape[1] <= 500 or len(centred) < 3 or total == 0:
        squares, vectors = np.linalg.eigh(centred.T @ centred)
        sizes, vectors = np.sqrt(np.maximum(squares[:-3:-1], 0)), vectors[:, :-3:-1]
    else:
        # The full decomposition is cubic in samples; the import is too dear for small studies.
        from scipy.sparse.linalg import svds

        _, sizes, rows = svds(centred, k=2, tol=1e-4, random_state=0)
        sizes, vectors = sizes[::-1], rows[::-1].T
    # The sign of a component is arbitrary; fix it, so that reruns draw the same picture.
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
    return Components(vectors * sizes * signs, (sizes**2 / (total or 1.0)).tolist())
