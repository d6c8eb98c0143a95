import gzip
import os
from dataclasses import replace
from pathlib import Path

import pytest
from rich.progress import Progress

from crosscohort.config.model import Downloads
from crosscohort.errors import InputError
from crosscohort.loading import load_studies, load_unlabelled
from crosscohort.sources.archive import Archive, matrix_folder, platform_paths
from crosscohort.sources.download import Downloader
from crosscohort.sources.platform import read_platform
from crosscohort.sources.server import Server
from tests.helpers import CASES, EXAMPLE, example_config, snakemake
from tests.server import serving
from tests.simulate import matrix_path
from tests.test_formats import write_arrayexpress

MATRIX = "GSE900001_series_matrix.txt.gz"
PAGE = b"<!DOCTYPE html><html><body>Service unavailable</body></html>"
PAGES = CASES / "html_instead_of_data"
CAPTCHA = (PAGES / "GPL900106.txt").read_bytes()
TABLE = (CASES / "z_scored" / "GPL900113.txt").read_bytes()


@pytest.fixture
def server():
    with serving(EXAMPLE) as running:
        yield running


@pytest.fixture
def ncbi(server):
    """A client that takes the loopback server for both of NCBI's hosts."""
    downloader = Downloader(Downloads(retries=2, wait=0.05, timeout=0.3), Progress(disable=True))
    return replace(Server.of(server.url, downloader), query=f"{server.url}/acc.cgi")


def times(server, ending):
    return [time for path, time in server.requests if path.endswith(ending)]


def cached():
    files = (path for path in Path("resources").rglob("*") if path.is_file())
    return {path.name for path in files if path.parent.name != "locks"} - {
        "listing.txt",
        "gene_history.absent",
    }


@pytest.mark.parametrize("fault", ["silence", "broken off", "cut short", 429, 403, 503, PAGE, b""])
def test_a_passing_fault_is_retried_and_the_whole_file_kept(server, ncbi, fault):
    server.script[MATRIX] = [fault, fault]
    (path,) = ncbi.matrices("GSE900001", None)
    assert path.read_bytes() == matrix_path(EXAMPLE, "GSE900001").read_bytes()
    first, second, third = times(server, MATRIX)
    assert second - first >= 0.05
    assert third - second >= 0.1


@pytest.mark.parametrize(
    ("fault", "cause", "attempts"),
    [
        ("silence", "timed out", 3),
        ("broken off", "broke off", 3),
        ("cut short", "incomplete", 3),
        (429, "answered 429", 3),
        (PAGE, "a web page", 3),
        (CAPTCHA, "browser check", 1),
        (401, "answered 401", 1),
    ],
)
def test_a_lasting_fault_caches_nothing_and_says_what_to_do(server, ncbi, fault, cause, attempts):
    server.script[MATRIX] = [fault] * 9
    with pytest.raises(InputError, match=f"{MATRIX}: .*{cause}.*by hand to resources/.*{MATRIX}"):
        ncbi.matrices("GSE900001", None)
    assert (len(times(server, MATRIX)), cached()) == (attempts, set())


def test_retry_after_is_honoured(server, ncbi):
    server.script[MATRIX] = ["wait"]
    ncbi.matrices("GSE900001", None)
    first, second = times(server, MATRIX)
    assert second - first >= 1


@pytest.mark.parametrize(
    ("page", "reason"),
    [("private", "private.*Jan 01, 2099"), ("deleted", "deleted"), ("not_found", "Could not find")],
)
def test_geo_is_asked_why_a_series_is_absent(server, ncbi, page, reason):
    server.script["view=brief"] = [(PAGES / f"{page}.html").read_bytes()]
    with pytest.raises(InputError, match=reason):
        ncbi.matrices("GSE900106", None)
    assert (len(times(server, "/matrix/")), len(times(server, "view=brief"))) == (2, 1)


def test_only_the_chosen_platform_is_fetched_and_the_others_are_remembered(server, ncbi):
    folder, name = CASES / "multi_platform", "GSE900108-GPL900158_series_matrix.txt.gz"
    server.script[matrix_folder("GSE900108")] = [(folder / "index.html").read_bytes()]
    server.script[name] = [(folder / name).read_bytes()]
    ncbi.matrices("GSE900108", "GPL900158")
    assert cached() == {name}
    with pytest.raises(InputError, match="several platforms"):
        ncbi.matrices("GSE900108", None)


def test_without_an_annotation_the_submitters_table_is_asked_for(server, ncbi):
    server.script["acc=GPL7&form=text&view=data"] = [TABLE[:-40], TABLE]
    assert ncbi.platform("GPL7").read_bytes() == TABLE


