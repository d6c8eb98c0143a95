"""Check that a config's settings suit its outcome and each other."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from crosscohort.config.interpretation_checks import check_interpretation
from crosscohort.config.model import Config
from crosscohort.config.prediction_checks import check_prediction
from crosscohort.config.section import Extract, Matches
from crosscohort.config.study import Event, StudySettings
from crosscohort.de import methods as de
from crosscohort.errors import InputError, concerning, listing
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta
from crosscohort.method import FEATURES, SIGNED, Choice

_LABELS = ("column", "case", "control")
_OF_OUTCOME = (*_LABELS, "classes", "ratio", "time", "event", "censor_at", "pair")
_OF_SAMPLES = (
    *_OF_OUTCOME,
    *FEATURES,
    "series",
    "expression",
    "samples",
    "where",
    "exclude",
    "keep",
)
_OF_RESULTS = ("n_case", "n_control", "genes_tested")
_EFFECT_OUTCOMES = {
    "moderated": ("two-class",),
    "odds-ratio": ("two-class",),
    "log2fc": ("two-class", "continuous"),
    "slope": ("continuous",),
}


def analyses(config: Config) -> dict[str, Config]:
    """The checked config of each contrast by its folder; without contrasts, just this one."""
    found = dict(_contrasts(config)) if config.contrasts else {"": config}
    if config.contrasts and len({name.casefold() for name in found}) < len(config.contrasts):
        raise InputError("contrasts: two of them have the same name. List each once.")
    for each in found.values():
        if not each.discovery:
            raise InputError("studies: every one has `role: validation`. Keep one for discovery.")
        for name, study in each.studies.items():
            with concerning(name):
                _check_study(
                    study, each.outcome, [m.name for m in each.merge.methods] == ["matchmixer"]
                )
        _check_methods(replace(each, studies=each.discovery))
        check_prediction(each)
        check_interpretation(each)
    return found


def _contrasts(config: Config) -> Iterator[tuple[str, Config]]:
    if config.outcome not in ("two-class", "multi-class"):
        raise InputError(
            f"contrasts: they compare classes, which a {config.outcome} outcome lacks."
        )
    for name, study in config.studies.items():
        if not study.classes or study.case or study.control:
            raise InputError(
                f"{name}: with `contrasts`, give `classes` and no `case` or `control`."
            )
    unused = set(config.studies)
    for case, control in config.contrasts:
        studies = {
            name: replace(
                study, case=study.classes[case], control=study.classes[control], classes={}
            )
            for name, study in config.studies.items()
            if case != control and {case, control} <= set(study.classes)
        }
        if not studies:
            known = dict.fromkeys(
                name for study in config.studies.values() for name in study.classes
            )
            raise InputError(
                f"contrasts: no study has both {case} and {control}. Name two of: {listing(known)}."
            )
        unused -= set(studies)
        folder = "_".join(re.findall(r"(?:[^\W_]|[+-])+", f"{case} vs {control}"))
        title, output = f"{config.title}: {case} against {control}", f"{config.output}/{folder}"
        yield (
            folder,
            replace(
                config,
                studies=studies,
                title=title,
                output=output,
                outcome="two-class",
                contrasts=[],
            ),
        )
    if unused:
        raise InputError(
            f"{listing(sorted(unused))}: its `classes` fit no contrast. Check their names."
        )


def _given(study: StudySettings, keys: tuple[str, ...]) -> list[str]:
    return [key for key in dict.fromkeys(keys) if getattr(study, key) not in (None, [], {}, 0)]


def _check_study(study: StudySettings, outcome: str, may_be_confounded: bool) -> None:
    if study.results:
        if extra := _given(study, (*_OF_SAMPLES, "detection", "scale")):
            raise InputError(f"published `results` have no samples, so remove `{extra[0]}`.")
        if (study.n_case is None) != (study.n_control is None):
            raise InputError("give both `n_case` and `n_control`, or neither.")
        if study.n_case and outcome != "two-class":
            raise InputError(f"a {outcome} outcome has no cases. Remove `n_case` and `n_control`.")
        return
    if extra := _given(study, _OF_RESULTS):
        raise InputError(f"`{extra[0]}` describes published `results`. Remove it.")
    given = _given(study, _OF_OUTCOME)
    needed, optional = {
        "two-class": (_LABELS, ("pair",)),
        "multi-class": (("column", "classes"), ()),
        "continuous": (("column",), ()),
        "survival": (("time", "event"), ("censor_at",)),
        "time-course": (("time", *(_LABELS if set(given) & set(_LABELS) else ())), ()),
    }[outcome]
    if study.ratio and outcome == "two-class":
        needed, optional = ("ratio", *(_LABELS if study.ratio.startswith("ch") else ())), ()
    if extra := [key for key in given if key not in (*needed, *optional)]:
        setting = f"`ratio: {study.ratio}`" if "ratio" in needed else f"`outcome: {outcome}`"
        hint = {
            "pair": "Use `subject` for repeated subjects",
            "classes": "Set `outcome: multi-class` or `contrasts`",
        }
        raise InputError(
            f"`{extra[0]}` does not go with {setting}, which takes {listing(needed)}. "
            f"{hint.get(extra[0], 'Remove it, or change `outcome`')}."
        )
    if study.has_one_group and outcome == "two-class" and not study.ratio:
        if not may_be_confounded or _given(study, FEATURES):
            absent = "control" if study.case else "case"
            raise InputError(
                f"`{absent}` is missing. Add it. A study of one group cannot be separated from the "
                "others, unless `matchmixer` is the only merge method and nothing is adjusted for."
            )
        needed = ("column",)
    if missing := [key for key in needed if key not in given]:
        raise InputError(f"`{missing[0]}` is missing. Add it.")
    if study.assume_same_batch and len(study.accessions) < 2:
        raise InputError("`assume_same_batch` is for a list of `series`. Remove it.")
    if both := sorted(study.keep.keys() & study.exclude.keys()):
        raise InputError(f"{listing(both)} is under both `keep` and `exclude`. Remove one.")
    if not all(study.keep.values()):
        raise InputError("each sample under `keep` needs a reason, for the report. Add it.")
    if study.ratio and study.flip:
        raise InputError("`ratio` already gives each array's orientation. Remove `flip`.")
    if study.pair and study.subject:
        raise InputError("it has both `pair` and `subject`. Keep one.")
    if len(study.classes) == 1:
        raise InputError("`classes` needs two or more. Add one.")
    for key, label in _labels(study):
        if label in ("", []):
            raise InputError(f"`{key}` is empty. Give it a value.")
        if isinstance(label, Matches | Extract):
            try:
                re.compile(label.matches)
            except re.error as error:
                raise InputError(
                    f"`{key}` has a broken regular expression ({error}). Mend `matches`."
                ) from None


def _labels(study: StudySettings) -> Iterator[tuple[str, object]]:
    yield from (
        (key, getattr(study, key))
        for key in ("case", "control", "pair", "subject", "time", "match_by")
    )
    yield "event", study.event.value if isinstance(study.event, Event) else study.event
    yield from (("where", label) for label in study.where.values())
    yield from (("classes", label) for label in study.classes.values())


def _check_methods(config: Config) -> None:
    with concerning("de.method"):
        de.METHODS.check(config.de.method, config.outcome)
    with concerning("meta.methods"):
        for choice in config.meta.methods:
            meta.METHODS.check(choice, config.outcome)
            _check_options(choice, config)
    tables = ((de.METHODS, [config.de.method]), (meta.METHODS, config.meta.methods))
    for name, study in config.studies.items():
        features = _given(study, FEATURES)
        features += ["batch"] * (study.has_series_as_batch and not study.batch)
        with concerning(name):
            for table, choices in (*tables, (merge.METHODS, config.merge.methods)):
                for choice in choices:
                    table.check(choice, config.outcome, features)
            if any(each.options.get("weights") == "bootstrap" for each in config.meta.methods):
                meta.METHODS.check(Choice("bootstrap"), config.outcome, features)
    _check_whole(config)
    _check_merge(config)


def _check_options(choice: Choice, config: Config) -> None:
    options, outcome = choice.options, config.outcome
    effect = options.get("effect", options.get("by"))
    if outcome not in _EFFECT_OUTCOMES.get(str(effect), (outcome,)):
        raise InputError(
            f"a {outcome} outcome has no {effect} for {choice.name}. Remove that option."
        )
    if effect == "odds-ratio" and config.de.method.name != "logistic":
        raise InputError("odds ratios come from `de: {method: logistic}`. Set that.")
    if options.get("weights") == "bootstrap" and effect not in (None, "unmoderated"):
        raise InputError("bootstrap variances are those of the unmoderated g. Remove `effect`.")
    if options.get("weights") == "detection" and not any(
        s.detection for s in config.studies.values()
    ):
        raise InputError("`weights: detection` needs a study with `detection:`. Add one.")
    if options.get("r", 0) > len(config.studies) > 1:
        raise InputError(f"r exceeds the {len(config.studies)} studies. Lower it.")


def _check_whole(config: Config) -> None:
    studies, limits = config.studies, config.significance
    sampled = [name for name, study in studies.items() if not study.results]
    checks = config.checks
    if (
        len(studies) > 1
        and len(sampled) < 2
        and (config.merge.methods or checks.calibration or checks.comparison)
    ):
        raise InputError("config: `merge` and `checks` need two studies with samples. Remove them.")
    if len(studies) > 1 and not config.meta.methods and checks.comparison:
        raise InputError("checks: `comparison` needs `meta.methods`. List some.")
    if checks.gene_sets and not checks.comparison:
        raise InputError("checks: `gene_sets` is used by `comparison`. Set that too.")
    if limits.min_studies > max(len(studies), 2):
        raise InputError(
            f"significance: no gene can be in {limits.min_studies} of {len(studies)} studies. "
            "Lower `min_studies`."
        )
    if (limits.min_effect and config.outcome not in SIGNED) or (
        limits.min_log2fc and config.outcome not in _EFFECT_OUTCOMES["log2fc"]
    ):
        raise InputError(
            f"significance: a {config.outcome} outcome has no such size. Keep `fdr` only."
        )
    known = Counter(key for study in studies.values() for key in study.attributes)
    for name in config.meta.moderators:
        if config.outcome not in SIGNED:
            raise InputError(
                f"meta.moderators: a {config.outcome} outcome has no effect to explain."
            )
        if not re.fullmatch(r"\w[\w -]*", name) or (name != "platform" and known[name] < 3):
            raise InputError(
                f'meta.moderators: three studies or more must have "{name}" among their '
                f"`attributes`, in letters and digits. There are: {listing(['platform', *known])}."
            )


def _check_merge(config: Config) -> None:
    matched = config.merge.matched
    for name, study in matched.items():
        if extra := _given(study, (*_OF_OUTCOME, *_OF_RESULTS, "results", "batch", "covariates")):
            raise InputError(f"merge.matched: {name} needs no `{extra[0]}`. Remove it.")
    if len(matched) == 1:
        raise InputError("merge.matched: the samples must be given on two platforms or more.")
    for options in (
        method.options for method in config.merge.methods if method.name == "matchmixer"
    ):
        if not matched and "transform" not in options:
            raise InputError("merge.methods: matchmixer needs `merge.matched`, or a `transform`.")
        if "transform" not in options and options.get("reference", max(matched)) not in matched:
            raise InputError(f"merge.methods: `reference` must be one of: {listing(matched)}.")
        top = Path(config.output).resolve()
        if "transform" in options and Path(options["transform"]).resolve().is_relative_to(top):
            raise InputError(
                "merge.methods: a run may replace that `transform`. Copy it out of `output`."
            )
    tested = [study for study in config.studies.values() if not study.has_one_group]
    if len(tested) < len(config.studies):
        if config.meta.methods and len(tested) < 2:
            raise InputError("meta.methods: fewer than two studies have both groups. Set it to [].")
        if config.checks.calibration or config.checks.comparison:
            raise InputError("checks: a study of one group cannot be permuted. Remove them.")
        if len({group for study in config.studies.values() for group in study.groups}) < 2:
            raise InputError("studies: they need both cases and controls. Add the others.")
