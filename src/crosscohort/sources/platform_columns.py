"""What the makers of platforms call their columns, as loose names."""

import re
from functools import cache
from itertools import islice
from pathlib import Path

from crosscohort.sources.opening import decode, opened, start_of
from crosscohort.sources.samples import loose_name

PROBES = ("probe", "probeid", "probeset", "probesetid", "idref", "probename", "illuminaid")
SYMBOLS = (
    *("symbolreannotated", "genesymbol", "symbol", "genesym", "genesymbols", "hgncsymbol"),
    *("mgisymbol", "officialgenesymbol", "externalgenename", "hugo", "hgnc"),
)
ENTREZ = (
    *("entrezreannotated", "entrezgeneid", "geneid", "entrezgene", "entrezid", "entrez"),
    *("ncbigeneid", "locuslink", "locuslinkid", "locus"),
)
ACCESSIONS = (
    *("refseq", "refseqid", "refseqtranscriptid", "gbacc", "gblist", "genbank", "embl"),
    *("genbankaccession", "accession", "systematicname"),
)
# These hold a symbol on some platforms and anything else on others, so the gene table decides.
PERHAPS_SYMBOLS = ("ilmngene", "orf", "genename", "name", "spotid", "id")
QUALITY = ("quality", "probequality", "qualityscore", "grade", "qualitygrade")
ACCESSION = r"(?:[NX][MR]_\d{6,9}|[A-Z]{1,2}\d{5,8})"
ENSEMBL = r"ENS[A-Z]*G\d{11}"


def adf_name(name: str) -> str:
    """ArrayExpress's `Reporter Database Entry[refseq]` is everyone else's `refseq`."""
    return re.sub(r"(?i)^(.*database entry|comment) *\[(.*)\]$", r"\2", name)


def gives_only_accessions(path: Path) -> bool:
    return _only_accessions(path, path.stat().st_mtime_ns)


@cache
def _only_accessions(path: Path, written: int) -> bool:
    if b"\0" in start_of(path):
        return False
    with opened(path) as stream:
        lines = (line for line in islice(stream, 200_000) if line[:1] not in b"!^#")
        rows = (re.split(r"[\t,;]", decode(line)) for line in lines)
        for row in islice(rows, 60):
            names = {loose_name(adf_name(name.strip())) for name in row[:100]}
            if names & {*SYMBOLS, *ENTREZ, "gene", "geneassignment", "ilmngene", "ensembl"}:
                return False
            if names & set(ACCESSIONS):
                return True
    return False
