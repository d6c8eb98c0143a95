"""Simulated mirrors of GEO, kept between runs."""

import gzip
import subprocess
import sys
from pathlib import Path

import polars as pl

from crosscohort.sources.archive import gene_info_path

HERE = Path(__file__).parent.absolute()


def make_mirror(folder, studies, samples, is_uneven=False):
    mirror = folder.absolute() / f"mirror-{studies}x{samples}{'-uneven' * is_uneven}"
    if not (mirror / "truth.tsv").exists():
        sizes = ["--studies", str(studies), "--samples", str(samples), *["--uneven"] * is_uneven]
        subprocess.run([sys.executable, HERE / "make_workload.py", mirror, *sizes], check=True)
    # With a gene table, the default route through Entrez IDs is what gets timed.
    truth = pl.read_csv(mirror / "truth.tsv", separator="\t")
    rows = (f"9606\t{entrez}\t{symbol}\t-\n" for entrez, symbol, _ in truth.iter_rows())
    path = mirror / gene_info_path("human")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(f"#tax_id\tGeneID\tSymbol\tSynonyms\n{''.join(rows)}".encode()))
    return mirror


def config_of(mirror):
    labels = {"column": "disease state", "case": "case", "control": "control"}
    studies = dict.fromkeys((mirror / "studies.txt").read_text().split(), labels)
    return {"mirror": str(mirror), "output": "out", "studies": studies}
