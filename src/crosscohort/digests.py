"""Hashes of files' content."""

import hashlib
from pathlib import Path

from crosscohort.files import write_text
from crosscohort.sources.archive import RESOURCES

_WORTH_REMEMBERING = 1 << 20


def digest(path: Path) -> str:
    """The file's SHA-256. That of a large file is remembered until the file is written to."""
    stat = path.stat()
    # Unlike mtime, ctime cannot be set back.
    identity = f"{path.resolve()} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    memo = RESOURCES / "digests" / text_digest(identity)
    if memo.is_file():
        return memo.read_text()
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if stat.st_size >= _WORTH_REMEMBERING:
        write_text(memo, found)
    return found


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]
