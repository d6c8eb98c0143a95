"""SOFT, MAGE-TAB, workbooks and typed tables; series in parts; and the limits."""

import gzip
import shutil
from datetime import datetime
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

from crosscohort.errors import InputError
from crosscohort.loading import load_unlabelled
from crosscohort.sources import limits
from crosscohort.sources.archive import matrix_folder
from crosscohort.sources.dataset import read_dataset
from crosscohort.sources.local_table import read_expression
from crosscohort.sources.platform import read_platform
from crosscohort.sources.sdrf import read_sdrf
from crosscohort.sources.series_matrix import read_series
from tests.helpers import CASES, EXAMPLE, REAL, needs_real_data, prepared, row, said
from tests.simulate import series_lines, write_gz
from tests.test_local_tables import GENES, NAMES, SHEET, VALUES, expression, run, sheet, table

GROUPS = {"column": "disease state", "case": "tumor", "control": "normal"}
MAGETAB = CASES / "magetab"


def test_a_family_file_is_joined_by_probe_and_brings_its_platform():
    found = prepared(GROUPS | {"expression": str(CASES / "family_soft/GSE900123_family.soft.gz")})
    assert (found[2].height, row(found[2], "GENE7")["log2fc"]) == (60, pytest.approx(2, abs=0.005))
    with pytest.raises(InputError, match="incomplete: it lists GSM90012306"):
        prepared(GROUPS | {"expression": str(CASES / "family_soft/GSE900123_cut_family.soft")})


def dataset_text(rows):
    lines = ["^DATASET = GDS1", "!dataset_platform = GPL1", "#GSM1 = Value for GSM1: a; src: b"]
    lines += ["!dataset_table_begin", "ID_REF\tIDENTIFIER\tGSM1\tGSM2 "]
    lines += [f"p{n}\tG{n}///H\t{n}\t{'null' if n % 7 else -n}" for n in range(rows)]
    return "\n".join([*lines, "!dataset_table_end"])


def test_a_dataset_of_several_blocks_keeps_each_row_with_its_genes():
    Path("a.soft").write_text(dataset_text(200_000))
    found, rows = read_dataset(Path("a.soft")), np.arange(200_000)
    assert found.samples.names == ["GSM1", "GSM2"]
    assert_allclose(found.values, np.column_stack([rows, np.where(rows % 7, np.nan, -rows)]))
    assert found.annotation["probe", "symbols"].row(-1) == ("p199999", ["G199999", "H"])


def test_a_dataset_cut_anywhere_is_refused():
    whole = dataset_text(5)
    for size in range(len(whole)):
        Path("cut.soft").write_text(whole[:size])
        with pytest.raises(InputError, match="incomplete"):
            read_dataset(Path("cut.soft"))


def test_a_family_file_cut_anywhere_is_never_read_as_whole():
    whole = gzip.decompress((CASES / "family_soft/GSE900123_family.soft.gz").read_bytes()).rstrip()
    for size in range(40, len(whole), 131):
        Path(f"{size}.soft").write_bytes(whole[:size])
        with pytest.raises(InputError):
            prepared(GROUPS | {"expression": f"{size}.soft"})


@pytest.mark.parametrize(
    "files",
    [
        {"expression": "E-MTAB-900122.sdrf.txt"},
        {"expression": "processed.txt", "samples": "E-MTAB-900122.sdrf.txt"},
    ],
)
def test_magetab_is_matched_by_assay_and_its_quantity_reported(files):
    files = {
        key: str(MAGETAB / name) for key, name in (files | {"probes": "probe_to_gene.tsv"}).items()
    }
    study, record, found = prepared(GROUPS | files)
    assert (study.values.shape, row(found, "GENE7")["log2fc"]) == (
        (60, 6),
        pytest.approx(2, abs=0.005),
    )
    assert '"log2 signal"' in said(record)
    with pytest.raises(InputError, match=r"log2 signal, Detection Pval. Set `quantity`"):
        prepared(GROUPS | files | {"quantity": "ratio"})


