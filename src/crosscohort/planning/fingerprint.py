"""A hash of the code that a step runs, since Snakemake does not look into imported modules."""

import re
from functools import cache
from pathlib import Path

from crosscohort.digests import digest, text_digest
from crosscohort.reproduce.lock import installed

_SOURCE = Path(__file__).parents[2]
# An upgrade of one of these can change a result or a figure.
_LIBRARIES = {"jinja2", "matplotlib", "networkx", "numpy", "polars", "scipy", "sklearn"}
# Patterns are ten times as fast as a syntax tree, and a test holds them to what one gives.
_STRING_OR_COMMENT = re.compile(
    "|".join(
        [
            *(rf"{q * 3}(?:[^\\{q}]++|\\.|{q}(?!{q * 2}))*+{q * 3}" for q in "\"'"),
            *(rf"{q}(?:[^\\{q}]++|\\.)*+{q}" for q in "\"'"),
            r"#[^\n]*+",
        ]
    ),
    re.S,
)
_DOCSTRING = re.compile(r'(\A|:)\n *"""\w+$', re.M)
_IMPORT = re.compile(r"\n *+(?:from ([\w.]+) )?import (\([^)]*|.*)")


@cache
def fingerprint(*modules: str) -> str:
    """Hash these modules and all that they import, without comments and docstrings."""
    seen: set[str] = set()
    todo = set(modules)
    while todo:
        seen |= todo
        todo = {name for module in todo for name in _parse(module)[1]} - seen
    return text_digest(" ".join(_parse(module)[0] for module in sorted(seen)))


@cache
def _parse(module: str) -> tuple[str, frozenset[str]]:
    """A module's own hash, and what it imports from this package or the numerical libraries."""
    if module in _LIBRARIES:
        # Absent if it is only in the jobs' conda environment, which Snakemake tracks.
        return installed("scikit-learn" if module == "sklearn" else module), frozenset()
    package, _, name = module.rpartition(".")
    path = _modules_of(package).get(name)
    if path is None:  # an imported name, not a module
        return "", frozenset()
    own, names = summary(path.read_text(encoding="utf-8"))
    folder = path.parent if path.name == "__init__.py" else None
    data = sorted([*folder.glob("templates/*"), *folder.glob("data/*")]) if folder else []
    ours = {name for name in names if name.partition(".")[0] == "crosscohort"}
    libraries = _LIBRARIES & {name.partition(".")[0] for name in names}
    return " ".join([own, *map(digest, data)]), frozenset(ours | libraries | {package} - {""})


@cache
def _modules_of(package: str) -> dict[str, Path]:
    if not package:
        return {"crosscohort": _SOURCE / "crosscohort" / "__init__.py"}
    folder = _SOURCE.joinpath(*package.split("."))
    packages = {path.parent.name: path for path in folder.glob("*/__init__.py")}
    return packages | {path.stem: path for path in folder.glob("*.py")}


def summary(source: str) -> tuple[str, set[str]]:
    """The hash of the code, and each name that it imports."""
    lines = (line.rstrip() for line in _STRING_OR_COMMENT.sub(_hashed, source).split("\n"))
    code, names = _DOCSTRING.sub(r"\1", "".join(f"\n{line}" for line in lines if line)), set()
    for package, listed in _IMPORT.findall(code):
        own = re.findall(r"(?:^|[(,])\s*([\w.]+)", listed)
        names |= {package, *(f"{package}.{name}" for name in own)} if package else set(own)
    return text_digest(code), names


def _hashed(found: re.Match[str]) -> str:
    """Nothing for a comment, and for a string a word that keeps its opening quotes."""
    text = found[0]
    return "" if text[0] == "#" else ('"""' if text[:3] == '"""' else '"') + text_digest(text)
