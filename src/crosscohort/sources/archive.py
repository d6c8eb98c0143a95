"""Where a series, a platform and the gene table lie in a folder laid out like NCBI's server.

A mirror folder is read in place. Downloads fill a folder of the same layout, one for each source.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from crosscohort.errors import InputError, listing

RESOURCES = Path("resources")
# The names that the server listed, which tell of platforms that were not downloaded.
LISTING = "listing.txt"
ORGANISMS = {"human": "Homo sapiens", "mouse": "Mus musculus", "rat": "Rattus norvegicus"}
_MATRIX = re.compile(r"GSE\d+(?:-(?P<platform>GPL\d+))?_series_matrix(?:-(?P<part>\d+))?\.txt\.gz")


class Absent(InputError):
    """A file is not in the folder. For a server's folder, that means not downloaded yet."""


def is_url(mirror: str) -> bool:
    return mirror.lower().startswith(("http://", "https://"))


def matrix_folder(series: str) -> str:
    return f"geo/series/{_stub(series)}/{series}/matrix/"


def platform_paths(platform: str) -> tuple[str, str, str]:
    """NCBI's annotation, the submitter's table and the family file, in order of preference."""
    folder = f"geo/platforms/{_stub(platform)}/{platform}"
    return (
        f"{folder}/annot/{platform}.annot.gz",
        f"{folder}/{platform}.txt.gz",
        f"{folder}/soft/{platform}_family.soft.gz",
    )


def gene_info_path(organism: str) -> str:
    return f"gene/DATA/GENE_INFO/Mammalia/{ORGANISMS[organism].replace(' ', '_')}.gene_info.gz"


def matrix_names(names: Iterable[str]) -> list[str]:
    return sorted({name for name in names if _MATRIX.fullmatch(name)})


def choose_matrices(names: Iterable[str], platform: str | None) -> list[str]:
    """The file that holds a series on one platform, or its parts if it was split by samples."""
    found = [match for name in names if (match := _MATRIX.fullmatch(name))]
    platforms = sorted({match["platform"] for match in found if match["platform"]})
    if platform is None and len(platforms) > 1:
        raise InputError(
            f"the series has several platforms: {listing(platforms)}. "
            "Choose one with `platform:`; to use two, list the series twice with `series:`."
        )
    if platform and platforms:
        if platform not in platforms:
            raise InputError(
                f"the series has no data on {platform}. Set `platform` to one of: "
                f"{listing(platforms)}."
            )
        found = [match for match in found if match["platform"] == platform]
    found.sort(key=lambda match: (int(match["part"] or 0), match[0]))
    return [match[0] for match in found if not match["part"]][:1] or [match[0] for match in found]


@dataclass(frozen=True)
class Archive:
    root: Path
    is_cache: bool

    @classmethod
    def of(cls, mirror: str | None) -> Self:
        if mirror is None:
            return cls(RESOURCES / "downloads" / "ncbi", is_cache=True)
        if is_url(mirror):
            key = hashlib.sha256(mirror.rstrip("/").encode()).hexdigest()[:12]
            return cls(RESOURCES / "downloads" / f"mirror-{key}", is_cache=True)
        return cls(Path(mirror), is_cache=False)

    def matrices(self, series: str, platform: str | None) -> list[Path]:
        folder = self.root / matrix_folder(series)
        if self.is_cache and (folder / LISTING).is_file():
            names = (folder / LISTING).read_text(encoding="utf-8").split()
        else:
            names = [path.name for path in folder.glob("*")]
        paths = [folder / name for name in choose_matrices(names, platform)]
        if not paths or not all(path.is_file() for path in paths):
            raise Absent(
                f"the mirror has no series matrix of {series} in {folder}. "
                "Check the accession and `mirror`."
            )
        return paths

    def platform(self, platform: str) -> Path:
        paths = [self.root / path for path in platform_paths(platform)]
        for path in paths:
            if path.is_file():
                return path
        raise Absent(
            f"the mirror has no table for {platform}. Put it at {paths[0]} or {paths[1]}, "
            "or name a file with `probes:`."
        )

    def gene_info(self, organism: str) -> Path:
        path = self.root / gene_info_path(organism)
        if not path.is_file():
            raise Absent(
                f"the mirror has no gene table at {path}. Put it there, or set `genes.reference` "
                "to a gene_info file, or to none to take symbols as given."
            )
        return path


def _stub(accession: str) -> str:
    return re.sub(r"\d{1,3}$", "nnn", accession)
