"""Find a signature, and measure it in studies that had no part in finding it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from crosscohort.appraise.findings import findings
from crosscohort.config.model import Significance
from crosscohort.config.prediction import Signature as Settings
from crosscohort.errors import InputError, concerning
from crosscohort.interpret.prediction import clinical
from crosscohort.interpret.prediction.concordance import row_aucs
from crosscohort.interpret.prediction.evidence import (
    Evidence,
    can_be_scored,
    counted_once,
    directed,
    unscored,
)
from crosscohort.interpret.prediction.search import Terms, forward_search
from crosscohort.interpret.prediction.signature import Signature
from crosscohort.interpret.prediction.trials import (
    Trial,
    auc_table,
    covariate_table,
    roc_table,
    score_table,
)
from crosscohort.method import Choice
from crosscohort.stats.arrays import Flags
from crosscohort.study import Study, values_of

RIVALS = ("top genes", "best single study")


@dataclass(frozen=True)
class Discovery:
    """The signature, and the tables of signature/ by their names."""

    signature: Signature
    candidates: int
    genes: pl.DataFrame
    validation: pl.DataFrame
    leave_one_out: pl.DataFrame
    scores: pl.DataFrame
    roc: pl.DataFrame
    covariates: pl.DataFrame
    doubts: list[str]


def find_signature(
    studies: Sequence[Study],
    validation: Sequence[Study] = (),
    *,
    de: str | Choice | None = None,
    meta: str | Choice | None = None,
    results: Mapping[str, pl.DataFrame] | None = None,
    significance: Significance | None = None,
    seed: int = 1,
    **settings: Any,
) -> Discovery:
    """Test and pool the studies, search, and validate. `settings` are the keys of `signature`."""
    chosen = Settings(settings.pop("method", "forward-search"), **settings)
    studies, validation = counted_once(studies, validation)
    evidence = Evidence.of(studies, de, meta, results)
    return discover(evidence, validation, chosen, significance or Significance(), seed)


def discover(
    evidence: Evidence,
    validation: Sequence[Study],
    settings: Settings,
    significance: Significance,
    seed: int,
) -> Discovery:
    """As `find_signature`, for studies that are already tested and share no sample."""
    doubts = unscored([*evidence.studies.values(), *validation])
    studies = [*filter(can_be_scored, evidence.studies.values())]
    validation = [*filter(can_be_scored, validation)]
    if evidence.outcome != "two-class" or not studies:
        raise InputError("a signature needs a discovery study with case and control samples.")
    clinical.require([*studies, *validation], settings.covariates)
    significance = replace(significance, fdr=settings.fdr or significance.fdr)
    signature, candidates = search(evidence, settings, significance)

    tested = [Trial.of(signature, study) for study in validation]
    left_out: dict[str, list[Trial]] = {name: [] for name in ("signature", *RIVALS)}

    def with_rivals(rest: Evidence) -> list[Signature]:
        own, its_candidates = search(rest, settings, significance)
        return [
            own,
            replace(own, genes=its_candidates.head(own.genes.height)),
            _best_single(rest, own),
        ]

    for study, signatures in evidence.each_unseen(studies if len(studies) > 1 else [], with_rivals):
        for name, each in zip(left_out, signatures, strict=True):
            left_out[name].append(Trial.of(each, study))
    honest = {"validation": tested, "leave-one-study-out": left_out["signature"]}
    fitted = {"discovery": [Trial.of(signature, study) for study in studies]}
    rivals = [
        auc_table(trials).with_columns(genes=pl.lit(name)) for name, trials in left_out.items()
    ]
    return Discovery(
        signature,
        candidates.height,
        signature.genes,
        auc_table(tested),
        pl.concat(rivals).select("genes", pl.exclude("genes")),
        score_table(fitted | honest),
        roc_table(honest),
        covariate_table(honest, settings.covariates, seed),
        doubts,
    )


def search(
    evidence: Evidence, settings: Settings, significance: Significance
) -> tuple[Signature, pl.DataFrame]:
    """The signature of this evidence alone, and the candidates that it was chosen from."""
    # A fold has fewer studies than the whole analysis.
    fewest = min(significance.min_studies, len(evidence.tests))
    found = findings(evidence.ranking, replace(significance, min_studies=fewest))
    candidates = found.drop_nulls("direction").head(settings.candidates)
    candidates = candidates.select("gene", "symbol", "direction", "effect", "fdr")
    studies = _terms(evidence, candidates["gene"], settings.score)
    is_up = Signature(candidates).is_up
    path = forward_search(studies, is_up, settings.min_gain, settings.max_genes)
    reached = pl.Series("training_auc", [auc for _, auc in path], pl.Float64)
    genes = candidates[pl.Series([row for row, _ in path], dtype=pl.Int64)].with_columns(reached)
    return Signature(genes, settings.score), candidates


def _best_single(evidence: Evidence, like: Signature) -> Signature:
    """As many top genes of one study: the study whose genes do best over all this evidence."""
    tops = [
        directed(table).drop_nulls("direction").head(like.genes.height)
        for name, table in sorted(evidence.tests.items())
        if name in evidence.studies
    ]
    genes = pl.concat(top.select("gene", "direction") for top in tops)
    is_up, owners = Signature(genes).is_up, np.repeat(range(len(tops)), [*map(len, tops)])
    merits = np.zeros(len(tops))
    for terms, case in _terms(evidence, genes["gene"], like.score):
        scores = [
            terms.score(terms.side(own & is_up), terms.side(own & ~is_up))
            for own in owners == np.arange(len(tops))[:, None]
        ]
        merits += case.size * row_aucs(np.array(scores), case)
    return replace(like, genes=tops[merits.argmax()])


def _terms(evidence: Evidence, genes: pl.Series, score: str) -> list[tuple[Terms, Flags]]:
    studies = []
    for name, study in sorted(evidence.studies.items()):
        if can_be_scored(study) and study.design.case is not None:
            with concerning(name):
                studies.append((Terms.of(values_of(study, genes), score), study.design.case))
    return studies