def write_arrayexpress(mirror):
    """An experiment with a file for each sample, and its array design."""
    folder = mirror / "arrayexpress" / "E-MTAB-1"
    folder.mkdir(parents=True)
    header = ["Source Name", "Characteristics[group]", "Assay Name", "Array Design REF"]
    rows = [
        [f"s{n}", g, n, "A-MEXP-1", f"../{n} data.txt"]
        for n, g in zip(NAMES, SHEET["group"], strict=True)
    ]
    (folder / "E-MTAB-1.sdrf.txt").write_text(table([[*header, "Derived Array Data File"], *rows]))
    for name, column in zip(NAMES, VALUES.T, strict=True):
        cells = [[f"p{gene}", value, "P"] for gene, value in zip(GENES, column, strict=True)]
        (folder / f"{name} data.txt").write_text(table([["ID_REF", "VALUE", "ABS_CALL"], *cells]))
    design = [
        ["Array Design Name", "made up"],
        ["[main]"],
        ["Reporter Name", "Reporter Database Entry[hugo]"],
    ]
    (folder := mirror / "arrayexpress" / "A-MEXP-1").mkdir()
    (folder / "A-MEXP-1.adf.txt").write_text(table([*design, *([f"p{g}", g] for g in GENES)]))


def test_an_arrayexpress_accession_is_read_from_a_mirror(tmp_path):
    write_arrayexpress(tmp_path)
    labels = {"column": "group", "case": "case", "control": "control"}
    found = prepared(labels, mirror=str(tmp_path), name="E-MTAB-1")[2]
    assert_frame_equal(found.drop("probe"), run()[2].drop("probe"))


def workbook(name, *sheets):
    with xlsxwriter.Workbook(name, {"default_date_format": "d-mmm"}) as book:
        for rows in sheets:
            page = book.add_worksheet()
            for index, cells in enumerate(rows):
                page.write_row(index, 0, cells)
    return name


@pytest.mark.parametrize("name", ["v.tsv", "v.parquet", "v.h5ad"])
def test_the_log_of_zero_is_a_missing_value_in_every_format(name):
    def tested(gap):
        frame = pd.DataFrame(VALUES, GENES, NAMES, copy=True).rename_axis("gene")
        frame.iloc[3, 1] = gap
        frame.to_csv("v.tsv", sep="\t")
        pl.read_csv("v.tsv", separator="\t").write_parquet("v.parquet")
        anndata.settings.allow_write_nullable_strings = True
        anndata.AnnData(frame.T).write_h5ad("v.h5ad")
        Path("samples.txt").write_text(sheet())
        labels = {"column": "group", "case": "case", "control": "control"}
        return prepared(labels | {"expression": name, "samples": "samples.txt"})[2]

    assert_frame_equal(tested(-np.inf), tested(np.nan))


def test_typed_tables_give_the_result_of_text():
    rows = [["gene", *NAMES], *([gene, *each] for gene, each in zip(GENES, VALUES, strict=True))]
    frame = pd.DataFrame(VALUES, GENES, NAMES)
    pl.DataFrame(VALUES, NAMES).with_columns(__index_level_0__=pl.Series(GENES)).write_parquet("a")
    anndata.settings.allow_write_nullable_strings = True
    anndata.AnnData(frame.T, pd.DataFrame(SHEET, NAMES)).write_h5ad("b.h5ad")
    clinical = workbook("c.xlsx", [line.split("\t") for line in sheet().splitlines()])
    labels = {"column": "group", "case": "case", "control": "control", "covariates": "age"}
    expected = run(covariates="age")[2]
    for files in (
        {
            "expression": workbook("v.xlsx", [["Notes"]], [["Table S1"], [], *rows]),
            "samples": clinical,
        },
        {"expression": "a", "samples": "samples.txt"},
        {"expression": "b.h5ad"},
    ):
        assert_frame_equal(prepared(labels | files)[2], expected)
    with pytest.raises(InputError, match="one sheet with a table, but has: Sheet1, Sheet2"):
        read_expression(Path(workbook("two.xlsx", rows, rows)))


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"PAR1", b"\x89HDF"])
def test_a_typed_table_cut_short_is_refused(start):
    Path("cut").write_bytes(start + bytes(100))
    with pytest.raises(InputError, match="whole"):
        load_unlabelled("cut", genes={"reference": "none"})


def test_a_table_with_a_row_for_each_sample_and_names_that_r_altered_are_read():
    expected = run()[2]
    turned = table(zip(*(line.split("\t") for line in expression().splitlines()), strict=True))
    assert_frame_equal(run(turned)[2], expected)
    altered = expression().replace("\tS", "\tX1.S", 8)
    assert_frame_equal(run(altered, sheet(sample=[f"1-{name}" for name in NAMES]))[2], expected)


