# The peers' side of raw.py. Results go to the folder.
suppressPackageStartupMessages({library(affy); library(makecdfenv); library(limma)})
setwd(commandArgs(TRUE)[1])
saved <- function(job, work) write.csv(suppressMessages(work), paste0(job, ".csv"))
by_probe <- function(values, genes) avereps(values[genes$ControlType == 0, ], genes$ProbeName[genes$ControlType == 0])
layout <- make.cdf.env("Sim-1A.CDF", verbose = FALSE)
cels <- Sys.glob("*.CEL.gz")
saved("rma", exprs(justRMA(filenames = cels, cdfname = "layout")))
saved("detection", assayData(mas5calls(ReadAffy(filenames = cels, cdfname = "layout"), verbose = FALSE))$se.exprs)
saved("illumina", neqc(read.ilmn("beads.txt.gz", probeid = "ProbeID", verbose = FALSE))$E)
saved("one_colour", {
  x <- read.maimages(Sys.glob("g_*"), "agilent", green.only = TRUE, verbose = FALSE)
  by_probe(normalizeBetweenArrays(backgroundCorrect(x, "normexp", verbose = FALSE), "quantile")$E, x$genes)
})
saved("two_colour", {
  x <- backgroundCorrect(read.maimages(Sys.glob("gr_*"), "agilent", verbose = FALSE), "normexp", offset = 50, verbose = FALSE)
  by_probe(normalizeWithinArrays(x, method = "loess")$M, x$genes)
})
