"""Check a study's labels against its expression. Nothing is ever relabelled."""

from itertools import combinations

import numpy as np

from crosscohort.record import Flag
from crosscohort.sources.samples import loose_value
from crosscohort.stats.arrays import (
    Flags,
    Floats,
    Integers,
    centred_rows,
    ratio,
    row_means,
    row_quantiles,
    row_variances,
)
from crosscohort.study import Note, Study

# The sign says which sex has more of it.
_MARKERS = {"XIST": -1, **dict.fromkeys(("RPS4Y1", "DDX3Y", "EIF1AY", "KDM5D", "USP9Y", "UTY"), 1)}
_IDS = {"7503": "XIST", "6192": "RPS4Y1", "8653": "DDX3Y", "9086": "EIF1AY", "8284": "KDM5D"}
_IDS |= {"213742": "XIST", "26900": "DDX3Y", "20592": "KDM5D", "22290": "UTY"}  # the mouse's
_SEXES = {"male": 1, "m": 1, "man": 1, "female": -1, "f": -1, "woman": -1}
_LEAST_GAP = 1.0  # log2, between the sexes, for a marker to count
_ONE_SEX_GAP = 4.0
_CANDIDATES, _SIGNATURE, _PRIOR_DF = 2000, 100, 8
_FEWEST_GENES, _FEWEST_IN_GROUP = 50, 4


def check_sex(study: Study) -> tuple[list[Flag], list[Note]]:
    """Samples in which every telling marker is that of the other sex.

    A tumour that has lost Y or XIST shows neither sex, so it is passed where both are measured.
    """
    recorded = _recorded_sex(study)
    if not recorded.any():
        return [], []
    genes, rows = study.genes.select("gene", "symbol"), np.zeros(study.genes.height, np.int8)
    is_marker = genes["gene"].is_in(list(_IDS)) | genes["symbol"].str.to_uppercase().is_in(
        list(_MARKERS)
    )
    for row in is_marker.arg_true():
        gene, symbol = genes.row(row)
        rows[row] = _MARKERS[_IDS.get(gene) or symbol.upper()]
    maleness = study.values[rows != 0] * rows[rows != 0, None]
    if not (len(maleness) and study.is_log2):
        return [], [Note("Recorded sex is not checked: it has no log2 values of XIST or Y genes.")]
    if min((recorded == 1).sum(), (recorded == -1).sum()) >= 3:
        male, female = (row_quantiles(maleness[:, recorded == sex], [0.5])[0] for sex in (1, -1))
    else:
        level, usual = row_quantiles(maleness, [0.5])[0], np.sign(recorded.sum() + 0.5)
        male, female = (level + _ONE_SEX_GAP * (sex - usual) / 2 for sex in (1, -1))
    if (male - female < -_LEAST_GAP).sum() > (male - female > -_LEAST_GAP / 2).sum():
        return [
            Flag("sex", "", "XIST and Y genes say that its sexes are recorded the wrong way round.")
        ], []
    telling = male - female > _LEAST_GAP
    if not telling.any():
        return [], [Note("Recorded sex is not checked: XIST and Y genes do not differ by it.")]
    # 0 is the typical woman and 1 the typical man.
    places = (maleness[telling] - female[telling, None]) / (male - female)[telling, None]
    kinds = rows[rows != 0][telling]
    each = np.array([row_means(places[kinds == kind].T) for kind in np.unique(kinds)])
    foreign = np.where(recorded == 1, 1 - each, each)
    wrong = (recorded != 0) & (np.fmin.reduce(foreign) > 0.4) & (row_means(foreign.T) > 0.6)
    if len(each) == 1:
        # Then its absence is the only evidence, which counts where it is plain and rare.
        absent = wrong & (recorded == kinds[0])
        is_rare = absent.sum() <= max(1, 0.05 * (recorded == kinds[0]).sum())
        wrong &= ~absent | (is_rare & (foreign[0] > 0.7))
    words = {1: ("male", "female"), -1: ("female", "male")}
    return [
        Flag(
            "sex",
            study.samples[i],
            "recorded as {}, but XIST and Y genes say {}".format(*words[recorded[i]]),
        )
        for i in np.flatnonzero(wrong)
    ], []


