"""Predict each sample with models that were built, from the tests of genes on, without it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crosscohort.interpret.prediction.evidence import Evidence, can_be_scored
from crosscohort.interpret.prediction.folds import folds_of
from crosscohort.interpret.prediction.models import Predicted, Trained
from crosscohort.method import generator
from crosscohort.progress import progress
from crosscohort.stats.arrays import Integers
from crosscohort.study import Study

Trainer = Callable[[Evidence], Trained]
_SPLIT_PARTS = 3  # one is held out


@dataclass(frozen=True)
class HeldOut:
    """A study's held-out samples, with the fold of each and every method's predictions."""

    study: Study
    folds: Integers
    predicted: dict[str, Predicted]

    @classmethod
    def whole(cls, study: Study, trained: Trained) -> "HeldOut":
        return cls(study, np.zeros(study.design.size, np.int64), trained.predict(study))


def held_out(
    scheme: str, evidence: Evidence, train: Trainer, folds: int, seed: int
) -> list[HeldOut]:
    """An entry for each study. Split-sample is one fold of three."""
    studies = [*filter(can_be_scored, evidence.studies.values())]
    if scheme == "leave-one-study-out":
        return [HeldOut.whole(*each) for each in evidence.each_unseen(studies, train)]
    count, used = (folds, folds) if scheme == "cross-validation" else (_SPLIT_PARTS, 1)
    dealt = {
        s.name: folds_of(s.design, count, generator(seed, f"{scheme} {s.name}")) for s in studies
    }
    pieces: dict[str, list[dict[str, Predicted]]] = {study.name: [] for study in studies}
    for fold in progress(range(used), "Validating"):
        touched = [(study, held) for study in studies if (held := dealt[study.name] == fold).any()]
        if touched:
            trained = train(evidence.retested([study.take(~held) for study, held in touched]))
            for study, held in touched:
                pieces[study.name].append(trained.predict(study.take(held)))
    return [_joined(s, dealt[s.name], pieces[s.name], used) for s in studies if pieces[s.name]]


def _joined(
    study: Study, folds: Integers, pieces: list[dict[str, Predicted]], used: int
) -> HeldOut:
    """The folds' predictions in the order of the samples."""
    keep = folds < used
    order = np.argsort(np.argsort(folds[keep], kind="stable"))
    predicted = {}
    for method in pieces[0]:
        scores, labels = zip(*(vars(piece[method]).values() for piece in pieces), strict=True)
        predicted[method] = Predicted(
            np.concatenate(scores)[order],
            None if labels[0] is None else np.concatenate(labels)[order],
        )
    return HeldOut(study if keep.all() else study.take(keep), folds[keep], predicted)


def permutations(
    evidence: Evidence, validation: Sequence[Study], count: int, seed: int
) -> Iterator[tuple[Evidence, list[Study]]]:
    """The studies with their outcomes permuted within each, and tested again."""
    streams = {
        s.name: generator(seed, f"permute {s.name}")
        for s in [*evidence.studies.values(), *validation]
    }

    def permuted(studies: Sequence[Study]) -> list[Study]:
        return [replace(s, design=s.design.shuffled(streams[s.name])) for s in studies]

    for _ in progress(range(count), "Permuting the outcome"):
        yield evidence.retested(permuted([*evidence.studies.values()])), permuted(validation)
