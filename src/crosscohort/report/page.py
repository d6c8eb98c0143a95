"""Fill the report's template."""

import re
from collections import defaultdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from crosscohort.appraise.findings import findings
from crosscohort.config.model import Extract, Label, Matches
from crosscohort.de import methods as de
from crosscohort.errors import counted
from crosscohort.record import StudyRecord
from crosscohort.report.content import Results
from crosscohort.report.drawing import house_style, image
from crosscohort.report.gene_figures import forests, volcano
from crosscohort.report.sample_figures import array_checks, merge_components

_FOREST_PLOTS = 8
_SOFTWARE = ("crosscohort", "numpy", "scipy", "polars")


def render(results: Results) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "number": _number,
        "rule": _rule,
        "with_code": _with_code,
    }
    headline = results.answers[0]
    top = headline.found if headline.found.height else headline.table.drop_nulls("p")
    with house_style():
        drawn = top.height and len(results.records) > 1
        return environment.get_template("report.html").render(
            results=results,
            config=results.config,
            test=de.METHODS[results.config.de.method.name],
            volcanoes=[image(volcano(answer)) for answer in results.answers],
            forests=image(forests(top.head(_FOREST_PLOTS), results.summaries)) if drawn else None,
            merges=[a.merge and image(merge_components(a.merge)) for a in results.answers],
            studies=[_study(results, index) for index in range(len(results.records))],
            software={name: version(name) for name in _SOFTWARE},
        )


def _study(results: Results, index: int) -> dict[str, Any]:
    record, arrays = results.records[index], results.arrays[index]
    test = results.tests[record.name]
    influence = {} if results.influence is None else results.influence.row(index, named=True)
    return {
        "record": record,
        "settings": results.config.studies[record.name],
        "genes": test["p"].count(),
        "untestable": test["effect"].null_count(),
        "found": findings(test, results.config.significance).height,
        "agreement": influence.get("agreement"),
        "without": influence.get("findings_without"),
        "left_out": _left_out(record),
        "flagged": arrays.filter("flagged").rows(named=True),
        "figure": image(array_checks(arrays, record)),
    }


def _left_out(record: StudyRecord) -> dict[str, list[str]]:
    by_reason = defaultdict(list)
    for name, reason in zip(record.samples, record.reasons, strict=True):
        if reason:
            by_reason[reason].append(name)
    return by_reason


def _number(value: float | None, form: str = ",") -> str:
    return "\u2013" if value is None else format(value, form).replace("-", "\u2212")


def _rule(label: Label | Extract) -> str:
    if isinstance(label, Extract):
        return f"/{label.matches}/ in {label.column}"
    if isinstance(label, Matches):
        return f"/{label.matches}/"
    return label if isinstance(label, str) else " or ".join(label)


def _with_code(text: str) -> Markup:
    """Escape a message, then set the names of settings in it as code."""
    return Markup(re.sub(r"`([\w.]+)`", r"<code>\1</code>", str(escape(text))))
