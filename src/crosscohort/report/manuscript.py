"""The methods and the legends as Markdown."""

import re
from collections.abc import Mapping

from crosscohort.config.study import StudySettings
from crosscohort.errors import printable
from crosscohort.report.content import Results
from crosscohort.report.methods_text import methods_text
from crosscohort.report.references import references
from crosscohort.report.screening import Flow
from crosscohort.report.supplement import Sheet
from crosscohort.report.templating import rule_text

# What would start a link, a tag or emphasis.
_MARKUP = re.compile(r"[\\*\[\]]|[<&](?=\S)|\b_|_\b")


def methods_page(results: Results, flow: Flow) -> str:
    paragraphs = methods_text(results, flow.search)
    # Only a study's notes tell what was decided from its data, such as to normalise it.
    for record in results.every_record:
        said = [*_labels(results.config.studies[record.name]), *(n.text for n in record.notes)]
        paragraphs += [(f"Study {record.name}", " ".join(said))] * bool(said)
    cited = references(" ".join(text for _, text in paragraphs))
    blocks = [f"## {_inert(heading)}\n\n{_inert(text)}" for heading, text in paragraphs]
    return "\n\n".join(["# Methods", *blocks, "# References", *map(_inert, cited)]) + "\n"


def legends_page(figures: Mapping[str, str], sheets: list[Sheet]) -> str:
    tables = {f"S{number}, {sheet.name}": sheet.legend for number, sheet in enumerate(sheets, 1)}
    blocks = []
    for heading, legends in (("Figures", figures), ("Supplementary tables", tables)):
        blocks.append(f"# {heading}")
        blocks += [f"**{_inert(name)}.** {_inert(legend)}" for name, legend in legends.items()]
    return "\n\n".join(blocks) + "\n"


def _labels(study: StudySettings) -> list[str]:
    """How the samples were chosen and labelled."""
    groups = "; ".join(f"{name} is {rule_text(label)}" for name, label in study.groups.items())
    said = [f"Kept only where {name} is {rule_text(label)}." for name, label in study.where.items()]
    if study.column:
        said.append(f"By {study.column}: {groups}." if groups else f"Outcome: {study.column}.")
    sources = {"Time": study.time, "Event": study.event}
    return said + [f"{name}: {rule_text(source)}." for name, source in sources.items() if source]


def _inert(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))
