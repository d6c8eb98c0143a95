"""Cross-platform normalisation (XPN; Shabalin et al. 2008), for any number of batches."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crosscohort.merge.batches import Adjusted, Batches
from crosscohort.progress import progress
from crosscohort.stats.arrays import Floats, Integers, codes, indicators, row_quantiles

# The result is a mean over random clusterings, so none of them needs to be polished.
_CLUSTERING_ROUNDS = 10
_FITTING_ROUNDS = 12


def xpn(
    values: Floats,
    batches: Batches,
    rng: np.random.Generator,
    gene_clusters: int = 10,
    sample_clusters: int = 4,
    repeats: int = 30,
) -> Adjusted:
    """Fit one block model of gene and sample clusters to each batch, and give all their average."""
    batches.require(4)
    members = batches.members
    model = BlockModel(list(batches.parts(batches.filled(values))))
    count = min(sample_clusters, min(map(len, members)) // 2)
    centred = [(part - row_quantiles(part, [0.5]).T).astype(np.float32) for part in model.parts]
    genes, samples = _unit_rows(np.hstack(centred)), [_unit_rows(part.T) for part in centred]
    results = [np.zeros(part.shape) for part in centred]
    for _ in progress(range(repeats), "XPN"):
        of_genes = codes(_k_means(genes, min(gene_clusters, max(len(values) // 2, 1)), rng))
        of_samples = _matched(
            [_k_means(s, count, rng) for s in samples], centred, batches.largest()
        )
        model.add(results, of_genes, of_samples, _FITTING_ROUNDS)
    del genes, samples, centred
    adjusted = batches.room(values)
    for each, result in zip(members, model.finished(results, repeats), strict=True):
        adjusted[:, each] = result + 0 * values[:, each]
    return Adjusted(adjusted)


class BlockModel:
    """value = b(gene) * A(gene cluster, sample cluster) + c(gene) + sigma(gene) * noise."""

    def __init__(self, parts: list[Floats]) -> None:
        self._means = [part.mean(axis=1) for part in parts]
        self.parts = [part - mean[:, None] for part, mean in zip(parts, self._means, strict=True)]
        self._squares = [np.einsum("gi,gi->g", part, part) for part in self.parts]
        self._gains = np.zeros((len(parts), len(parts[0])))

    def add(
        self, results: list[Floats], of_genes: Integers, of_samples: list[Integers], rounds: int
    ) -> None:
        """Add one clustering's shifts to `results`; its gains are kept for `finished`."""
        groups, members = indicators(of_genes), [indicators(each) for each in of_samples]
        sizes = np.array([each.sum(axis=0) for each in members])
        fits = [
            self._fit(index, groups, of_genes, members[index], rounds)
            for index in range(len(members))
        ]
        pattern, b, c, variance = map(np.array, zip(*fits, strict=True))
        shares = sizes.sum(axis=1) / sizes.sum()
        common = np.einsum("pl,plk->lk", sizes / sizes.sum(axis=0), pattern)[:, of_genes]
        target = (shares @ b) * common + shares @ (c + self._means)
        gains = np.sqrt(shares @ variance / np.where(variance > 1e-20, variance, np.inf))
        self._gains += gains
        for index, result in enumerate(results):
            own = b[index] * pattern[index][:, of_genes] + c[index]
            result += (target - gains[index] * own).T @ members[index].T

    def finished(self, results: list[Floats], repeats: int) -> Iterator[Floats]:
        each = zip(results, self._gains, self.parts, strict=True)
        return ((result + gain[:, None] * part) / repeats for result, gain, part in each)

    def _fit(
        self, index: int, groups: Floats, of_genes: Integers, members: Floats, rounds: int
    ) -> tuple[Floats, ...]:
        """Alternating least squares, which needs only each gene's means in the sample clusters."""
        n, squares = members.sum(axis=0), self._squares[index]
        means = (members / n).T @ self.parts[index].T
        pattern, b = np.zeros((n.size, groups.shape[1])), np.ones(len(groups))
        variance, floor = np.ones(len(groups)), 1e-6 * squares / n.sum()
        for _ in range(rounds):
            c = -b * (n @ pattern / n.sum())[of_genes]
            b *= np.where(b @ groups < 0, -1, 1)[of_genes]
            offsets = means - c
            pattern = (offsets * (b / np.maximum(variance, 1e-20))) @ groups
            pattern -= pattern.mean(axis=0)
            pattern *= np.sqrt(n.size / np.maximum((pattern**2).sum(axis=0), 1e-300))
            product = n @ (pattern.take(of_genes, axis=1) * offsets)
            b = product / np.maximum(n @ pattern**2, 1e-300)[of_genes]
            variance = np.maximum((squares - b * product) / n.sum() + c * c, floor)
        return pattern, b, c, variance


def _unit_rows(rows: Any) -> Any:
    return np.ascontiguousarray(
        rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-20)
    )


def _k_means(points: Any, count: int, rng: np.random.Generator) -> Integers:
    """Lloyd's algorithm by cosine. A cluster that would empty keeps the point it started from."""
    seeds = rng.choice(len(points), count, replace=False)
    centres, labels = points[seeds], np.full(len(points), -1)
    for _ in range(_CLUSTERING_ROUNDS):
        before, labels = labels, (points @ centres.T).argmax(axis=1)
        if not np.bincount(labels, minlength=count).all():
            labels[seeds] = np.arange(count)
        if (labels != before).mean() < 0.01:
            break
        centres = _unit_rows((labels == np.arange(count)[:, None]).astype(np.float32) @ points)
    return labels


def _matched(labels: list[Integers], centred: list[Any], anchor: int) -> list[Integers]:
    """Renumber each batch's clusters, greedily, after the most like of the anchor batch."""
    sums = (
        indicators(own).T.astype(np.float32) @ part.T
        for own, part in zip(labels, centred, strict=True)
    )
    profiles = [_unit_rows(each - each.mean(axis=1, keepdims=True)) for each in sums]
    renumbered = []
    for own, profile in zip(labels, profiles, strict=True):
        likeness, partner = profile @ profiles[anchor].T, np.empty(len(profile), np.int64)
        for _ in profile:
            row, column = np.unravel_index(likeness.argmax(), likeness.shape)
            partner[row], likeness[row], likeness[:, column] = column, -np.inf, -np.inf
        renumbered.append(partner[own])
    return renumbered
