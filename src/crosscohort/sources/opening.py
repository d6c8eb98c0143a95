"""Open a data file, and refuse one that is a web page or cut short."""

import html
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import BinaryIO, cast

from isal.igzip_lib import IsalError
from xopen import xopen

from crosscohort.errors import InputError, concerning
from crosscohort.sources import limits

_BLOCK_BYTES = 1 << 22
_START_BYTES = 8192
_NOT_PUBLIC = re.compile(
    r"(Accession [^<]{0,40}(is currently private|was deleted by the GEO staff)"
    r"|Could not find a public or private accession)[^<\n]{0,80}"
)


class BrokenFile(InputError):
    """Not the whole file that was meant. Downloading it again may help."""


class BrowserCheck(InputError):
    """The server wants a person to prove that they are one."""


class NotPublic(InputError):
    """GEO says that the record is private, deleted or unknown."""


def decode(raw: bytes) -> str:
    return raw.decode("utf-8-sig", errors="replace")


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file's text, inflated if need be. Errors raised inside the block name the file."""
    with inflated(path) as (stream, stored):
        _check_start(stream.read(_START_BYTES))
        stream.seek(0)
        yield io.BufferedReader(limits.Limited(stream, stored), 1 << 16)


def start_of(path: Path) -> bytes:
    """The first bytes of any file, inflated if need be."""
    with inflated(path) as (stream, _):
        return stream.read(_START_BYTES)


@contextmanager
def inflated(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    with concerning(path):
        try:
            if path.stat().st_size > limits.FILE_BYTES:
                raise limits.too_large("its size", limits.FILE_BYTES)
            # Given a descriptor, xopen goes by content; given a name, by its ending.
            with (
                os.fdopen(os.open(path, os.O_RDONLY), "rb") as stored,
                xopen(stored, "rb", threads=0) as stream,
            ):
                yield stream, stored
        except (EOFError, IsalError, LZMAError, OSError) as error:  # type: ignore[misc]
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"cannot be read ({error.strerror}). Check the path.") from None
            raise incomplete("its compressed data are cut short or damaged") from None


def incomplete(evidence: str) -> BrokenFile:
    return BrokenFile(f"the file is incomplete: {evidence}. Download or copy it again.")


def blocks(stream: BinaryIO) -> Iterator[bytes]:
    """The rest of the stream, a few megabytes of whole lines at a time."""
    while block := stream.read(_BLOCK_BYTES):
        yield block + stream.readline()


def blocks_until(marker: bytes, stream: BinaryIO) -> Iterator[bytes]:
    """As `blocks`, up to a line that must come: it is the only proof that a GEO table is whole."""
    for block in blocks(stream):
        # Looking for the first byte alone is many times faster, and rules out most blocks.
        end = block.find(marker) if marker[:1] in block else -1
        if end >= 0:
            yield block[:end]
            return
        if not block.endswith(b"\n"):
            break
        yield block
    raise incomplete(f"it has no {marker.decode()} line")


def last_table(marker: bytes, stream: BinaryIO) -> Iterator[bytes]:
    """As `blocks_until`, then read on to the very end, where gzip keeps its checksum."""
    yield from blocks_until(marker, stream)
    for _ in blocks(stream):
        pass


def table_until(marker: bytes, stream: BinaryIO) -> bytes:
    """A table that more records follow. The stream is left after its end marker."""
    parts: list[bytes] = []
    buffered = cast(io.BufferedReader, stream)
    while ahead := buffered.peek():
        if ahead.startswith((b"!", b"^")):
            if not (line := stream.readline()).startswith(marker):
                raise incomplete(f"{decode(line).strip()[:40]} comes before {marker.decode()}")
            return b"".join(parts)
        # Up to the end of the line before the next ! or ^, or else of the buffer's last line.
        marks = (b"\n" + mark for mark in (b"!", b"^") if mark in ahead)
        ends = [end for mark in marks if (end := ahead.find(mark)) >= 0]
        parts += [stream.read(min(ends, default=len(ahead) - 1)), stream.readline()]
    raise incomplete(f"it has no {marker.decode()} line")


def page_error(page: str) -> InputError:
    """Why a server sent this web page in place of data."""
    if "recaptcha" in page.lower():
        return BrowserCheck("it is a web page (a browser check), not data.")
    if reason := _NOT_PUBLIC.search(html.unescape(page)):
        return NotPublic(f"GEO answers: {reason[0].rstrip('. ')}. Check the accession.")
    return BrokenFile("it is a web page, not data. Download the file itself.")


def _check_start(start: bytes) -> None:
    text = decode(start).lstrip()
    if not text:
        raise incomplete("it is empty")
    if re.match(r"<(!doctype|html|head|body|\?xml|!--|script|meta|title)", text, re.IGNORECASE):
        raise page_error(text)
    if b"\0" in start:
        raise BrokenFile("it is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.")
