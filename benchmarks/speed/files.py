"""One study's files in each format. They are written when first asked for, and kept."""

import gzip
from functools import cached_property

import anndata
import numpy as np
import pandas as pd
import polars as pl

from benchmarks.workload import make_mirror
from crosscohort.sources.archive import gene_info_path
from crosscohort.sources.series_matrix import read_series
from tests import raw_files
from tests.helpers import REAL
from tests.raw_files import write

SAMPLES = {"small": 20, "usual": 100, "large": 1000}


class Public:
    weight, has_gaps = 1, True
    matrix = REAL / "geo/series/GSE7nnn/GSE7621/matrix/GSE7621_series_matrix.txt.gz"
    family = REAL / "geo/series/GSEnnn/GSE781/soft/GSE781_family.soft.gz"
    dataset = REAL / "zoo/GDS507.soft.gz"
    zipped = REAL / "tables/breast_er/GSE3143.expression.tsv.gz"
    platform = REAL / "geo/platforms/GPLnnn/GPL97/annot/GPL97.annot.gz"
    gene_info = REAL / gene_info_path("human")
    gmt = REAL / "genes/ReactomePathways.gmt.gz"
    platform_name = "GPL96"

    @property
    def counts(self):
        path = REAL / "zoo/GSE201926_raw_counts_GRCh38.p13_NCBI.tsv.gz"
        return pl.read_csv(path, separator="\t")[:, 1:].to_numpy(order="c").astype(float)


def _kept(name):
    """Turns a method that fills a path into a property that gives it."""

    def made(fill):
        def path(self):
            if not (self.folder / name).exists():
                fill(self, self.folder / f"new-{name}")
                (self.folder / f"new-{name}").rename(self.folder / name)
            return self.folder / name

        return property(path)

    return made


