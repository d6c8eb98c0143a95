"""Map each platform once, and share the result between studies and analyses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from crosscohort.digests import digest, text_digest
from crosscohort.prepare.gene_names import name_index, share_known, through_orthologs, with_aliases
from crosscohort.prepare.mapping import map_probes
from crosscohort.sources import gene_tables
from crosscohort.sources.archive import RESOURCES
from crosscohort.sources.gene_files import GeneFiles
from crosscohort.sources.platform import read_platform
from crosscohort.steps.tables import read_arrow, write_arrow
from crosscohort.steps.tasks import Naming


@dataclass(frozen=True)
class Annotation:
    files: GeneFiles
    code: str

    def index(self) -> pl.DataFrame | None:
        """Every name that means one gene of the analysis; none where names are taken as given."""
        return self._cached([], self._make_index) if self.files.info else None

    def platform(self, path: Path, name: str | None = None) -> pl.DataFrame:
        def make() -> pl.DataFrame:
            index = self.index()
            knows = None if index is None else lambda lists: share_known(lists, index)
            return map_probes(read_platform(path, name, knows), index)

        return self._cached([digest(path), name], make)

    def _make_index(self) -> pl.DataFrame:
        files = self.files
        assert files.info is not None
        index = name_index(gene_tables.read_gene_info(files.info, files.organism))
        aliases = [
            read(path)
            for read, path in (
                (gene_tables.read_history, files.history),
                (gene_tables.read_accessions, files.accessions),
            )
            if path
        ]
        if files.own_organism is None or files.orthologs is None:
            return with_aliases(index, aliases)
        pairs = gene_tables.read_orthologs(files.orthologs, files.own_organism, files.organism)
        own = name_index(gene_tables.read_gene_info(files.own_info)) if files.own_info else None
        return through_orthologs(own, aliases, pairs, index)

    def _cached(self, keys: Sequence[object], make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        tables = [digest(v) if isinstance(v, Path) else v for v in vars(self.files).values()]
        path = RESOURCES / "maps" / f"{text_digest(repr([self.code, *tables, *keys]))}.arrow"
        if not path.is_file():
            from filelock import FileLock  # only a miss pays for the import

            with FileLock(path.with_suffix(".lock")):
                if not path.is_file():
                    write_arrow(make(), path)
        return read_arrow(path)


def gene_index(naming: Naming) -> pl.DataFrame | None:
    """For a job that reads no study's files."""
    return Annotation(naming.located(), naming.mapping_code).index()
