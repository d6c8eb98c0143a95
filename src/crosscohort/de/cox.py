"""Proportional hazards for each gene, with Efron's handling of ties."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, Self

import numpy as np

from crosscohort.de.model import Tested
from crosscohort.design import Design
from crosscohort.errors import InputError
from crosscohort.stats import newton
from crosscohort.stats.arrays import (
    Floats,
    Integers,
    in_slices,
    indicators,
    ratio,
    row_quantiles,
    standardised,
)
from crosscohort.stats.linear import observed
from crosscohort.stats.tails import log_two_sided_normal

# Beyond this log hazard ratio per SD, the gene orders the events perfectly and has no estimate.
_LARGEST_EFFECT = 15


def cox(values: Floats, design: Design) -> Tested:
    """Wald's test of the log hazard ratio per SD (Cox 1972). Batches are strata."""
    return _test(values, design, None)


def log_rank(values: Floats, design: Design, split: Literal["none", "median"] = "none") -> Tested:
    """The score test of the same model: on the values, or on high against low (Mantel 1966)."""
    return _test(values, design, split)


def _test(values: Floats, design: Design, split: str | None) -> Tested:
    if design.subject is not None:
        values, design = _one_sample_a_subject(values, design)
    model = _Model.of(design)
    effect, se, z = np.full((3, len(values)), np.nan)
    for genes in in_slices(
        len(values), design.size * (1 + len(model.covariates)), 50_000, least=256
    ):
        x = standardised(values[genes])
        derivatives, start = model.for_genes(x)
        if split == "median":
            x = standardised((x > row_quantiles(x, [0.5]).T) + 0 * x)
            z[genes], _ = newton.score_test(*model.for_genes(x))
        elif split:
            z[genes], start = newton.score_test(derivatives, start)
        z[genes] += 0 * np.fmax.reduce(x, axis=1)  # a constant gene has no test
        fitted, _, covariance = newton.maximise(derivatives, start, start.shape[1])
        effect[genes], se[genes] = fitted[:, -1], np.sqrt(np.abs(covariance[:, -1, -1]))
    known = (np.abs(effect) < _LARGEST_EFFECT) & (se < 100)
    effect, se = np.where(known, effect, np.nan), np.where(known, se, np.nan)
    z = z if split else effect / se
    estimates = {"effect": effect, "se": se, "plain_effect": effect, "plain_se": se}
    estimates |= {"sign": np.sign(z), "hazard_ratio": np.exp(effect)}
    return Tested(z, np.full(z.size, np.nan), log_two_sided_normal(z), ~np.isnan(z), estimates)


def _one_sample_a_subject(values: Floats, design: Design) -> tuple[Floats, Design]:
    """A subject has one survival time, so its samples are averaged."""
    first = np.unique(design.units, return_index=True)[1]
    for part in (design.time, design.event):
        if part is not None and (part != part[first][design.units]).any():
            raise InputError("samples of one subject differ in `time` or `event`. Check `subject`.")
    (y, seen), members = observed(values), indicators(design.units)
    return ratio(y @ members, seen @ members), replace(design.take(first), subject=None)


@dataclass(frozen=True)
class _Model:
    """Samples are sorted so that each risk set is a run of them, and its sums are differences.

    Arrays here are samples by genes, since running sums down the rows are then vectorised.
    """

    order: Integers
    covariates: list[Floats]
    events: Integers  # their positions; the next three have an entry for each
    stratum_start: Integers
    tie_start: Integers  # of the events at the same time
    tie_end: Integers

    @classmethod
    def of(cls, design: Design) -> Self:
        assert design.time is not None
        assert design.event is not None
        order = np.lexsort((design.event, -design.time, design.blocks))
        keys = np.column_stack([design.blocks, -design.time, design.event])[order]
        ties, events = np.unique(keys, axis=0, return_inverse=True)[1], np.flatnonzero(keys[:, 2])
        given = np.empty((design.size, 0)) if design.covariates is None else design.covariates
        columns = [c[:, None] for c in standardised(given[order].T) if not np.isnan(c[0])]
        starts = keys[:, 0].searchsorted(keys[events, 0])
        bounds = ties.searchsorted(ties[events]), ties.searchsorted(ties[events], "right")
        return cls(order, columns, events, starts, *bounds)

    def for_genes(self, values: Floats) -> tuple[newton.Derivatives, Floats]:
        """The derivatives of these genes' partial likelihoods; the gene is the last term."""
        gene, seen = (np.ascontiguousarray(part.T[self.order]) for part in observed(values))
        tally = _running_sums(seen)
        counted = seen[self.events]
        # Efron: the l-th of d tied events sees the others with weight 1 - l/d.
        tied = np.maximum(tally[self.tie_end] - tally[self.tie_start], 1)
        gone = (tally[self.events] - tally[self.tie_start]) / tied * counted
        has_ties, has_strata = gone.any(), self.stratum_start.any()

        def derivatives(coefficients: Floats, which: Integers) -> tuple[Floats, Floats]:
            def of(part: Floats) -> Floats:
                return part if part.shape[1] in (1, which.size) else part[:, which]

            def at_risk(weighted: Floats) -> Floats:
                sums = _running_sums(weighted)
                total: Floats = sums[self.tie_end]
                if has_ties:
                    total -= of(gone) * (total - sums[self.tie_start])
                return total - sums[self.stratum_start] if has_strata else total

            columns, width = [*self.covariates, of(gene)], coefficients.shape[1]
            risk = reduce(np.add, map(np.multiply, columns, coefficients.T))
            risk = np.exp(risk.clip(-30, 30, out=risk), out=risk)
            risk *= of(seen)
            share = of(counted) / np.maximum(at_risk(risk), 1e-100)
            score, information = np.empty(coefficients.shape), np.empty((which.size, width, width))
            means = []
            for i, x in enumerate(columns):
                weighted = risk * x
                means.append(at_risk(weighted) * share)
                score[:, i] = (x[self.events] * of(counted)).sum(axis=0) - means[i].sum(axis=0)
                for j in range(i + 1):
                    second = np.einsum("eg,eg->g", at_risk(weighted * columns[j]), share)
                    second -= np.einsum("eg,eg->g", means[i], means[j])
                    information[:, i, j] = information[:, j, i] = second
            return score, information

        return derivatives, np.zeros((len(values), len(self.covariates) + 1))


def _running_sums(rows: Floats) -> Floats:
    """Row i is the sum of the rows before i. numpy's own cumsum would go column by column."""
    sums = np.zeros((len(rows) + 1, rows.shape[1]))
    if rows.shape[1] < 128:
        np.cumsum(rows, axis=0, out=sums[1:])
        return sums
    for before, row, after in zip(sums, rows, sums[1:], strict=False):
        np.add(before, row, out=after)
    return sums
