"""Check a config, and word every mistake in it for the person who wrote it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, TypeAdapter, ValidationError

from crosscohort.config.model import Config, Extract, Matches, StudySettings
from crosscohort.de import methods as de
from crosscohort.errors import InputError, concerning, listing, suggestion
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta
from crosscohort.method import Choice, MethodTable
from crosscohort.sources.archive import is_url

_FORMS = {
    "case": "a value, a list of values, or {matches: regex}",
    "control": "a value, a list of values, or {matches: regex}",
    "where": "attributes with their values, such as {tissue: synovium}",
    "pair": "an attribute, or {column: title, matches: regex}",
    "exclude": "samples with reasons, such as {GSM1: failed array}; under `genes`, a list",
    "series": "one accession, such as GSE55235",
    "platform": "one accession, such as GPL96",
    "output": "a folder with no braces in its name",
    "studies": "one or more studies by name, each with `column`, `case` and `control`",
}


def load(raw: Mapping[str, Any], name: str = "analysis") -> Config:
    """The checked config. `name` names the output folder if the config does not."""
    tidy = {"output": f"results/{name}"} | _tidy(raw)
    try:
        config = TypeAdapter(Config).validate_python(tidy)
    except ValidationError as error:
        lines = dict.fromkeys(_reword(fault) for fault in error.errors())
        raise InputError("\n".join(list(lines)[:20])) from None
    clashes = [key for key, n in Counter(map(str.casefold, config.studies)).items() if n > 1]
    if clashes:
        raise InputError(f"studies: {listing(clashes)} is given twice. Name each study once.")
    if config.significance.min_studies > max(len(config.studies), 2):
        raise InputError(
            f"significance: no gene can be in {config.significance.min_studies} of "
            f"{len(config.studies)} studies. Lower `min_studies`."
        )
    with concerning("de.method"):
        (test,) = _checked([config.de.method], de.METHODS)
    with concerning("meta.methods"):
        combinations = _checked(config.meta.methods, meta.METHODS)
        for choice in combinations:
            if choice.options.get("r", 0) > len(config.studies) > 1:
                raise InputError(f"r exceeds the {len(config.studies)} studies. Lower it.")
    with concerning("merge.methods"):
        merges = _checked(config.merge.methods, merge.METHODS)
    reference = config.genes.reference
    return replace(
        config,
        output=_expand(config.output),
        mirror=config.mirror and _checked_mirror(config.mirror),
        studies={key: _checked_study(key, study) for key, study in config.studies.items()},
        genes=replace(
            config.genes,
            reference=reference.lower()
            if reference.lower() in ("ncbi", "none")
            else _expand(reference),
        ),
        de=replace(config.de, method=test),
        meta=replace(config.meta, methods=combinations),
        merge=replace(config.merge, methods=merges),
    )


def _tidy(value: Any, path: tuple[str, ...] = ()) -> Any:
    """Accept the plain ways of writing a value: any letter case, one item for a list, nothing."""
    key = path[-1] if path and "where" not in path[2:] and "exclude" not in path[2:3] else ""
    is_name = len(path) == 2 and path[0] == "studies"
    if key in ("method", "methods") and not is_name:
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
        if key in ("series", "platform"):
            return value.upper()
        if key in ("scale", "organism", "collapse", "outcome"):
            return value.lower()
        if key == "covariates" or path == ("genes", "exclude"):
            return [value]
    return value


def _as_choice(item: Any) -> Any:
    if isinstance(item, Mapping):
        options = {key: value for key, value in item.items() if key != "name"}
        return {"name": str(item.get("name", "")).lower(), "options": options}
    return {"name": str(item).strip().lower()}


def _reword(fault: Any) -> str:
    """Follow pydantic's location through the model, as far as a user would recognise it."""
    section: Any = Config
    path, location = [], list(fault["loc"])
    while location:
        key = str(location.pop(0))
        path.append(key)
        kinds: dict[str, Any] = {each.name: each.type for each in fields(section)}
        if key == "studies" and location:
            path, section = [str(location.pop(0))], StudySettings
        elif is_dataclass(kinds.get(key)) and kinds[key] is not Choice and location:
            section = kinds[key]
        else:
            break
    *above, key = path
    where = ".".join(above) or "config"
    if section is StudySettings and not above:
        return f"{key}: a study needs `column`, `case` and `control`, indented under its name."
    if key not in kinds:
        return f"{where}: `{key}` is not a setting.{suggestion(key, kinds) or _choices(kinds)}"
    if fault["type"] == "missing" and not location:
        return f"{where}: `{key}` is missing. Add it."
    if isinstance(fault["input"], bool) and fault["type"] == "string_type":
        return f"{where}: `{key}` was read as true or false. Put the value in quotes."
    if key in _FORMS:
        return f"{where}: `{key}` must be {_FORMS[key]}."
    if is_dataclass(kinds[key]) and kinds[key] is not Choice:
        inner = _choices(each.name for each in fields(kinds[key]))
        return f"{where}: `{key}` must hold settings.{inner}"
    demand = fault["msg"].removeprefix("Input ").partition(", unable")[0]
    return f"{where}: `{key}` {demand}, not {listing([fault['input']])}."


