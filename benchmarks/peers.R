# Times R's packages on the files that methods.py writes. Prints: method, peer, seconds.
# A peer that loops over genes or shuffles is timed on a part, and scaled up to all ten studies.
suppressPackageStartupMessages({library(limma); library(survival)})
folder <- commandArgs(TRUE)[1]
only <- commandArgs(TRUE)[-1]
read <- function(name, columns)
  matrix(readBin(file.path(folder, name), "double", 2e6), ncol = columns, byrow = TRUE)
x <- read("values", 100); s <- read("samples", 5); g <- read("effect", 10); v <- read("variance", 10); p <- read("p", 10)
rownames(x) <- rownames(p) <- seq_len(nrow(x))
case <- s[, 1]; y <- Surv(s[, 2], s[, 3]); design <- cbind(1, case); classes <- model.matrix(~factor(s[, 4]))
time <- function(methods, peer, scale, code, repeats = 1) {
  if (length(only) && !any(methods %in% only)) return(invisible())
  call <- substitute(code)
  run <- function() system.time(capture.output(suppressMessages(suppressWarnings(eval(call)))))[["elapsed"]]
  seconds <- scale * min(replicate(repeats, run()))
  cat(sprintf("%s\t%s\t%g\n", methods, peer, seconds), sep = "")
}
genes <- function(n, f) for (i in seq_len(n)) f(i)
for (name in c("BayesFactor", "metafor", "metap", "metapod", "multtest", "nlme", "RobustRankAggreg", "samr", "sva", "TFisher"))
  suppressMessages(loadNamespace(name))

time("limma", "R limma", 10, eBayes(lmFit(x, design)), 3)
time("limma, trend and robust", "R limma", 10, eBayes(lmFit(x, design), trend = TRUE, robust = TRUE), 3)
time("moderated-f", "R limma", 10, eBayes(lmFit(x, classes)[, 2:3]), 3)
time("limma, subject", "R limma duplicateCorrelation, scaled", 1000, duplicateCorrelation(x[1:200, ], design, block = s[, 5]))
time("limma, surrogates", "R sva", 10, sva::sva(x, design, n.sv = 2))
time(c("permutation", "korn"), "R multtest mt.maxT, scaled", 100, multtest::mt.maxT(x, case, test = "t.equalvar", B = 100))
time("sam", "R samr, with 20 shuffles to our 1,000", 10, samr::samr(list(x = x, y = case + 1, logged2 = TRUE), "Two class unpaired", nperms = 20, s0.perc = 5))
time("logistic", "R glm.fit loop, scaled", 200, genes(1000, function(i) glm.fit(cbind(1, x[i, ]), case, family = binomial())))
cox <- function(i, control) coxph.fit(matrix(x[i, ]), y, NULL, NULL, NULL, control, NULL, "efron", NULL, resid = FALSE)
settings <- coxph.control()
time(c("cox", "log-rank"), "R coxph.fit loop, scaled", 10, genes(20000, function(i) cox(i, settings)))
time("jzs", "R BayesFactor loop, scaled", 1000, genes(200, function(i) BayesFactor::ttest.tstat(5 * g[i, 1], 50, 50)))
time("savage-dickey", "R BayesFactor loop, scaled", 1000, genes(200, function(i) BayesFactor::ttest.tstat(5 * g[i, 1], 50, 50, c(0, Inf))))

time("paule-mandel", "R metafor loop, scaled", 100, genes(200, function(i) metafor::rma(g[i, ], v[i, ], method = "PM")))
columns <- split(p, col(p))
time("fisher", "R metapod", 0.1, genes(10, function(i) metapod::parallelFisher(columns)), 3)
time("stouffer", "R metapod", 0.1, genes(10, function(i) metapod::parallelStouffer(columns)), 3)
time(c("rop", "maxp", "minp"), "R metapod", 0.1, genes(10, function(i) metapod::parallelWilkinson(columns, min.n = 7)), 3)
time("edgington", "R metap loop, scaled", 10, genes(2000, function(i) metap::sump(p[i, ])))
time("tpm", "R TFisher loop, scaled", 10, genes(2000, function(i) TFisher::p.tpm(TFisher::stat.tpm(p[i, ], 0.05), 10, 0.05)))
ranks <- apply(p, 2, rank) / nrow(p)
time("rank-aggregation", "R RobustRankAggreg", 1, RobustRankAggreg::aggregateRanks(rmat = ranks))
