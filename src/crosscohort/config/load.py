"""Check a config, and word every mistake in it for the person who wrote it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter, ValidationError

from crosscohort.config.consistency import analyses
from crosscohort.config.model import Config, default_combinations, default_test
from crosscohort.config.section import expanded
from crosscohort.config.study import ACCESSION, PLATFORM, StudySettings
from crosscohort.config.wording import reword
from crosscohort.de import methods as de
from crosscohort.errors import InputError, concerning, listing
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta
from crosscohort.method import Choice, MethodTable
from crosscohort.sources.archive import is_url

_WORDS = (
    "scale",
    "organism",
    "collapse",
    "outcome",
    "adjust",
    "ratio",
    "surrogates",
    "role",
    "normalise",
)
_FILES = ("expression", "samples", "probes", "detection", "results", "cdf", "frozen", "controls")
_LISTS = ("covariates", "confounders", "moderators", "reference_genes", "probe_quality")
# What a drafted config has where the user must choose.
OPEN = "???"


def load(raw: Mapping[str, Any], name: str = "analysis") -> Config:
    """The checked config. `name` names the output folder if the config does not."""
    config = _typed(raw, name)
    analyses(config)
    return config


def _typed(raw: Mapping[str, Any], name: str) -> Config:
    tidy = {"output": f"results/{name}"} | _tidy(raw)
    if undecided := list(_open_choices(tidy)):
        raise InputError("\n".join(undecided))
    try:
        config = TypeAdapter(Config).validate_python(tidy)
    except ValidationError as error:
        lines = dict.fromkeys(reword(fault) for fault in error.errors())
        raise InputError("\n".join(list(lines)[:20])) from None
    clashes = [key for key, n in Counter(map(str.casefold, config.studies)).items() if n > 1]
    if clashes:
        raise InputError(f"studies: {listing(clashes)} is given twice. Name each study once.")

    outcome = "two-class" if config.contrasts else config.outcome
    test = config.de.method if "method" in tidy.get("de", {}) else default_test(outcome)
    tested = sum(not study.has_one_group for study in config.discovery.values())
    usual = default_combinations(outcome) if tested > 1 or tested == len(config.discovery) else []
    chosen = config.meta.methods if "methods" in tidy.get("meta", {}) else usual
    with concerning("de.method"):
        (test,) = _checked([test], de.METHODS, config.seed)
    with concerning("meta.methods"):
        combinations = _checked(chosen, meta.METHODS, config.seed)
    with concerning("merge.methods"):
        merges = _checked(config.merge.methods, merge.METHODS, config.seed)
    reference, gene_sets = config.genes.reference, config.checks.gene_sets
    is_word = reference.lower() in ("ncbi", "none")
    return replace(
        config,
        output=expanded(config.output),
        mirror=config.mirror and _checked_mirror(config.mirror),
        studies={key: _located(key, study) for key, study in config.studies.items()},
        genes=replace(
            config.genes,
            reference=reference.lower() if is_word else expanded(reference),
            accessions=config.genes.accessions and expanded(config.genes.accessions),
            orthologs=config.genes.orthologs and expanded(config.genes.orthologs),
        ),
        de=replace(config.de, method=test),
        meta=replace(config.meta, methods=combinations),
        merge=replace(
            config.merge,
            methods=merges,
            matched={key: _located(key, each) for key, each in config.merge.matched.items()},
        ),
        qc=replace(config.qc, gene_sets=config.qc.gene_sets and expanded(config.qc.gene_sets)),
        checks=replace(config.checks, gene_sets=gene_sets and expanded(gene_sets)),
    )


def load_one(source: str, settings: Mapping[str, Any]) -> Config:
    """A config of one study that needs no labels: an accession, or else a file.

    `settings` are the study's own, with any of `mirror`, `genes` and `downloads`.
    """
    given = {key: value for key, value in settings.items() if value is not None}
    shared = {key: given.pop(key) for key in ("mirror", "genes", "downloads") if key in given}
    is_accession = re.fullmatch(ACCESSION, source.upper()) and not Path(source).is_file()
    name = source.upper() if is_accession else "samples"
    study = given if is_accession else given | {"expression": source}
    return _typed(shared | {"studies": {name: study}}, "analysis")


def _tidy(value: Any, path: tuple[str, ...] = ()) -> Any:
    """Accept the plain ways of writing a value: any letter case, one item for a list, nothing."""
    # Below a study's own keys, the names are the user's.
    key = path[-1] if path and not (path[0] == "studies" and len(path) > 3) else ""
    is_name = len(path) == 2 and path[0] == "studies"
    if key in ("method", "methods") and path[0] in ("de", "meta", "merge"):
        items = value if isinstance(value, list) else [value]
        choices = [_as_choice(item) for item in items]
        return choices[0] if key == "method" and len(choices) == 1 else choices
    if isinstance(value, Mapping):
        # An empty key takes its default; but an empty name, filter or exclusion is a mistake.
        strict = path == ("studies",) or (len(path) == 3 and path[0] == "studies")
        return {
            str(name): _tidy(item, (*path, str(name)))
            for name, item in value.items()
            if item is not None or strict
        }
    if isinstance(value, str) and not is_name:
        if key == "flip":
            return value.lower() if value.lower() in ("all", "none") else [value]
        if key in _WORDS:
            return value.lower()
        if key in _LISTS or path == ("genes", "exclude"):
            return [value]
    return value


def _open_choices(section: Mapping[str, Any], name: str = "config") -> Iterator[str]:
    for key, value in section.items():
        if isinstance(value, Mapping):
            yield from _open_choices(value, key)
        elif value == OPEN:
            yield f"{name}: `{key}` is still open. Replace {OPEN} by a candidate above it."


def _as_choice(item: Any) -> Any:
    if isinstance(item, Mapping):
        options = {key: value for key, value in item.items() if key != "name"}
        return {"name": str(item.get("name", "")).lower(), "options": options}
    return {"name": str(item).strip().lower()}


def _checked(choices: list[Choice], table: MethodTable, seed: int) -> list[Choice]:
    repeated = [name for name, n in Counter(choice.name for choice in choices).items() if n > 1]
    if repeated:
        raise InputError(f"{listing(repeated)} is listed twice. List each method once.")
    return [Choice(choice.name, dict(_checked_options(choice, table)), seed) for choice in choices]


def _checked_options(choice: Choice, table: MethodTable) -> Iterator[tuple[str, Any]]:
    known = table[choice.name].options
    for key, value in choice.options.items():
        if key not in known:
            yield key, value  # the table's own check names it
            continue
        bounds: Any = known[key].bounds
        kind: Any = Annotated[known[key].kind, Field(**bounds)]
        try:
            yield key, TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            demand = error.errors()[0]["msg"].removeprefix("Input ").partition(", unable")[0]
            raise InputError(f"`{key}` of {choice.name} {demand}, not {value}.") from None


def _located(name: str, study: StudySettings) -> StudySettings:
    with concerning(name):
        # The name becomes a folder.
        if not re.fullmatch(r"[^\W_]([\w .+-]{0,78}[\w+-])?", name):
            raise InputError(
                "a study's name may have up to 80 letters, digits, spaces and . _ + -, and starts "
                "with a letter or digit. Rename it."
            )
        if study.surrogates != "auto" and study.surrogates < 0:
            raise InputError("`surrogates` cannot be negative. Give a number, or auto.")
        series = _accessions(study.accessions, ACCESSION, "series", "GSE55235")
        platform = _accessions(study.platforms, PLATFORM, "platform", "GPL96")
        if not (series or study.results or (study.expression and study.samples)):
            if re.fullmatch(ACCESSION, name.upper()):
                series = _accessions([name], ACCESSION, "series", "")
            elif not study.expression:
                raise InputError(
                    "this is not an accession of GEO or ArrayExpress, such as GSE55235. "
                    "Add `series:`, or `expression:` for a local file."
                )
        if isinstance(series, list) and study.expression:
            raise InputError("one `expression` cannot hold several `series`. Keep one of them.")
        if isinstance(platform, list) and (study.probes or study.results):
            raise InputError("each `platform` of a list brings its own table. Keep one.")
    paths = {key: getattr(study, key) for key in _FILES}
    full: Any = {key: expanded(path) for key, path in paths.items() if path}
    return replace(study, series=series, platform=platform, **full)


def _accessions(given: list[str], form: str, key: str, example: str) -> str | list[str] | None:
    """ArrayExpress's copies of GEO's records are taken from GEO."""
    words = (word for each in given for word in re.split(r"[,;\s]+", each.upper()) if word)
    names = [word.replace("E-GEOD-", "GSE").replace("A-GEOD-", "GPL") for word in words]
    if not all(re.fullmatch(form, name) for name in names):
        raise InputError(f"`{key}` must be an accession, such as {example}, or a list of them.")
    names = list(dict.fromkeys(names))
    return names if len(names) > 1 else next(iter(names), None)


def _checked_mirror(mirror: str) -> str:
    if not is_url(mirror):
        if not Path(expanded(mirror)).is_dir():
            raise InputError(
                f"mirror: {mirror.rpartition('@')[2]} is not a folder, nor an http or https URL. "
                f"A relative path starts from the working directory, {Path.cwd()}."
            )
        return expanded(mirror)
    # The URL is shown in messages and in the report.
    if re.search(r"[@?#\[\]\s]", mirror.replace("[::1]", "")) or not urlsplit(mirror).hostname:
        raise InputError(
            "mirror: the URL must be a plain address, with no password or query. "
            "Put a user name and password in ~/.netrc."
        )
    return mirror
