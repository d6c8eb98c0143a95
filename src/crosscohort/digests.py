"""Hashes of files' content, and answers that are worth keeping between runs."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread

from crosscohort.files import write_text
from crosscohort.sources.archive import RESOURCES

_WORTH_REMEMBERING = 1 << 17
_BLOCK_BYTES = 1 << 24


def digest(path: Path) -> str:
    """The file's SHA-256. That of a large file is remembered until the file is written to."""
    stat = path.stat()
    if stat.st_size < _WORTH_REMEMBERING:
        return fresh_digest(path)
    # Unlike mtime, ctime cannot be set back.
    identity = (
        f"{path.absolute()} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    )
    return remembered(identity, lambda: fresh_digest(path))


def digest_ahead(paths: list[Path]) -> None:
    """Have the digests remembered by the time they are asked for."""
    for share in (paths[::2], paths[1::2]):
        Thread(target=_digest_each, args=[share], daemon=True).start()


def _digest_each(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # whoever needs the file will say so
            digest(path)


def fresh_digest(path: Path) -> str:
    found = hashlib.sha256()
    with path.open("rb") as file:
        # In small blocks, a thread would spend its time waiting for the interpreter.
        while block := file.read(_BLOCK_BYTES):
            found.update(block)
    return found.hexdigest()


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def remembered(question: str, answer: Callable[[], str]) -> str:
    """`question` must hold all that decides the answer."""
    memo = RESOURCES / "digests" / text_digest(question)
    with suppress(OSError, UnicodeError):
        if known := memo.read_text(encoding="utf-8"):
            return known
    found = answer()
    with suppress(OSError):  # a full or read-only disk costs only time
        write_text(memo, found)
    return found
