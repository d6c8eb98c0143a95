"""Write the config's schema and reference page: `python -m crosscohort.config.reference`."""

import json
from dataclasses import MISSING, Field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import TypeAdapter

from crosscohort.config.model import Config
from crosscohort.config.study import StudySettings
from crosscohort.de import methods as de
from crosscohort.merge import methods as merge
from crosscohort.meta import methods as meta
from crosscohort.method import FEATURES, OUTCOMES, Choice, MethodTable

_TABLES = {"de.method": de.METHODS, "meta.methods": meta.METHODS, "merge.methods": merge.METHODS}
_INTRODUCTION = """\
# Config reference

<!-- Made from the typed config by `python -m crosscohort.config.reference`. -->

An analysis is one YAML file; [the tutorial](../docs/tutorial.md) builds one. Relative paths start
from the working directory. Values are read as typed, so `yes` and `010` need no quotes. An unknown
key is an error. [schema.json](schema.json) gives an editor completion and checks.
"""


def page() -> str:
    sections = [each for each in fields(Config) if is_dataclass(each.type)]
    parts = [
        _INTRODUCTION,
        "## Top level\n",
        _keys([each for each in fields(Config) if each not in sections]),
        "## Each study\n",
        _keys(fields(StudySettings)),
    ]
    for section in sections:
        kind: Any = section.type
        parts += [
            f"## `{section.name}`\n",
            section.metadata["description"] + "\n",
            _keys(fields(kind)),
        ]
        parts += [
            _methods(table) for key, table in _TABLES.items() if key.startswith(f"{section.name}.")
        ]
    return "\n".join(parts)


def schema() -> str:
    made = TypeAdapter(Config).json_schema()
    # A method is written as its name, or as its name beside its options.
    names = {"enum": sorted({name for table in _TABLES.values() for name in table})}
    with_options = {"type": "object", "properties": {"name": names}, "required": ["name"]}
    made["$defs"]["Choice"] = {"anyOf": [names, with_options]}
    return json.dumps(made, indent=1) + "\n"


def _keys(settings: Any) -> str:
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for each in settings:
        kinds = [each.type, *get_args(each.type)]
        values = [f"`{value}`" for k in kinds if get_origin(k) is Literal for value in get_args(k)]
        meaning = each.metadata["description"] + (
            f" One of: {', '.join(values)}." if values else ""
        )
        rows.append(f"| `{each.name}` | {_default(each)} | {meaning} |")
    return "\n".join(rows) + "\n"


def _default(setting: Field[Any]) -> str:
    value = setting.default if setting.default_factory is MISSING else setting.default_factory()
    if value is MISSING:
        return "required"
    if isinstance(value, list) and value:
        return f"`[{', '.join(each.name for each in value)}]`"
    if value in (None, [], {}):
        return ""
    return f"`{value.name if isinstance(value, Choice) else value}`"


def _methods(table: MethodTable) -> str:
    rows = ["| Method | Outcomes | What it does | Options |", "|---|---|---|---|"]
    for name, method in table.items():
        options = "<br>".join(
            f"`{key}`: {each.description}" for key, each in method.options.items()
        )
        outcomes = "all" if method.outcomes == OUTCOMES else ", ".join(method.outcomes)
        refused = [f"`{feature}`" for feature in FEATURES if feature not in method.allows]
        limits = f" Not with {', '.join(refused)}." if refused else ""
        finds = f" Finds genes changed in {method.finds} of the studies." if method.finds else ""
        rows.append(f"| `{name}` | {outcomes} | {method.procedure}{finds}{limits} | {options} |")
    return "\n".join(rows) + "\n"


if __name__ == "__main__":
    Path("config/README.md").write_text(page(), encoding="utf-8")
    Path("config/schema.json").write_text(schema(), encoding="utf-8")
