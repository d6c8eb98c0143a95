"""Map each platform once, and share the result between studies and analyses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crosscohort.digests import digest, text_digest
from crosscohort.prepare.gene_names import name_index
from crosscohort.prepare.mapping import map_probes
from crosscohort.sources.archive import RESOURCES
from crosscohort.sources.gene_info import read_gene_info
from crosscohort.sources.platform import read_platform
from crosscohort.steps.tables import read_arrow, write_arrow


@dataclass(frozen=True)
class Annotation:
    gene_info: Path | None
    code: str

    def index(self) -> pl.DataFrame | None:
        path = self.gene_info
        return self._cached([path], lambda: name_index(read_gene_info(path))) if path else None

    def platform(self, path: Path) -> pl.DataFrame:
        return self._cached(
            [path, self.gene_info], lambda: map_probes(read_platform(path), self.index())
        )

    def _cached(self, sources: list[Path | None], make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        key = text_digest(repr([self.code, *(path and digest(path) for path in sources)]))
        path = RESOURCES / "maps" / f"{key}.arrow"
        if not path.is_file():
            from filelock import FileLock  # only a miss pays for the import

            with FileLock(path.with_suffix(".lock")):
                if not path.is_file():
                    write_arrow(make(), path)
        return read_arrow(path)