def test_after_a_browser_check_the_family_file_is_read_only_to_its_tables_end(server, ncbi):
    server.script["view=data"] = [CAPTCHA]
    family = gzip.compress(TABLE + b"^SAMPLE = GSM1\n" + os.urandom(1 << 20))
    server.script["GPL7_family.soft.gz"] = [family[:-1000]]
    path = ncbi.platform("GPL7")
    assert (path.read_bytes(), read_platform(path).height) == (TABLE, 60)


def test_a_busy_server_does_not_change_which_annotation_is_used(server, ncbi):
    server.script["annot.gz"] = [503] * 3
    with pytest.raises(InputError, match="answered 503"):
        ncbi.platform("GPL90001")
    assert {path for path, _ in server.requests} == {"/" + platform_paths("GPL90001")[0]}


def test_each_source_has_its_own_cache():
    mirrors = (None, "http://127.0.0.1:1", "http://127.0.0.1:2")
    assert len({Archive.of(mirror).root for mirror in mirrors}) == 3


def test_downloads_are_bounded_and_each_file_is_fetched_once(server):
    server.delay = 0.1
    studies = load_studies(example_config(mirror=server.url, downloads={"parallel": 3}))
    assert [len(study.samples) for study in studies] == [22, 18, 20, 22]
    paths = [path for path, _ in server.requests]
    assert (server.most_active, len(paths)) == (3, len(set(paths)))


def test_the_workflow_fetches_once_for_all_analyses(server, tmp_path):
    config = example_config(mirror=server.url, downloads={"wait": 0.01, "retries": 1})
    added = config["studies"].pop("GSE900004")
    server.script[MATRIX] = [PAGE] * 2
    assert "fetch" in snakemake(tmp_path, config, "meta", "--dry-run")
    assert not server.requests

    assert "ERROR GSE900001: cannot download" in snakemake(tmp_path, config, "meta", check=False)
    snakemake(tmp_path, config, "meta")
    assert len(times(server, "GSE900002_series_matrix.txt.gz")) == 1
    assert "Nothing to be done" in snakemake(tmp_path, config, "meta")

    merge = {"methods": ["matchmixer"], "matched": {"GSE900001": {}, "GSE900004": {}}}
    plan = snakemake(tmp_path, config | {"merge": merge}, "hash_inputs", "--dry-run")
    assert "fetch" in plan

    before = Path("out/qc/GSE900001.tsv").stat().st_mtime_ns
    config["studies"]["GSE900004"] = added
    snakemake(tmp_path, config, "meta")
    assert Path("out/qc/GSE900001.tsv").stat().st_mtime_ns == before

    server.requests.clear()
    snakemake(tmp_path, config | {"output": "other"}, "qc")
    assert not server.requests


def test_a_series_without_a_matrix_is_taken_from_its_family_file(server, ncbi):
    family = (CASES / "family_soft" / "GSE900123_family.soft.gz").read_bytes()
    server.script["GSE900123_family.soft.gz"] = [family[:-40], family]
    (path,) = ncbi.matrices("GSE900123", None)
    assert path.read_bytes() == family


def test_ncbis_counts_are_asked_for_by_their_address(server, ncbi):
    client, name = (
        replace(ncbi, counts_query=f"{server.url}/download/"),
        "GSE7_raw_counts_GRCh38.p13_NCBI.tsv.gz",
    )
    server.script[name] = [404, b"GeneID\tGSM1\n1\t5\n"]
    with pytest.raises(InputError, match=r"NCBI has made no counts of GSE7.*supplementary"):
        client.counts("GSE7", "Homo sapiens")
    assert client.counts("GSE7", "Homo sapiens").name == name
    assert (
        server.requests[-1][0] == f"/download/?type=rnaseq_counts&acc=GSE7&format=file&file={name}"
    )


def test_a_table_of_all_organisms_is_cut_down_and_its_absence_remembered(server, ncbi):
    rows = b"".join(
        b"%d\t%d\t5\n" % (taxon, n) for taxon in (7, 9606, 96060) for n in range(30_000)
    )
    server.script["gene_history.gz"] = [
        gzip.compress(b"#tax_id\tGeneID\tDiscontinued_GeneID\n" + rows)
    ]
    kept = gzip.decompress(ncbi.gene_table("gene_history").read_bytes()).splitlines()
    assert kept[1:] == rows.splitlines()[30_000:60_000]
    assert [ncbi.gene_table("gene_orthologs") for _ in range(2)] == [None, None]
    assert len(times(server, "gene_orthologs.gz")) == 1


def test_an_arrayexpress_study_is_fetched_with_its_files_and_design(tmp_path):
    write_arrayexpress(tmp_path / "served")
    with serving(tmp_path / "served") as server:
        study = load_unlabelled("e-mtab-1", mirror=server.url, genes={"reference": "none"})
    assert study.values.shape == (80, 8)
    assert all(
        path.startswith("/arrayexpress/") and ".." not in path for path, _ in server.requests
    )
