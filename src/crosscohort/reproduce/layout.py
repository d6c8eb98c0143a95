"""Every input of an analysis, under a name that holds on any machine.

A public file keeps its place in NCBI's layout, under `inputs/mirror`. A local one goes in a folder
named after the setting that gave it, such as `inputs/studies.in_house.expression`.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from crosscohort.config.model import Config
from crosscohort.errors import concerning
from crosscohort.reproduce.downloads import DOWNLOADS
from crosscohort.reproduce.settings import Keys, leads_outside, plain, possible_paths
from crosscohort.sources.archive import Archive
from crosscohort.sources.locate import locate

INPUTS, MIRROR = "inputs", "inputs/mirror"


@dataclass(frozen=True)
class Located:
    path: Path
    source: str  # download, mirror or local
    studies: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    config: dict[str, Any]  # with the new names
    inputs: dict[str, Located]
    renamed: dict[str, str]  # each path of the config that has a new name


@dataclass(frozen=True)
class _Mention:
    """A value of the config, read as a file, a folder or a pattern."""

    keys: Keys
    text: str
    path: Path
    base: Path  # the folder that gets a new name
    is_file: bool

    @classmethod
    def of(cls, keys: Keys, text: str) -> Self:
        path = _absolute(text)
        is_file = os.path.isfile(path)  # noqa: PTH113 - a label may be too long for a name
        fixed = takewhile(lambda part: not set(part) & set("*?["), path.parts)
        is_folder = os.path.isdir(path)  # noqa: PTH112
        base = path if is_folder else path.parent if is_file else Path(*fixed)
        return cls(keys, text, path, base, is_file)

    def name_for(self, path: Path) -> str:
        folder = quote(".".join(self.keys), safe=" +")
        return Path(INPUTS, folder, path.relative_to(self.base)).as_posix()


def layout_of(config: Config, other_files: Iterable[str] = ()) -> Layout:
    """`other_files` are those that jobs read besides the studies'."""
    mentions, public = _mentions(config), "mirror" if config.mirror else "download"
    roots = [_absolute(str(root)) for root in public_folders(config.mirror)]
    inputs: dict[str, Located] = {}
    first: dict[str, _Mention] = {}  # by text: a file that is named twice is kept once
    paths_at: set[Keys] = set()

    def name_for(path: Path, mention: _Mention) -> str:
        paths_at.add(mention.keys)
        return first.setdefault(mention.text, mention).name_for(path)

    def add(path: Path, mention: _Mention) -> Located:
        return inputs.setdefault(name_for(path, mention), Located(path, "local"))

    for owner, paths in [*study_files(config), ((), list(map(Path, other_files)))]:
        known = mentions[owner] + mentions[()] if owner else mentions[()]
        for path in (_absolute(str(each)) for each in paths):
            if mention := _naming(path, known):
                found = add(path, mention)
            elif root := next(filter(path.is_relative_to, roots), None):
                name = f"{MIRROR}/{path.relative_to(root).as_posix()}"
                found = inputs.setdefault(name, Located(path, public))
            elif beside := [m for m in known if m.is_file and m.base == path.parent]:
                found = add(path, beside[0])
            else:
                found = inputs.setdefault(f"{INPUTS}/other/{path.name}", Located(path, "local"))
            found.studies.extend(owner[-1:])

    # A file may be named and go unread, yet a rerun would miss it.
    for mention in (each for group in mentions.values() for each in group):
        if mention.is_file and (mention.path.suffix or "/" in mention.text):
            add(mention.path, mention)
        elif leads_outside(mention.text):
            name_for(mention.path, mention)

    renamed = {text: mention.name_for(mention.path) for text, mention in first.items()}
    return Layout(
        plain(config, lambda keys, text: renamed[text] if keys in paths_at else text),
        dict(sorted(inputs.items())),
        renamed,
    )


def public_folders(mirror: str | None) -> list[Path]:
    """Without a mirror, what does not come from NCBI is cached beside what does."""
    return [Archive.of(mirror).root] + ([] if mirror else [DOWNLOADS])


def study_files(config: Config) -> Iterator[tuple[Keys, list[Path]]]:
    """The files of each study and of each set of matched samples, with its place in the config."""
    groups = {("studies",): config.studies, ("merge", "matched"): config.merge.matched}
    for keys, studies in groups.items():
        for name, settings in studies.items():
            with concerning(name):
                paths = locate(settings, config.genes, Archive.of(config.mirror)).paths()
            yield (*keys, name), paths


def _mentions(config: Config) -> dict[Keys, list[_Mention]]:
    """By the study whose settings hold them, or else by the empty key."""
    found = defaultdict(list)
    for keys, text in possible_paths(config).items():
        depth = 2 if keys[0] == "studies" else 3 if keys[:2] == ("merge", "matched") else 0
        found[keys[:depth]].append(_Mention.of(keys, text))
    return found


def _naming(path: Path, mentions: list[_Mention]) -> _Mention | None:
    """The value that names this file: itself, or failing that its folder or a pattern."""
    exact = [each for each in mentions if each.path == path]
    found = exact or [
        each
        for each in mentions
        if each.path == path.parent or fnmatchcase(str(path), str(each.path))
    ]
    return found[0] if found else None


def _absolute(text: str) -> Path:
    """Links stay as they are, since a file's neighbours are looked for beside the link."""
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 - never fails
