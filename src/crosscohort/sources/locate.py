"""Which files a study is read from. Planning, fetching and reading all ask here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from crosscohort.config.model import Genes, StudySettings
from crosscohort.errors import InputError
from crosscohort.sources.geo_header import is_series_matrix, platform_of


class Source(Protocol):
    """A folder that has the files, or a server that fetches them into one."""

    def matrices(self, series: str, platform: str | None) -> list[Path]: ...
    def platform(self, platform: str) -> Path: ...
    def gene_info(self, organism: str) -> Path: ...


@dataclass(frozen=True)
class StudyFiles:
    expression: list[Path]
    is_geo: bool
    samples: Path | None
    platform: str | None
    probes: Path | None
    gene_info: Path | None
    detection: Path | None

    def paths(self) -> list[Path]:
        return [
            *self.expression,
            *filter(None, (self.samples, self.probes, self.gene_info, self.detection)),
        ]


def locate(settings: StudySettings, genes: Genes, source: Source) -> StudyFiles:
    samples, probes = local_file(settings.samples, "samples"), local_file(settings.probes, "probes")
    if local := local_file(settings.results, "results"):
        expression, is_geo = [local], False
    elif local := local_file(settings.expression, "expression"):
        expression, is_geo = [local], is_series_matrix(local)
    else:
        assert settings.series is not None
        expression, is_geo = source.matrices(settings.series, settings.platform), True
    if not (is_geo or samples or settings.results):
        raise InputError(
            f"{local} is not a GEO series matrix, so it has no sample attributes. "
            "Name a table of them with `samples:`."
        )
    platform = settings.platform
    if is_geo:
        platform = platform_of(expression[0])
        if settings.platform not in (None, platform):
            raise InputError(
                f"the series was measured on {platform}, not on {settings.platform}. "
                "Correct or remove `platform`."
            )
    if platform and not probes:
        probes = source.platform(platform)
    gene_info, detection = locate_genes(genes, source), local_file(settings.detection, "detection")
    return StudyFiles(expression, is_geo, samples, platform, probes, gene_info, detection)


def locate_genes(genes: Genes, source: Source) -> Path | None:
    if genes.reference == "ncbi":
        return source.gene_info(genes.organism)
    return None if genes.reference == "none" else local_file(genes.reference, "genes.reference")


def local_file(name: str | None, key: str) -> Path | None:
    if name is not None and not Path(name).is_file():
        raise InputError(
            f"there is no file {name}. Correct `{key}`; a relative path starts from the working "
            f"directory, {Path.cwd()}."
        )
    return None if name is None else Path(name)
