"""Which files a study is read from. Planning, fetching and reading all ask here."""

import glob
from dataclasses import dataclass, field, replace
from pathlib import Path

from crosscohort.config.model import Genes
from crosscohort.config.study import StudySettings
from crosscohort.errors import InputError, listing
from crosscohort.sources.archive import Absent, NoCounts, SeveralPlatforms, Source, local_file
from crosscohort.sources.gene_files import GeneFiles, locate_genes
from crosscohort.sources.geo_header import glance
from crosscohort.sources.kinds import RECORDS, kind_of, rows_look_like
from crosscohort.sources.sdrf import read_sdrf, sdrf_beside

_SYMBOL = r"(?!A_)[A-Z][A-Z0-9]{1,7}(-[A-Z0-9]{1,5}|orf\d+)?"


@dataclass(frozen=True)
class Part:
    """One series on one platform."""

    record: list[Path] = field(default_factory=list)  # GEO's or ArrayExpress's account of it
    values: list[Path] = field(default_factory=list)  # where the record does not hold them
    series: str | None = None
    platform: str | None = None
    probes: Path | None = None


class NoValues(InputError):
    """A record describes samples, but their values are not to be had."""

    def __init__(self, message: str, part: Part) -> None:
        super().__init__(message)
        self.part = part


@dataclass(frozen=True)
class StudyFiles:
    parts: list[Part]
    genes: GeneFiles
    named: dict[str, Path]  # the further files that the study names, by setting

    def paths(self) -> list[Path]:
        own = [path for p in self.parts for path in (*p.record, *p.values, p.probes) if path]
        return list(dict.fromkeys([*own, *self.named.values(), *self.genes.paths()]))


def locate(
    settings: StudySettings, genes: Genes, source: Source, is_labelled: bool = True
) -> StudyFiles:
    keys = ("samples", "probes", "detection", "cdf", "frozen", "controls")
    named = {key: path for key in keys if (path := local_file(getattr(settings, key), key))}
    parts = locate_values(settings, source)
    if "samples" in named and kind_of(named["samples"]) in RECORDS:
        del named["samples"]
    elif is_labelled and not (
        parts[0].record
        or "samples" in named
        or settings.results
        or kind_of(parts[0].values[0]) == "h5ad"
    ):
        raise InputError(
            f"{settings.expression} has no sample attributes. Name a table of them with "
            "`samples:`, or the series that has them with `series:`."
        )
    parts = [replace(p, probes=named.get("probes") or _probes(p, settings, source)) for p in parts]
    inputs = [part.probes or (part.values or part.record)[0] for part in parts]
    return StudyFiles(parts, locate_genes(genes, source, settings.organism, inputs), named)


def locate_values(settings: StudySettings, source: Source) -> list[Part]:
    """The parts, without the platforms' tables."""
    platforms: list[str | None] = [*settings.platforms] or [None]
    if results := local_file(settings.results, "results"):
        return [Part([], [results], None, platforms[0])]
    values = _expression(settings.expression) if settings.expression else []
    if len(values) == 1 and kind_of(values[0]) in RECORDS:
        return [_local(values[0], platform, [], source) for platform in platforms]
    sheet = local_file(settings.samples, "samples")
    if values and sheet and kind_of(sheet) in RECORDS:
        return [_local(sheet, platforms[0], values, source)]
    if values and not settings.accessions:
        return [Part([], values, None, platforms[0])]
    parts = [
        _fetched(accession, platform, values, source)
        for accession in settings.accessions
        for platform in platforms
    ]
    if len({part.platform for part in parts}) > len(platforms):
        raise InputError(
            f"its series are on different platforms ({listing(p.platform for p in parts)}). "
            "List each as a study of its own."
        )
    return parts


def _expression(name: str) -> list[Path]:
    """One file, or the raw arrays in a folder or of a pattern."""
    if Path(name).is_file():
        return [Path(name)]
    found = Path(name).iterdir() if Path(name).is_dir() else map(Path, glob.glob(name))  # noqa: PTH207
    files = sorted(path for path in found if path.is_file() and not path.name.startswith("."))
    if not files:
        local_file(name, "expression")
    return files


def _fetched(accession: str, platform: str | None, values: list[Path], source: Source) -> Part:
    if accession.startswith("E-"):
        sheet = source.arrayexpress(accession, f"{accession}.sdrf.txt")
        sdrf = read_sdrf(sheet, platform)
        values = values or [source.arrayexpress(accession, name) for name in sdrf.files]
        return _of_sdrf(sheet, platform, values, accession)
    is_dataset = accession.startswith("GDS")
    record = [source.dataset(accession)] if is_dataset else source.matrices(accession, platform)
    return _of_geo(record, platform, values, source, accession)


def _local(record: Path, platform: str | None, values: list[Path], source: Source) -> Part:
    kind = kind_of(record)
    if kind in ("sdrf", "idf"):
        return _of_sdrf(sdrf_beside(record) if kind == "idf" else record, platform, values)
    if not values and (seen := glance(record)).is_sequenced:
        values = sorted(record.parent.glob(f"{seen.series}_raw_counts_*"))[:1]
    return _of_geo([record], platform, values, source)


def _of_sdrf(
    sheet: Path, platform: str | None, values: list[Path], series: str | None = None
) -> Part:
    sdrf = read_sdrf(sheet, platform)
    values = values or [sheet.with_name(name) for name in sdrf.files]
    if not values or not all(path.is_file() for path in values):
        absent = listing((path.name for path in values if not path.is_file()), 3)
        cause = f"its data files ({absent}) are not beside it" if values else "it names none"
        raise NoValues(
            f"{sheet}: an SDRF holds no expression data, and {cause}. Give the values as "
            "`expression:`, and this file as `samples:`.",
            Part([sheet], [], series, sdrf.platform),
        )
    return Part([sheet], values, series, platform or sdrf.platform)


def _of_geo(
    record: list[Path],
    platform: str | None,
    values: list[Path],
    source: Source,
    series: str | None = None,
) -> Part:
    seen = glance(record[0], platform)
    if platform is None and len(seen.platforms) > 1:
        raise SeveralPlatforms.among(seen.platforms)
    if platform not in (None, *seen.platforms):
        raise InputError(
            f"the series was measured on {listing(seen.platforms)}, not on {platform}. "
            "Correct or remove `platform`."
        )
    part = Part(record, values, series or seen.series or None, platform or seen.platforms[0])
    if values or not seen.is_sequenced:
        return part
    try:
        return replace(part, values=[source.counts(seen.series, seen.organism)])
    except NoCounts as error:
        raise NoValues(str(error), part) from None


def _probes(part: Part, settings: StudySettings, source: Source) -> Path | None:
    """The platform's table; none where the rows name their genes."""
    kind = kind_of(part.record[0]) if part.record else "table"
    if part.platform is None or (
        kind in ("matrix", "family") and glance(part.record[0], part.platform).is_sequenced
    ):
        return None
    if settings.cdf and "ENTREZG" in settings.cdf.upper():
        return None
    if kind == "family" and glance(part.record[0], part.platform).has_platform:
        return part.record[0]
    try:
        return source.platform(part.platform)
    except Absent:
        rows = (part.values or part.record)[0]
        if source.is_final and (kind == "dataset" or rows_look_like(rows, _SYMBOL)):
            return None
        raise
