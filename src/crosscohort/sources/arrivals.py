"""What is done to a download before it is kept: checks that it is whole, and cuts."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from crosscohort.errors import InputError
from crosscohort.sources import limits
from crosscohort.sources.archive import rows_of_taxa
from crosscohort.sources.geo_header import MATRIX_END, PLATFORM_BEGIN, PLATFORM_END, read_header
from crosscohort.sources.opening import (
    BrokenFile,
    blocks,
    decode,
    incomplete,
    last_table,
    opened,
    page_error,
    start_of,
)


class NoTable(InputError):
    """A whole record of a platform that has no probes, such as a sequencer."""


def check_text(path: Path) -> None:
    with opened(path) as stream:
        for _ in blocks(stream):
            pass


def check_any(path: Path) -> None:
    """Raw arrays are binary, but a web page in their place is not."""
    if b"\0" not in start_of(path):
        check_text(path)


def check_matrix(path: Path) -> None:
    with opened(path) as stream:
        read_header(stream)
        for _ in last_table(MATRIX_END, stream):
            pass


def check_platform(path: Path) -> None:
    with opened(path) as stream:
        text = stream.read()
        if text.startswith(b"#ID") or PLATFORM_END in text:
            return
        if not text.startswith((b"^", b"!")):
            raise BrokenFile("it is not a platform record.")
        if PLATFORM_BEGIN in text or b"\n#ID" in text:
            raise incomplete(f"it has no {PLATFORM_END.decode()} line")
        raise NoTable("it has no table.")


def up_to_table_end(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Inflate a family file as far as its platform's table; every sample ever run follows it."""
    for text in _inflated_lines(chunks):
        if PLATFORM_END in text:
            yield text.partition(PLATFORM_END)[0] + PLATFORM_END + b"\n"
            return
        if b"\n^SAMPLE" in b"\n" + text:
            raise NoTable("it has no table.")
        yield text
    raise incomplete(f"it has no {PLATFORM_END.decode()} line")


def of_our_taxa(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Keep the header and the few organisms that can be analysed, of NCBI's tens of thousands."""
    for index, text in enumerate(_inflated_lines(chunks)):
        header = b"" if index else text.partition(b"\n")[0] + b"\n"
        if kept := header + rows_of_taxa(text):
            yield gzip.compress(kept, compresslevel=1, mtime=0)


def _inflated_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    inflater, tail, stored, inflated = zlib.decompressobj(wbits=31), b"", 0, 0
    for chunk in chunks:
        try:
            text = inflater.decompress(chunk)
        except zlib.error:
            raise incomplete("it is damaged") if stored else page_error(decode(chunk)) from None
        stored, inflated = stored + len(chunk), inflated + len(text)
        limits.check_inflation(inflated, stored)
        lines, end, tail = (tail + text).rpartition(b"\n")
        if len(tail) > limits.LINE_BYTES:
            raise limits.too_large("one of its lines", limits.LINE_BYTES)
        if end:
            yield lines + end
    if not inflater.eof:
        raise incomplete("its compressed data are cut short")
    yield tail