class Simulated:
    """54,675 probes. Family files and raw arrays have a quarter of the samples, workbooks fewer."""

    weight, has_gaps, platform_name = 1, True, "GPL1"

    def __init__(self, folder, size):
        self.samples, self.folder = SAMPLES[size], folder / f"files-{size}"
        self.mirror, self.few = make_mirror(folder, 1, self.samples, True), self.samples // 4
        self.folder.mkdir(exist_ok=True)

    matrix = property(lambda self: min(self.mirror.glob("geo/series/*/*/matrix/*")))
    platform = property(lambda self: min(self.mirror.glob("geo/platforms/*/*/annot/*")))

    @cached_property
    def frame(self):
        measured = read_series([self.matrix])
        table = pl.DataFrame(measured.values, measured.samples.names, orient="row")
        return table.insert_column(0, measured.probes).fill_nan(None)

    @_kept("table.tsv")
    def table(self, path):
        self.frame.write_csv(path, separator="\t")

    @_kept("table.tsv.gz")
    def zipped(self, path):
        write(path, self.table.read_bytes())

    @_kept("table.parquet")
    def parquet(self, path):
        self.frame.write_parquet(path)

    @_kept("table.xlsx")
    def workbook(self, path):
        import xlsxwriter

        with xlsxwriter.Workbook(path) as book:
            sheet, table = book.add_worksheet(), self.frame[:, : self.samples // 10 + 3]
            for index, row in enumerate([table.columns, *table.iter_rows()]):
                sheet.write_row(index, 0, row)

    @_kept("table.h5ad")
    def h5ad(self, path):
        names = (self.frame.columns[1:], self.frame["probe"].to_list())
        axes = (pd.DataFrame(index=pd.Index(each, dtype=object)) for each in names)
        with pd.option_context("future.infer_string", False):
            anndata.AnnData(self.frame[:, 1:].to_numpy().T.copy(), *axes).write_h5ad(path)

    @_kept("magetab.txt")
    def magetab(self, path):
        names, _, body = self.table.read_bytes().partition(b"\n")
        second = b"Reporter REF" + b"\tVALUE" * self.samples
        write(path, b"\n".join([names.replace(b"probe", b"Scan REF"), second, body]))

    @_kept("GDS1.soft.gz")
    def dataset(self, path):
        names = self.frame.columns[1:]
        lines = ["^DATABASE = Geo", "!Database_name = GEO", "^DATASET = GDS1"]
        lines += ["!dataset_platform = GPL1", "!dataset_sample_organism = Homo sapiens"]
        lines += ["^SUBSET = GDS1_1", "!subset_dataset_id = GDS1", "!subset_description = all"]
        lines += [f"!subset_sample_id = {','.join(names)}", "!subset_type = tissue"]
        lines += ["^DATASET = GDS1", "#ID_REF = a", "#IDENTIFIER = a"]
        lines += [*(f"#{name} = Value for {name}: a" for name in names), "!dataset_table_begin"]
        genes = "G" + pl.int_range(pl.len()).cast(pl.String)
        table = self.frame.select(ID_REF="probe", IDENTIFIER=genes).hstack(self.frame[:, 1:])
        lines += [table.write_csv(separator="\t", null_value="null") + "!dataset_table_end", ""]
        write(path, "\n".join(lines))

    @_kept("GSE1_family.soft.gz")
    def family(self, path):
        probes, columns = self.frame["probe"], self.frame[:, 1 : self.few + 1]
        lines = ["^SERIES = GSE1", *(f"!Series_sample_id = {name}" for name in columns.columns)]
        lines += ["^PLATFORM = GPL1", "!Platform_title = a", "!Platform_geo_accession = GPL1"]
        lines += ["!Platform_status = Public", "#ID = a", "#Symbol = a", "!platform_table_begin"]
        lines += ["ID\tSymbol", *(f"{probe}\tG{n}" for n, probe in enumerate(probes))]
        lines += ["!platform_table_end"]
        for column in columns:
            lines += [f"^SAMPLE = {column.name}", f"!Sample_title = {column.name}"]
            lines += [f"!Sample_geo_accession = {column.name}", "!Sample_platform_id = GPL1"]
            lines += [f"!Sample_data_row_count = {probes.len()}", "#ID_REF = a", "#VALUE = a"]
            table = pl.DataFrame({"ID_REF": probes, "VALUE": column}).write_csv(separator="\t")
            lines += ["!sample_table_begin", table + "!sample_table_end"]
        path.write_bytes(gzip.compress("\n".join([*lines, ""]).encode(), 1))

    @cached_property
    def counts(self):
        rng = np.random.default_rng(0)
        means = rng.lognormal(2, 2.5, (40_000, 1)) * rng.lognormal(0, 0.3, self.samples)
        return rng.poisson(rng.gamma(5, means / 5)).astype(float)

    @_kept("counts.tsv")
    def counted(self, path):
        table = pl.DataFrame(self.counts.astype(int), self.frame.columns[1:], orient="row")
        write(path, table.insert_column(0, "G" + pl.Series("gene", range(40_000)).cast(pl.String)))

    @_kept("affymetrix")
    def affymetrix(self, folder):
        """Arrays of the size of HG-U133A."""
        rng = np.random.default_rng(1)
        chip = raw_files.design(rng, [20] * 40 + [11] * 21_763 + [16] * 480, 712, 712)
        write(folder / "Sim-1A.CDF", raw_files.binary_cdf(chip))
        for index, array in enumerate(raw_files.hybridised(rng, chip, [0.25] * self.few)[0]):
            write(folder / f"s{index + 1}.CEL.gz", raw_files.binary_cel(chip, array))

    @_kept("beads.txt.gz")
    def beads(self, path):
        write(path, raw_files.bead_tables(np.random.default_rng(2), 47_000, self.few, 770)[0])

    @_kept("one-colour")
    def one_colour(self, folder):
        self._agilent(folder, "g")

    @_kept("two-colours")
    def two_colours(self, folder):
        self._agilent(folder, "gr")

    def _agilent(self, folder, colours):
        files = raw_files.agilent_files(np.random.default_rng(2), 45_000, self.few, colours)
        for index, content in enumerate(files):
            write(folder / f"s{index + 1}.txt.gz", content)