def _recorded_sex(study: Study) -> Integers:
    """1 for male, -1 for female and 0 for unknown, from the attribute that has most of them."""
    best = np.zeros(len(study.samples), np.int64)
    for key, texts in study.attributes.items():
        is_named = "sex" in key.lower() or "gender" in key.lower()
        parts = {text: map(loose_value, text.split(" | ")) for text in set(texts)}
        sex_of = {
            text: sum(_SEXES.get(part, 0) for part in own if is_named or len(part) > 1)
            for text, own in parts.items()
        }
        sexes = [sex_of[text] for text in texts]
        best = np.sign(sexes) if np.count_nonzero(sexes) > np.count_nonzero(best) else best
    return best


def check_groups(study: Study) -> tuple[list[Flag], list[Note]]:
    """Samples that lie among another group's, in a study whose groups otherwise stand apart."""
    design = study.design
    if design.outcome not in ("two-class", "multi-class") or design.ratio is not None:
        return [], []
    groups = design.groups
    names, sizes = np.unique(groups, return_counts=True)
    if study.genes.height < _FEWEST_GENES or (sizes >= _FEWEST_IN_GROUP).sum() < 2:
        needs = f"{_FEWEST_GENES} genes and {_FEWEST_IN_GROUP} samples a group"
        return [], [Note(f"Its labels are not checked against expression: that takes {needs}.")]
    variable = np.argsort(-np.nan_to_num(row_variances(study.values)), kind="stable")[:_CANDIDATES]
    values = study.values[variable]
    values = centred_rows(values)
    flags: dict[int, Flag] = {}
    for first, second in combinations(names[sizes >= _FEWEST_IN_GROUP], 2):
        members = np.flatnonzero(np.isin(groups, [first, second]))
        is_first = groups[members] == first
        for index in members[_strays(values[:, members], is_first)]:
            other = second if groups[index] == first else first
            text = f"labelled {groups[index]}, but looks like {other}"
            flags.setdefault(index, Flag("group", study.samples[index], text))
    return [flags[index] for index in sorted(flags)], []


def belonging(values: Floats, is_first: Flags, trusted: Flags) -> Floats:
    """Where each sample lies, from 0 at the other group's mean to 1 at its own.

    The genes, their weights and both means come from the other trusted samples alone.
    """
    sides, samples = is_first.astype(int), values.T
    members = [trusted & ~is_first, trusted & is_first]
    means = np.stack([values[:, which].mean(axis=1) for which in members])
    sizes = np.sum(members, axis=1)[sides]
    residuals, other = samples - means[sides], means[1 - sides]
    squares = (residuals[trusted] ** 2).sum(axis=0)
    # What taking a trusted sample out does to its group's mean, and to the sum of squares.
    pull = (trusted / (sizes - 1))[:, None] * residuals
    variances = (
        squares
        - sizes[:, None] * pull * residuals
        + np.median(squares) * (0.1 + _PRIOR_DF / trusted.sum())
        + 1e-12
    )
    gaps = means[sides] - pull - other
    strength = gaps**2 / variances
    count = min(_SIGNATURE, len(values) - 1)
    weights = (strength - np.partition(strength, -count - 1)[:, [-count - 1]]).clip(0)
    weights *= gaps / variances
    return ratio((weights * (samples - other)).sum(axis=1), (weights * gaps).sum(axis=1))


def _strays(values: Floats, is_first: Flags) -> Flags:
    """A wrong label blurs the groups, so the worst suspects are set aside for a second look."""
    places = belonging(values, is_first, np.ones(is_first.size, bool))
    trusted, strays = np.ones(is_first.size, bool), np.zeros(is_first.size, bool)
    for which in (is_first, ~is_first):
        worst = np.flatnonzero(which)[np.argsort(places[which])[: max(1, which.sum() // 10)]]
        trusted[worst] = places[worst] > 0.5
    if trusted.all():
        return strays
    trusted |= places > np.nanmin(places) + 0.5  # these may only be its victims
    places = belonging(values, is_first, trusted)
    middles = [np.median(places[which]) for which in (is_first, ~is_first)]
    # From the other group's median to its own; overfitting keeps both short of 0 and 1.
    gap = sum(middles) - 1
    for which, middle in zip((is_first, ~is_first), middles, strict=True):
        spread = 1.4826 * np.median(np.abs(places[which & trusted] - middle))
        strays |= which & (middle - places > max(0.6 * gap, 2 * spread))
    return strays & bool(gap > 0.4 and (places < 0.5).mean() <= 0.25)
