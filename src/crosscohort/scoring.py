"""Score new samples with a saved signature."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from crosscohort.config.study import ACCESSION
from crosscohort.errors import InputError, concerning, counted, listing
from crosscohort.interpret.prediction.signature import Signature
from crosscohort.loading import load_unlabelled
from crosscohort.stats.arrays import Flags
from crosscohort.study import Study


@dataclass(frozen=True)
class Scored:
    table: pl.DataFrame  # sample, score, z and genes_used
    missing: list[str]  # the genes that no sample has
    remarks: list[str]


def score(signature: Signature | str | Path, source: str | Path, **settings: Any) -> Scored:
    """`source` is a file or an accession. `settings` are a study's own keys, and `mirror`."""
    if not isinstance(signature, Signature):
        signature = Signature.load(Path(signature))
    if signature.genes.is_empty():
        raise InputError("the signature has no genes. The report of its analysis says why.")
    if not (Path(source).exists() or re.fullmatch(ACCESSION, str(source).upper())):
        raise InputError(f"there is no file {source}, and it is no accession such as GSE55235.")
    study = _samples(signature, source, settings)
    values = signature.values_in(study)
    seen = ~np.isnan(values)
    if not seen.any():
        raise InputError(
            f"{source}: none of the signature's genes ({listing(signature.labels, 4)}) is among "
            f"its rows ({listing(study.genes['gene'].head(3))}). If these are probes, give their "
            "`platform` or `probes`."
        )
    with concerning(source):
        table = signature.table(values, study.samples)
    missing = signature.labels.filter(np.asarray(~seen.any(axis=1))).to_list()
    return Scored(table, missing, _remarks(signature, study, seen, missing))


def _samples(signature: Signature, source: str | Path, settings: dict[str, Any]) -> Study:
    """Read so that no sample's values depend on the others: no probe is chosen over another."""

    def load(has_table: bool, **changes: Any) -> Study:
        reference = {"organism": signature.organism} if has_table else {"reference": "none"}
        genes = reference | {"collapse": "mean"}
        return load_unlabelled(source, **{"genes": genes} | settings | changes)

    # The signature knows its genes' names, so a plain table needs no download.
    is_remote = settings.get("mirror") or settings.get("platform") or not Path(source).exists()
    study = load(has_table := bool(signature.organism and is_remote))
    numbers = study.genes["gene"].str.contains(r"^\d+$").sum()
    if signature.organism and not has_table and numbers > study.genes.height / 2:
        # Only the gene table can tell Entrez IDs from a platform's own numbers.
        study = load(has_table := True)
    if study.design.library is None:
        return study
    # TMM and the filter of low counts look at all samples; counts per million do not.
    study = load(has_table, scale="linear")
    millions = np.exp2(study.values).sum(axis=0) / 1e6
    return replace(study, values=study.values - np.log2(millions), notes=[])


def _remarks(signature: Signature, study: Study, seen: Flags, missing: list[str]) -> list[str]:
    total, present = signature.genes.height, seen.any(axis=1)
    remarks = [
        f"Scored {counted(len(study.samples), 'sample')} with {total - len(missing)} of "
        f"{counted(total, 'gene')}. Missing: {listing(missing, total) or 'none'}."
    ]
    if gaps := np.array(study.samples)[~seen[present].all(axis=0)].tolist():
        remarks.append(
            f"Further genes have no value in {listing(gaps)}, which shifts `score` there. "
            "Compare samples by `z`, for which such a gap takes its gene's mean."
        )
    if np.unique(signature.is_up[present]).size < 2:
        remarks.append(
            "The genes all go one way, so the score follows each sample's overall level. "
            "Normalise the samples alike."
        )
    return remarks + [note.text for note in study.notes if note.doubt]
