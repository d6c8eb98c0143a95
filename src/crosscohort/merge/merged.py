"""Join studies into one, keeping study in its design."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from crosscohort.errors import InputError, counted, listing
from crosscohort.merge.methods import METHODS
from crosscohort.method import Choice
from crosscohort.stats.arrays import Floats, Integers, codes
from crosscohort.study import Design, Note, Study


@dataclass(frozen=True)
class Adjusted:
    values: Floats
    notes: list[Note] = field(default_factory=list)


def stack(studies: Sequence[Study]) -> Study:
    """The studies side by side on the genes that all have, unadjusted.

    Each study's batches stay apart from every other's. Sample names take their study as a prefix
    if any name occurs twice.
    """
    genes = studies[0].genes.select("gene", "symbol").sort("gene")
    for study in studies[1:]:
        genes = genes.join(study.genes, on="gene", how="semi", maintain_order="left")
    if genes.is_empty():
        sizes = listing(f"{study.name} ({study.genes.height:,})" for study in studies)
        raise InputError(
            f"no gene is in every study, so they cannot be merged. Genes in each: {sizes}. "
            "Remove the study with the fewest, or set `merge: {methods: []}`."
        )
    values = np.hstack([study.values[_rows_of(genes, study)] for study in studies])
    names = [name for study in studies for name in study.samples]
    if len(set(names)) < len(names):
        names = [f"{study.name}:{name}" for study in studies for name in study.samples]

    every_gene = pl.concat([study.genes["gene"] for study in studies]).n_unique()
    notes = [Note(f"{genes.height:,} of {counted(every_gene, 'gene')} are in every study.")]
    unitless = [study.name for study in studies if not study.is_log2]
    if unitless:
        notes.append(Note(f"{listing(unitless)}: not log2, so the merge gives no fold changes."))
    design = _joint_design([study.design for study in studies])
    return Study("merged", values, genes, names, design, not unitless, notes)


def adjust(stacked: Study, method: Choice) -> Study:
    """Remove the differences between studies and batches. The method never sees the groups."""
    adjusted: Adjusted = METHODS.load(method)(stacked.values, stacked.design.batch)
    return replace(stacked, values=adjusted.values, notes=stacked.notes + adjusted.notes)


def _rows_of(genes: pl.DataFrame, study: Study) -> Integers:
    rows = genes.join(study.genes.with_row_index(), on="gene", maintain_order="left")
    return rows["index"].to_numpy()


def _joint_design(designs: Sequence[Design]) -> Design:
    case = np.concatenate([design.case for design in designs])
    batches = [np.zeros(d.case.size, np.int64) if d.batch is None else d.batch for d in designs]
    pair = None
    if any(design.pair is not None for design in designs):
        # In an unpaired study, the batch is the block.
        pair = _kept_apart(
            [b if d.pair is None else d.pair for d, b in zip(designs, batches, strict=True)]
        )
    # Each study gets its own slopes: "age" need not mean the same, or exist, in another.
    columns, start = [], 0
    for design in designs:
        end = start + design.case.size
        if design.covariates is not None:
            columns.append(np.pad(design.covariates, ((start, case.size - end), (0, 0))))
        start = end
    return Design(case, _kept_apart(batches), pair, np.hstack(columns) if columns else None)


def _kept_apart(labels: Sequence[Integers]) -> Integers:
    total = sum(part.size for part in labels)
    return codes(np.concatenate([codes(part) + index * total for index, part in enumerate(labels)]))