def write_series(series, platform, columns, rows=slice(None), first=1, chip="", shift=0.0):
    fields = [
        ("title", [f"patient {NAMES[i]} {chip}" for i in columns]),
        ("characteristics_ch1", [f"group: {SHEET['group'][i]}" for i in columns]),
    ]
    probes = [f"p{gene}" for gene in GENES]
    lines = series_lines(
        series, platform, probes[rows], VALUES[rows, columns] + shift, fields, first
    )
    name = f"{series}{f'-{platform}' * bool(chip)}_series_matrix.txt.gz"
    write_gz(Path("m", matrix_folder(series), name), lines)
    own = [f"{probe}\t{gene}" for probe, gene in zip(probes[rows], GENES[rows], strict=True)]
    write_gz(Path(f"m/geo/platforms/GPLnnn/{platform}/{platform}.txt.gz"), ["ID\tSymbol", *own])


def from_mirror(**settings):
    labels = {"column": "group", "case": "case", "control": "control"}
    return prepared(labels | settings, mirror="m")


def test_a_split_array_is_matched_by_title_whatever_the_order():
    write_series("GSE1", "GPL1", list(range(8)), slice(0, 50), chip="U133A")
    write_series("GSE1", "GPL2", [6, 5, 4, 3, 2, 1, 0], slice(50, 80), first=20, chip="U133B")
    study, record, _ = from_mirror(series="GSE1", platform=["GPL1", "GPL2"])
    assert_allclose(study.values, run(exclude={"S8": "lone"})[0].values)
    assert record.reasons[7] == "not on every platform"
    with pytest.raises(InputError, match="only 0 samples can be matched"):
        from_mirror(series="GSE1", platform=["GPL1", "GPL2"], match_by="sample")


def test_sister_series_are_batches_and_confounded_ones_need_a_reason():
    write_series("GSE1", "GPL1", [0, 1, 4, 5])
    write_series("GSE2", "GPL1", [2, 3, 6, 7], first=20, shift=1.0)
    expected = run(samples=sheet(site=list("aabbaabb")), batch="site")[2]
    assert_allclose(from_mirror(series=["GSE1", "GSE2"])[2]["p"], expected["p"])
    write_series("GSE3", "GPL1", [0, 1, 2, 3])
    write_series("GSE4", "GPL1", [4, 5, 6, 7], first=20)
    with pytest.raises(InputError, match=r"between its series.*`assume_same_batch`"):
        from_mirror(series=["GSE3", "GSE4"])
    _, record, found = from_mirror(series=["GSE3", "GSE4"], assume_same_batch="one run")
    assert_allclose(found["p"], run()[2]["p"])
    assert any(note.doubt and "one run" in note.text for note in record.notes)


def test_a_clinical_table_joins_by_title_overrides_and_reports_strays():
    write_series("GSE1", "GPL1", list(range(8)))
    groups = ["control", *SHEET["group"][1:], "case"]
    rows = [[n, f"Patient {name}", groups[n]] for n, name in enumerate([*NAMES, "S99"])]
    record = from_mirror(
        series="GSE1", samples=workbook("c.xlsx", [["no", "name", "Group"], *rows])
    )[1]
    assert record.sizes() == {"case": 3, "control": 5}
    assert "No sample matches 1 row of c.xlsx: Patient S99" in said(record)


def test_supplementary_values_take_their_labels_from_the_series():
    write_series("GSE1", "GPL1", list(range(8)))
    text = expression(genes=[f"p{gene}" for gene in GENES]).replace("\tS", "\tpatient.S", 8)
    Path("own.txt").write_text(text)
    assert_allclose(from_mirror(series="GSE1", expression="own.txt")[2]["p"], run()[2]["p"])


def test_only_dates_that_one_gene_gives_are_restored():
    genes = {1: "SEPTIN2", 2: "MARCHF5", 3: "MARCHF1", 4: "SEPTIN9", 5: "SEPTIN1"}
    Path("info").write_text(table([["GeneID", "Symbol"], *genes.items(), *enumerate(GENES, 10)]))
    names = ["2-Sep", "05-Mar", "1-Mar", datetime(2024, 9, 9), datetime(2002, 9, 1), *GENES[5:]]
    rows = [["gene", *NAMES], *([gene, *each] for gene, each in zip(names, VALUES, strict=True))]
    study = load_unlabelled(workbook("v.xlsx", rows), genes={"reference": "info"})
    assert set(study.genes["symbol"]) - set(GENES) == {"SEPTIN2", "MARCHF5", "SEPTIN9"}


