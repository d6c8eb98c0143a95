"""Word pydantic's complaints for the person who wrote the config."""

from dataclasses import fields, is_dataclass
from typing import Any

from crosscohort.config.model import Config
from crosscohort.config.study import StudySettings
from crosscohort.errors import listing, suggestion
from crosscohort.method import Choice

_FORMS = {
    "case": "a value, a list of values, or {matches: regex}",
    "control": "a value, a list of values, or {matches: regex}",
    "where": "attributes with their values, such as {tissue: synovium}",
    "pair": "an attribute, or {column: title, matches: regex}",
    "exclude": "samples with reasons, such as {GSM1: failed array}; under `genes`, a list",
    "subject": "an attribute, or {column: title, matches: regex}",
    "time": "an attribute, or {column: title, matches: regex}",
    "event": "an attribute that is 0 or 1, or {column: status, is: dead}",
    "classes": "names with their labels, such as {RA: rheumatoid arthritis, OA: osteoarthritis}",
    "contrasts": "pairs of classes, such as [[RA, healthy], [RA, OA]]",
    "surrogates": "a number, or auto",
    "series": "an accession, such as GSE55235, or a list of them",
    "platform": "an accession, such as GPL96, or a list of them",
    "match_by": "an attribute, or {column: title, matches: regex}",
    "keep": "samples with reasons, such as {GSM1: a rare subtype}",
    "flip": "all, none, or a list of samples",
    "output": "a folder with no braces in its name",
    "studies": "one or more studies by name, each with `column`, `case` and `control`",
}


def reword(fault: Any) -> str:
    """Follow pydantic's location through the model, as far as a user would recognise it."""
    section: Any = Config
    path, location = [], list(fault["loc"])
    while location:
        key = str(location.pop(0))
        path.append(key)
        kinds: dict[str, Any] = {each.name: each.type for each in fields(section)}
        if key in ("studies", "matched") and location:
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
