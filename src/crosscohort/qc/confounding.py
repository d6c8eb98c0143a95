"""Find the attributes outside the model that follow the outcome, or repeat a subject."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
from scipy import special

from crosscohort.design import Design
from crosscohort.errors import counted
from crosscohort.record import Flag
from crosscohort.sources.samples import MISSING, loose_name, loose_value
from crosscohort.stats.arrays import Floats, codes, indicators
from crosscohort.study import Study

_RISKY = re.compile(
    r"date|batch|plate|chip|slide|scan|run$|lane|flow.?cell|cent(er|re)|(^|\W|_)(site|lab|age|rin|pmi)\b"
    r"|sex|gender|race|ethnic|population|series|instrument|label$|operator|hospital",
    re.IGNORECASE,
)
# These describe the disease itself, or the sample in words, so they restate the outcome.
_RESTATING = re.compile(
    r"title|source|description|characteristics|diseas|diagnos|status|group|class|condition|"
    r"phenotype|stage|grade|histolog|type|^[tnm]$|event|surviv|death|dmfs|rfs|os$|update|name|file",
    re.IGNORECASE,
)
_SUBJECT = re.compile(r"^(patient|subject|individual|donor|participant)(id|number|no|code)?$")
_LEAST_SHARE = 0.25


def check_attributes(study: Study, modelled: Collection[str]) -> list[Flag]:
    """`modelled` names the attributes that the design already uses."""
    used, outcome, flags = set(map(loose_name, modelled)), _outcome(study.design), []
    for key, texts in study.attributes.items():
        loose = {text: loose_value(text) for text in set(texts)}
        values = [loose[text] for text in texts if loose[text] not in MISSING]
        known = np.array([loose[text] not in MISSING for text in texts])
        if loose_name(key) in used or known.mean() < 0.8:
            continue
        if _SUBJECT.match(loose_name(key)):
            flags += _repeated(key, values, study.design)
        elif (
            outcome is not None
            and "update" not in key
            and (_RISKY.search(key) or not _RESTATING.search(key))
        ):
            share, p = association(outcome[known], values)
            if share > _LEAST_SHARE and p < (0.05 if share > 0.99 else 0.005):
                fix = (
                    "No adjustment can tell the two apart."
                    if share > 0.99
                    else "If it is no result of the disease, add it to `covariates` or `batch`."
                )
                text = f'The outcome is confounded with "{key}", which explains {share:.0%} of it'
                flags.append(Flag("confounding", "", f"{text} (p = {p:.1g}). {fix}"))
    return flags


def association(outcome: Floats, values: list[str]) -> tuple[float, float]:
    """The share of the outcome's variance that an attribute explains beyond chance, and its p.

    For categories the test is Pearson's chi-square, times (n - 1) / n.
    """
    size, levels = len(values), len(set(values))
    found = {value: re.fullmatch(r"(-?\d+\.?\d*) ?[a-z]*", value) for value in set(values)}
    numbers = {value: float(number[1]) for value, number in found.items() if number}
    if len(numbers) == levels > max(5, size / 4):
        columns = np.array([[numbers[value]] for value in values])
    elif 1 < levels <= size / 2:
        columns = indicators(codes(values))
    else:
        return 0.0, 1.0
    first, second = _basis(outcome), _basis(columns)
    df = first.shape[1] * second.shape[1]
    if not df:
        return 0.0, 1.0
    explained, chance = float(((first.T @ second) ** 2).sum()), second.shape[1] / (size - 1)
    share = (explained / first.shape[1] - chance) / (1 - chance)
    return share, float(special.chdtrc(df, (size - 1) * explained))


def _basis(columns: Floats) -> Floats:
    vectors, sizes, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return np.asarray(vectors[:, sizes > 1e-9 * max(sizes[0], 1e-9)])


def _outcome(design: Design) -> Floats | None:
    """None where samples are compared within pairs or arrays, which share their attributes."""
    if design.ratio is not None or design.has_one_group:
        return None
    if design.groups[0]:
        return indicators(codes(design.groups))
    varying = design.time if design.measure is None else design.measure
    return None if varying is None else varying[:, None]


def _repeated(key: str, subjects: list[str], design: Design) -> list[Flag]:
    counts = Counter(subjects)
    repeated = sum(count > 1 for count in counts.values())
    if not repeated or len(counts) < 3 or design.pair is not None or design.subject is not None:
        return []
    text = (
        f'By "{key}", {counted(repeated, "subject")} gave several samples, which are not '
        f"independent. Set `subject` or `pair` to it."
    )
    return [Flag("subject", "", text)]