def test_inputs_past_a_limit_are_refused(monkeypatch):
    with gzip.open("bomb.gz", "wb") as file:
        file.write(b"!Series_title\tx\n")
        file.writelines([b" " * 99_999 + b"\n"] * 700)
    with pytest.raises(InputError, match="over 250 times its size"):
        read_series([Path("bomb.gz")])
    Path("line").write_bytes(b"a" * (limits.LINE_BYTES + 1))
    with pytest.raises(InputError, match="one of its lines is over the limit of 32 MB"):
        read_expression(Path("line"))
    with Path("huge").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match="its size is over the limit of 16 GB"):
        read_expression(Path("huge"))
    monkeypatch.setattr(limits, "INFLATED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="decompressed size is over the limit of 1 MB"):
        read_series([Path("bomb.gz")])


ZOO = REAL / "zoo"


@needs_real_data
@pytest.mark.parametrize(
    ("name", "platform", "samples", "first"),
    [
        ("GSE12059_series_matrix.txt.gz", "GPL887", 12, None),
        ("GSE46806-GPL96_series_matrix.txt.gz", None, 6, None),
        ("GSE201926_series_matrix.txt.gz", None, 12, None),
        ("GSE117751_series_matrix.txt.gz", None, 42, ("ABCB1", np.log2(96))),
        ("GSE42872_series_matrix.txt.gz", "GPL6244", 6, None),
        ("GDS507.soft.gz", None, 17, None),
        ("GDS5077.soft.gz", None, 4, None),
        ("GSM11805.txt.gz", None, 1, None),
    ],
)
def test_odd_geo_files_are_read(name, platform, samples, first, shared_maps):
    probes = platform and str(REAL / f"genes/probes/{platform}.tsv.gz")
    study = load_unlabelled(ZOO / name, mirror=str(REAL), probes=probes, flip="none")
    assert (len(study.samples), study.genes.height > 400) == (samples, True)
    if first:
        assert study.values[study.genes["symbol"].index_of(first[0]), 0] == pytest.approx(first[1])


@needs_real_data
@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("GSE14618_family.trimmed.soft.gz", {"platform": "GPL96"}, r"has \d+ of its 22,283 rows"),
        ("GSE11897_family.trimmed.soft.gz", {"platform": "GPL1261"}, "incomplete"),
        ("GSE4345_family.trimmed.soft.gz", {"platform": "GPL2778"}, "incomplete"),
        ("GSE235534_family.soft.gz", {"platform": "GPL24676"}, "sequencing series"),
        ("GPL4133.trimmed.txt", {}, "describes a platform"),
        ("../raw/arrayexpress/E-MTAB-20.idf.txt", {}, "holds no expression data"),
    ],
)
def test_odd_geo_files_are_refused_with_their_cause(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        load_unlabelled(ZOO / name, mirror=str(REAL), **settings)


@needs_real_data
def test_trimmed_platforms_are_refused_and_real_sample_sheets_are_read():
    for name in ("GPL4133.trimmed.txt", "GPL6096_family.trimmed.soft.gz"):
        with pytest.raises(InputError, match="incomplete: its table has"):
            read_platform(ZOO / name)
    folder = REAL / "raw" / "arrayexpress"
    two_colour = read_sdrf(folder / "E-MTAB-20.sdrf.txt")
    assert (len(two_colour.samples.names), two_colour.channels) == (39, 2)
    assert len(read_sdrf(folder / "E-MEXP-31.sdrf.txt", "A-AFFY-18").samples.names) == 10
    assert read_sdrf(folder / "E-GEOD-59671.sdrf.txt").samples.attributes["time"][0] == ("24",)


@needs_real_data
def test_both_halves_of_a_real_split_array_are_one_study(shared_maps):
    labels = {
        "column": "source",
        "case": {"matches": "from Renal"},
        "control": {"matches": "normal"},
    }
    settings = labels | {"platform": ["GPL96", "GPL97"]}
    _, record, found = prepared(settings, {"reference": "ncbi"}, str(REAL), "GSE781")
    assert (record.sizes(), found.height > 15_000) == ({"case": 9, "control": 8}, True)
    assert row(found, "CA9")["log2fc"] == pytest.approx(4.3, abs=0.2)


def test_a_local_series_takes_its_platform_from_the_mirror():
    (path,) = sorted(EXAMPLE.glob("geo/series/*/*/matrix/*"))[:1]
    shutil.copy(path, "renamed")
    assert (
        load_unlabelled("renamed", mirror=str(EXAMPLE)).genes["symbol"].str.starts_with("SIM").all()
    )