def _choices(keys: Any) -> str:
    return f" The settings here are: {listing(keys, most=30)}."


def _checked(choices: list[Choice], table: MethodTable) -> list[Choice]:
    repeated = [name for name, n in Counter(choice.name for choice in choices).items() if n > 1]
    if repeated:
        raise InputError(f"{listing(repeated)} is listed twice. List each method once.")
    return [Choice(choice.name, dict(_checked_options(choice, table))) for choice in choices]


def _checked_options(choice: Choice, table: MethodTable) -> Iterator[tuple[str, Any]]:
    known = table[choice.name].options
    for key, value in choice.options.items():
        if key not in known:
            raise InputError(
                f"{choice.name} has no option `{key}`. Its options are: {listing(known) or 'none'}."
            )
        bounds: Any = known[key].bounds
        kind: Any = Annotated[known[key].kind, Field(**bounds)]
        try:
            yield key, TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            demand = error.errors()[0]["msg"].removeprefix("Input ").partition(", unable")[0]
            raise InputError(f"`{key}` of {choice.name} {demand}, not {value}.") from None


def _checked_study(name: str, study: StudySettings) -> StudySettings:
    with concerning(name):
        # The name becomes a folder.
        if not re.fullmatch(r"[^\W_]([\w .+-]{0,78}[\w+-])?", name):
            raise InputError(
                "a study's name may have up to 80 letters, digits, spaces and . _ + -, and starts "
                "with a letter or digit. Rename it."
            )
        if study.expression and study.series:
            raise InputError("it has both `series` and `expression`. Keep one.")
        series = study.series
        if not study.expression and not series:
            if not re.fullmatch(r"GSE\d+", name.upper()):
                raise InputError(
                    "this is not a GEO series accession, such as GSE55235. "
                    "Add `series:`, or `expression:` for a local file."
                )
            series = name.upper()
        labels = {"case": study.case, "control": study.control, "pair": study.pair}
        for key, label in [*labels.items(), *(("where", each) for each in study.where.values())]:
            if label in ("", []):
                raise InputError(f"`{key}` is empty. Give it a value.")
            if isinstance(label, Matches | Extract):
                try:
                    re.compile(label.matches)
                except re.error as error:
                    raise InputError(
                        f"`{key}` has a broken regular expression ({error}). Mend `matches`."
                    ) from None
    paths = {key: getattr(study, key) for key in ("expression", "samples", "probes")}
    expanded: Any = {key: _expand(path) for key, path in paths.items() if path}
    return replace(study, series=series, **expanded)


def _checked_mirror(mirror: str) -> str:
    if not is_url(mirror):
        if not Path(_expand(mirror)).is_dir():
            raise InputError(
                f"mirror: {mirror.rpartition('@')[2]} is not a folder, nor an http or https URL. "
                f"A relative path starts from the working directory, {Path.cwd()}."
            )
        return _expand(mirror)
    # The URL is shown in messages and in the report.
    if re.search(r"[@?#\[\]\s]", mirror.replace("[::1]", "")) or not urlsplit(mirror).hostname:
        raise InputError(
            "mirror: the URL must be a plain address, with no password or query. "
            "Put a user name and password in ~/.netrc."
        )
    return mirror


def _expand(path: str) -> str:
    return str(Path(path).expanduser() if path.startswith("~/") else Path(path))
