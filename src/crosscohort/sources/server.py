"""Fetch what a study needs from NCBI or EBI, or from a mirror's URL, into the download cache."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self, TypeVar
from urllib.parse import quote

from filelock import FileLock

from crosscohort.config.model import Downloads
from crosscohort.errors import InputError
from crosscohort.files import write_text
from crosscohort.sources import archive
from crosscohort.sources.archive import Absent, Archive, Source
from crosscohort.sources.arrivals import (
    NoTable,
    check_any,
    check_matrix,
    check_platform,
    check_text,
    of_our_taxa,
    up_to_table_end,
)
from crosscohort.sources.download import (
    Check,
    Downloader,
    Filter,
    NotFound,
    Unreachable,
    downloading,
)
from crosscohort.sources.gene_tables import read_gene_info
from crosscohort.sources.opening import BrowserCheck, decode, page_error

Found = TypeVar("Found")
NCBI_FILES = "https://ftp.ncbi.nlm.nih.gov"
NCBI_QUERY = "https://www.ncbi.nlm.nih.gov/geo/query/acc.cgi"
NCBI_COUNTS = "https://www.ncbi.nlm.nih.gov/geo/download/"
EBI_FILES = "https://www.ebi.ac.uk/biostudies/files"


class NoMatrix(InputError):
    """The server lists no matrix of a series, and gives no reason."""


@dataclass(frozen=True)
class Server:
    """Answers as an Archive does, after downloading whatever the cache lacks."""

    files: str
    query: str | None  # a mirror has no accession query
    cache: Archive
    downloader: Downloader
    counts_query: str | None = None
    ebi: str = EBI_FILES
    is_final = True

    @classmethod
    def of(cls, mirror: str | None, downloader: Downloader) -> Self:
        cache = Archive.of(mirror)
        if mirror is None:
            return cls(NCBI_FILES, NCBI_QUERY, cache, downloader, NCBI_COUNTS)
        files = mirror.rstrip("/")
        return cls(files, None, cache, downloader, ebi=f"{files}/arrayexpress")

    def matrices(self, series: str, platform: str | None) -> list[Path]:
        def fetch() -> None:
            folder = archive.matrix_folder(series)
            try:
                names = self._list(series)
            except NoMatrix as error:
                path = archive.family_path(series)
                return self._fetch(path, check_text, if_absent=str(error))
            chosen = archive.choose_matrices(names, platform)
            write_text(self.cache.root / folder / archive.LISTING, "\n".join(names))
            for name in chosen:
                self._fetch(folder + name, check_matrix)
            return None

        return self._once(series, lambda: self.cache.matrices(series, platform), fetch)

    def dataset(self, accession: str) -> Path:
        path = archive.dataset_path(accession)
        absent = f"the server has no DataSet {accession}. Check the accession."
        fetch = partial(self._fetch, path, check_text, if_absent=absent)
        return self._once(accession, lambda: self.cache.dataset(accession), fetch)

    def counts(self, series: str, organism: str) -> Path:
        path = archive.counts_path(series, organism)
        query = f"?type=rnaseq_counts&acc={series}&format=file&file={Path(path).name}"
        url = self.counts_query and self.counts_query + query
        absent = f"NCBI has made no counts of {series}. {archive.OWN_COUNTS}"
        fetch = partial(self._fetch, path, check_text, url, if_absent=absent)
        try:
            return self._once(series, lambda: self.cache.counts(series, organism), fetch)
        except NotFound:
            raise archive.NoCounts(absent) from None

    def arrayexpress(self, accession: str, name: str) -> Path:
        path = archive.arrayexpress_path(accession, name)
        url = f"{self.ebi}/{accession}/{quote(name, safe='')}"
        absent = f"the server has no {url}. The study may be private or mistyped."
        fetch = partial(self._fetch, path, check_any, url, if_absent=absent)
        return self._once(accession, lambda: self.cache.arrayexpress(accession, name), fetch)

    def platform(self, platform: str) -> Path:
        if platform.startswith("A-"):
            return self.arrayexpress(platform, f"{platform}.adf.txt")
        find = partial(self.cache.platform, platform)
        return self._once(platform, find, lambda: self._table(platform))

    def gene_info(self, organism: str) -> Path:
        fetch = partial(self._fetch, archive.gene_info_path(organism), read_gene_info)
        return self._once(organism, lambda: self.cache.gene_info(organism), fetch)

    def gene_table(self, name: str) -> Path | None:
        def fetch() -> None:
            path = archive.gene_table_path(name)
            try:
                self._fetch(path, check_text, through=of_our_taxa, if_absent="absent")
            except NotFound:
                write_text((self.cache.root / path).with_suffix(archive.NOT_SERVED), "")

        return self._once(name, lambda: self.cache.gene_table(name), fetch)

    def _once(self, name: str, find: Callable[[], Found], fetch: Callable[[], None]) -> Found:
        """Other threads and other analyses may want the same file at the same time."""
        with FileLock(self.cache.root / "locks" / name):
            with suppress(Absent):
                return find()
            fetch()
            return find()

    def _fetch(
        self,
        path: str,
        check: Check,
        url: str | None = None,
        through: Filter = iter,
        if_absent: str = "",
    ) -> None:
        url, target = url or f"{self.files}/{path}", self.cache.root / path
        try:
            self.downloader.get(url, target, check, through)
        except (NotFound, Unreachable, BrowserCheck) as error:
            if if_absent and isinstance(error, NotFound):
                raise NotFound(if_absent) from None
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
                    self.downloader.get(self._record(series, "brief"), page, check_text)
        raise NoMatrix(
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
                through = up_to_table_end if path == family else iter
                return self.downloader.get(url, self.cache.root / path, check_platform, through)
            except (NotFound, BrowserCheck, NoTable) as error:
                if path == table:
                    cause = error
            except Unreachable as error:
                # The sources give different genes, so a passing fault must not pick another.
                raise _by_hand(error, url, self.cache.root / path) from None
        if isinstance(cause, NoTable):
            raise InputError(
                f"{platform} has no table of probes. Give one with the columns probe and symbol as "
                "`probes:`."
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


@contextmanager
def fetching(mirror: str | None, settings: Downloads) -> Iterator[Source]:
    """The source of a config, which shows its downloads on the terminal."""
    if mirror and not archive.is_url(mirror):
        yield Archive.of(mirror)
        return
    with downloading(settings) as downloader:
        yield Server.of(mirror, downloader)
