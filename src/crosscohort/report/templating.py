"""Load the templates, in which all text is escaped."""

import re
from math import isnan
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup, escape

from crosscohort.config.section import Extract, Label, Matches
from crosscohort.config.study import Event
from crosscohort.errors import counted

FOLDER = Path(__file__).parent / "templates"


def template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "number": _number,
        "rule": rule_text,
        "with_code": _with_code,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.tests["estimate"] = lambda column: column.startswith(("effect_", "slope"))
    return environment.get_template(name)


def _number(value: float | None, form: str = ",") -> str:
    return "\u2013" if value is None or isnan(value) else format(value, form).replace("-", "\u2212")


def rule_text(label: Label | Extract | Event) -> str:
    if isinstance(label, Event):
        return f"{label.column} = {rule_text(label.value)}"
    if isinstance(label, Extract):
        return f"/{label.matches}/ in {label.column}"
    if isinstance(label, Matches):
        return f"/{label.matches}/"
    return label if isinstance(label, str) else " or ".join(label)


def _with_code(text: str) -> Markup:
    """Escape a message, then set the names of settings in it as code."""
    return Markup(re.sub(r"`([\w.-]+)`", r"<code>\1</code>", str(escape(text))))
