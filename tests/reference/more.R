# Makes the outputs whose names start with r_. Run it from this folder.
suppressPackageStartupMessages({library(limma); library(metafor); library(nlme); library(splines); library(survival)})
read <- function(name) read.delim(file.path("in", paste0(name, ".tsv")), row.names = 1)
write <- function(table, name)
  write.table(data.frame(gene = rownames(table), table), file.path("out", paste0("r_", name, ".tsv")),
              sep = "\t", quote = FALSE, row.names = FALSE)
each <- function(x, f) do.call(rbind, sapply(rownames(x), function(g) f(x[g, ]), simplify = FALSE))
s <- subset(read("samples"), study == 4)
x <- as.matrix(read("study4"))
gaps <- as.matrix(read("study4_missing"))

time <- rep(c(0, 1, 2, 4, 8), 4)
curve <- ns(time, knots = quantile(unique(time), 1:2 / 3))
course <- topTable(eBayes(lmFit(x, model.matrix(~curve))), 2:4, Inf, sort.by = "none")
differs <- topTable(eBayes(lmFit(x, model.matrix(~s$case * curve))), 6:8, Inf, sort.by = "none")
slope <- topTable(eBayes(lmFit(x, model.matrix(~s$case + s$age))), 3, Inf, sort.by = "none")
robust <- eBayes(lmFit(gaps[1:194, ], model.matrix(~s$case)), robust = TRUE, trend = TRUE)
write(data.frame(course = course$P.Value, differs = differs$P.Value, slope = slope$P.Value,
                 robust_missing = c(robust$t[, 2], rep(NA, 6)), row.names = rownames(x)), "limma")

# Seven subjects of unequal size, some in both groups.
subject <- factor(c(1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 6, 6, 7, 7, 7))
shift <- c(0.5, -0.4, 0.1, 0.8, -0.9, 0.2, -0.3)[subject]
write(each(gaps[1:30, ], function(y) {
  d <- data.frame(y = y + shift, case = s$case, age = s$age, subject)
  fit <- summary(lme(y ~ case + age, random = ~1 | subject, d, na.action = na.omit))$tTable
  c(estimate = fit["case", 1], se = fit["case", 2])
}), "lme")

write(each(gaps[1:30, ], function(y) {
  seen <- !is.na(y)
  null <- glm(case ~ age, binomial, s[seen, ], control = list(epsilon = 1e-14))
  c(z = statmod::glm.scoretest(null, y[seen]))
}), "logistic")

p <- read("survival_samples")
holes <- as.matrix(read("survival_expr"))
holes[seq(1, length(holes), by = 7)] <- NA
write(each(holes, function(y) {
  fit <- coxph(Surv(time, event) ~ scale(y) + age + strata(stratum), p, eps = 1e-11)
  high <- coxph(Surv(time, event) ~ I(y > median(y, na.rm = TRUE)), p)
  c(beta = coef(fit)[[1]], se = sqrt(vcov(fit)[1, 1]), median_chisq = high$score)
}), "cox")

g <- as.matrix(read("effects"))[1:40, ]
v <- as.matrix(read("variances"))[1:40, ]
rows <- matrix(1:40, dimnames = list(rownames(g)))
write(each(rows, function(i) {
  i <- unname(i)
  year <- rma(g[i, ], v[i, ], mods = ~c(1, 3, 4, 8, 9), method = "DL", test = "adhoc")
  kind <- rma(g[i, ], v[i, ], mods = ~c("a", "b", "a", "b", "b"), method = "DL", test = "adhoc")
  c(slope = year$beta[2], slope_se = year$se[2], slope_p = year$QMp, a = kind$beta[1],
    a_se = kind$se[1], kind_p = kind$QMp, kind_tau2 = kind$tau2)
}), "moderators")

# samr searches for s0 only from 500 genes up.
many <- rbind(x, 1.5 * x[, 20:1], 0.7 * x[, c(6:20, 1:5)])
invisible(capture.output(fit <- samr::samr(list(x = many, y = s$case + 1, logged2 = TRUE), "Two class unpaired", nperms = 5)))
write(data.frame(s0 = fit$s0, row.names = "all"), "sam")
