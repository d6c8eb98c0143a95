"""Fetch what a study needs from NCBI, or from a mirror's URL, into the download cache."""

import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from filelock import FileLock

from crosscohort.errors import InputError
from crosscohort.files import write_text
from crosscohort.sources import archive
from crosscohort.sources.archive import Absent, Archive
from crosscohort.sources.download import Check, Downloader, NotFound, Unreachable
from crosscohort.sources.gene_info import read_gene_info
from crosscohort.sources.geo_header import MATRIX_END, PLATFORM_BEGIN, PLATFORM_END, read_header
from crosscohort.sources.opening import (
    BrokenFile,
    BrowserCheck,
    blocks,
    blocks_until,
    decode,
    incomplete,
    opened,
    page_error,
)

NCBI_FILES = "https://ftp.ncbi.nlm.nih.gov"
NCBI_QUERY = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi"


class NoTable(InputError):
    """A whole record of a platform that has no probes, such as a sequencer."""


@dataclass(frozen=True)
class Server:
    """Answers as an Archive does, after downloading whatever the cache lacks."""

    files: str
    query: str | None  # a mirror has no accession query
    cache: Archive
    downloader: Downloader

    @classmethod
    def of(cls, mirror: str | None, downloader: Downloader) -> Self:
        files, query = (mirror.rstrip("/"), None) if mirror else (NCBI_FILES, NCBI_QUERY)
        return cls(files, query, Archive.of(mirror), downloader)

    def matrices(self, series: str, platform: str | None) -> list[Path]:
        def fetch() -> None:
            folder = archive.matrix_folder(series)
            names = self._list(series)
            chosen = archive.choose_matrices(names, platform)
            write_text(self.cache.root / folder / archive.LISTING, "\n".join(names))
            for name in chosen:
                self._fetch(folder + name, _check_matrix)

        self._once(series, lambda: self.cache.matrices(series, platform), fetch)
        return self.cache.matrices(series, platform)

    def platform(self, platform: str) -> Path:
        self._once(platform, lambda: self.cache.platform(platform), lambda: self._table(platform))
        return self.cache.platform(platform)

    def gene_info(self, organism: str) -> Path:
        path = archive.gene_info_path(organism)
        self._once(
            organism,
            lambda: self.cache.gene_info(organism),
            lambda: self._fetch(path, read_gene_info),
        )
        return self.cache.gene_info(organism)

    def _once(self, name: str, find: Callable[[], object], fetch: Callable[[], None]) -> None:
        """Other threads and other analyses may want the same file at the same time."""
        with FileLock(self.cache.root / "locks" / name):
            try:
                find()
            except Absent:
                fetch()

    def _fetch(self, path: str, check: Check) -> None:
        url, target = f"{self.files}/{path}", self.cache.root / path
        try:
            self.downloader.get(url, target, check)
        except (NotFound, Unreachable, BrowserCheck) as error:
            raise _by_hand(error, url, target) from None

    def _list(self, series: str) -> list[str]:
        folder = archive.matrix_folder(series)
        url = f"{self.files}/{folder}"
        with TemporaryDirectory() as scratch:
            page = Path(scratch, f"{series} (list of files)")
            # A 404 here is now and then a passing fault.
            for wait in (0, self.downloader.settings.wait):
                time.sleep(wait)
                try:
                    self.downloader.get(url, page, _listed)
                    return _listed(page)
                except NotFound:
                    pass
                except (Unreachable, BrowserCheck) as error:
                    raise _by_hand(error, url, self.cache.root / folder) from None
            if self.query:
                # The check raises NotPublic with GEO's own reason, if there is one.
                with suppress(NotFound, Unreachable, BrowserCheck):
                    self.downloader.get(self._record(series, "brief"), page, _check_text)
        raise InputError(
            f"the server has no series matrix of {series} at {url}. "
            "The series may be private, deleted or mistyped."
        )

    def _table(self, platform: str) -> None:
        annot, table, family = archive.platform_paths(platform)
        table_url = self._record(platform, "data") if self.query else f"{self.files}/{table}"
        for url, path in (
            (f"{self.files}/{annot}", annot),
            (table_url, table),
            (f"{self.files}/{family}", family),
        ):
            try:
                through = _up_to_table_end if path == family else iter
                return self.downloader.get(url, self.cache.root / path, _check_platform, through)
            except (NotFound, BrowserCheck, NoTable) as error:
                if path == table:
                    cause = error
            except Unreachable as error:
                # The sources give different genes, so a passing fault must not pick another.
                raise _by_hand(error, url, self.cache.root / path) from None
        if isinstance(cause, NoTable):
            raise InputError(
                f"{platform} has no table of probes. If it is a sequencer, GEO keeps no values in "
                "the matrix: give normalised log2 values with `expression:` and `samples:`."
            )
        raise _by_hand(cause, table_url, self.cache.root / table)

    def _record(self, accession: str, view: str) -> str:
        return f"{self.query}?targ=self&acc={accession}&form=text&view={view}"


def _by_hand(error: InputError, url: str, target: Path) -> InputError:
    cause = str(error).removeprefix(f"{url}: ")
    return InputError(
        f"cannot download {url}: {cause} Run again later, or download it by hand to {target}."
    )


def _listed(page: Path) -> list[str]:
    text = decode(page.read_bytes())
    links = re.findall(r"""href=["']?(?:[^"'\s>]*/)?([^"'\s>/]+)""", text, re.IGNORECASE)
    names = archive.matrix_names(links)
    if names:
        return names
    if re.search(r"Index of|Directory listing", text):
        raise NotFound("the folder is empty.")
    raise page_error(text)


def _check_text(path: Path) -> None:
    with opened(path):
        pass


def _check_matrix(path: Path) -> None:
    with opened(path) as stream:
        read_header(stream)
        for _ in chain(blocks_until(MATRIX_END, stream), blocks(stream)):
            pass


def _check_platform(path: Path) -> None:
    with opened(path) as stream:
        text = stream.read()
        if text.startswith(b"#ID") or PLATFORM_END in text:
            return
        if not text.startswith((b"^", b"!")):
            raise BrokenFile("it is not a platform record.")
        if PLATFORM_BEGIN in text or b"\n#ID" in text:
            raise incomplete(f"it has no {PLATFORM_END.decode()} line")
        raise NoTable("it has no table.")


def _up_to_table_end(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Inflate a family file as far as its platform's table; every sample ever run follows it."""
    inflater, tail = zlib.decompressobj(wbits=31), b""
    for index, chunk in enumerate(chunks):
        try:
            text = tail + inflater.decompress(chunk)
        except zlib.error:
            raise incomplete("it is damaged") if index else page_error(decode(chunk)) from None
        if PLATFORM_END in text:
            yield text.partition(PLATFORM_END)[0] + PLATFORM_END + b"\n"
            return
        if b"\n^SAMPLE" in text:
            raise NoTable("it has no table.")
        tail = text[-len(PLATFORM_END) :]
        yield text[: len(text) - len(tail)]
    raise incomplete(f"it has no {PLATFORM_END.decode()} line")
