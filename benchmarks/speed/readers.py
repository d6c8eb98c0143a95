"""The readers, and the ways from counts and raw arrays to log2 values."""

import anndata
import numpy as np
import polars as pl
from pyarrow import csv
from pyarrow import parquet as arrow_parquet

from benchmarks.speed.jobs import Job
from benchmarks.speed.timing import Operation, Way
from crosscohort.de.limma import moderated
from crosscohort.design import Design
from crosscohort.prepare.assay import check_assay
from crosscohort.prepare.counts import log_counts
from crosscohort.prepare.scale import to_log2
from crosscohort.raw.reading import read_raw
from crosscohort.sources.dataset import read_dataset
from crosscohort.sources.frames import read_h5ad
from crosscohort.sources.gene_sets import read_gene_sets
from crosscohort.sources.gene_tables import read_gene_info
from crosscohort.sources.local_table import read_expression
from crosscohort.sources.magetab import read_processed
from crosscohort.sources.platform import read_platform
from crosscohort.sources.samples import Samples
from crosscohort.sources.sdrf import Sdrf
from crosscohort.sources.series_matrix import read_series
from crosscohort.sources.soft import read_family


def _read_and_check(matrix):
    measured = read_series([matrix])
    check_assay(measured.samples, "Homo sapiens")
    return to_log2(measured, np.ones(len(measured.samples.names), bool), None)


def _read_magetab(magetab, frame):
    return read_processed([magetab], Sdrf(Samples(frame.columns[1:], {}), None, {}, 1), None)


def _test_counts(counts):
    case, genes = np.arange(counts.shape[1]) % 2 == 0, pl.Series(range(len(counts))).cast(pl.String)
    made = log_counts(counts, genes, [""] * case.size, Design(case))
    return moderated(made.values, Design(case, library=made.library))


def _by_arrow(path, skipped=0):
    options = csv.ReadOptions(use_threads=False, skip_rows_after_names=skipped, block_size=1 << 23)
    return _matrix_of(csv.read_csv(path, options, csv.ParseOptions(delimiter="\t")))


def _matrix_of(table):
    return np.array([column.to_numpy() for column in table.columns[1:]]).T


def _fread(source):
    return Way("data.table", f"as.matrix(data.table::fread({source}), rownames = 1)")


def _geoquery(name):
    return Way("GEOquery", f"GEOquery::getGEO(filename = {name}, getGPL = FALSE)")


def _read_by(name, pattern="", **settings):
    """The job of a study whose values are this file, or these files in this folder."""
    return Job("study", study=settings, file=(name, pattern))


def _arrays(folder):
    return sorted(folder.glob("s*.gz"))


_AGILENT = """x <- read.maimages(Sys.glob(file.path({}, "s*")), "agilent", {}verbose = FALSE)
x <- backgroundCorrect(x, "normexp", {}verbose = FALSE)
is_probe <- x$genes$ControlType == 0
avereps({}[is_probe, ], x$genes$ProbeName[is_probe])"""

READERS = [
    Operation(
        "series matrix, with its checks", _read_and_check, [_geoquery("matrix")], _read_by("matrix")
    ),
    Operation(
        "family file",
        lambda family, platform_name: (
            read_family(family, platform_name),
            read_platform(family, platform_name),
        ),
        [_geoquery("family")],
        _read_by("family"),
    ),
    Operation(
        "DataSet",
        lambda dataset: read_dataset(dataset),
        [_geoquery("dataset")],
        _read_by("dataset"),
    ),
    Operation("platform", lambda platform: read_platform(platform), [_geoquery("platform")]),
    Operation(
        "text table",
        lambda table: read_expression(table),
        [_fread("table"), Way("pyarrow", lambda table: _by_arrow(table))],
        _read_by("table"),
    ),
    Operation(
        "gzipped table",
        lambda zipped: read_expression(zipped),
        [
            _fread('cmd = paste("gzip -dc", zipped)'),
            Way("pyarrow", lambda zipped: _by_arrow(zipped)),
        ],
        _read_by("zipped"),
    ),
    Operation(
        "MAGE-TAB matrix",
        _read_magetab,
        [_fread("magetab, skip = 2"), Way("pyarrow", lambda magetab: _by_arrow(magetab, 1))],
    ),
    Operation(
        "Parquet",
        lambda parquet: read_expression(parquet),
        [Way("pyarrow", lambda parquet: _matrix_of(arrow_parquet.read_table(parquet)))],
        _read_by("parquet"),
    ),
    Operation(
        "AnnData",
        lambda h5ad: read_h5ad(h5ad),
        [Way("anndata, which it calls", lambda h5ad: anndata.read_h5ad(h5ad).X.T.copy())],
        _read_by("h5ad"),
    ),
    Operation(
        "workbook",
        lambda workbook: read_expression(workbook),
        [Way("readxl", "readxl::read_xlsx(workbook, progress = FALSE)")],
        _read_by("workbook"),
    ),
    Operation(
        "NCBI's gene table",
        lambda gene_info: read_gene_info(gene_info),
        [Way("data.table", 'data.table::fread(cmd = paste("gzip -dc", gene_info), quote = "")')],
    ),
    Operation(
        "gene sets",
        lambda gmt: read_gene_sets(gmt),
        [
            Way(
                "base R",
                'lapply(strsplit(readLines(gmt), "\\t"), function(s) unique(s[-(1:2)]))',
            )
        ],
    ),
    Operation(
        "counts: filter, TMM, voom and test",
        _test_counts,
        [
            Way(
                "edgeR and limma",
                """design <- cbind(1, seq_len(ncol(counts)) %% 2); y <- edgeR::DGEList(counts)
                y <- y[edgeR::filterByExpr(y, group = design[, 2]), , keep.lib.sizes = FALSE]
                eBayes(lmFit(voom(edgeR::calcNormFactors(y), design), design))""",
            )
        ],
        _read_by("counted"),
    ),
    Operation(
        "Affymetrix: RMA, detection and quality",
        lambda affymetrix: read_raw(_arrays(affymetrix), cdf=affymetrix / "Sim-1A.CDF"),
        [
            Way(
                "affy, RMA only",
                """layout_of <<- makecdfenv::make.cdf.env("Sim-1A.CDF", affymetrix, verbose = FALSE)
                # timed
                affy::justRMA(celfile.path = affymetrix, cdfname = "layout_of")""",
            )
        ],
        _read_by("affymetrix", "s*.gz", cdf="Sim-1A.CDF"),
    ),
    Operation(
        "Illumina: neqc",
        lambda beads: read_raw([beads]),
        [Way("limma", 'neqc(read.ilmn(beads, probeid = "ProbeID", verbose = FALSE))')],
        _read_by("beads"),
    ),
    Operation(
        "Agilent, one colour",
        lambda one_colour: read_raw(_arrays(one_colour)),
        [
            Way(
                "limma",
                _AGILENT.format(
                    "one_colour", "green.only = TRUE, ", "", "normalizeBetweenArrays(x)$E"
                ),
            )
        ],
        _read_by("one_colour", "s*.gz"),
    ),
    Operation(
        "Agilent, two colours",
        lambda two_colours: read_raw(_arrays(two_colours)),
        [
            Way(
                "limma",
                _AGILENT.format(
                    "two_colours",
                    "",
                    "offset = 50, ",
                    'normalizeWithinArrays(x, method = "loess")$M',
                ),
            )
        ],
        _read_by("two_colours", "s*.gz"),
    ),
]
