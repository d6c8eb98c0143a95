# Runs each script that timing.py names on a line of input, and answers with CPU seconds and MB.
suppressPackageStartupMessages({library(limma); library(survival)})
data.table::setDTthreads(1)

numbers <- function(path, shape) {
  values <- readBin(path, "double", file.size(path) / 8)
  values[is.nan(values)] <- NA
  if (length(shape) == 3) matrix(values, shape[1], dimnames = list(seq_len(shape[1]), NULL)) else values
}
megabytes <- function(key)
  as.numeric(gsub("\\D", "", grep(key, readLines("/proc/self/status"), value = TRUE))) / 1e3
cpu <- function() sum(proc.time()[c(1, 2, 4, 5)])
rows <- function(table, f) for (i in seq_len(nrow(table))) f(i)

report <- function(work, most) {
  code <- paste(deparse(work), collapse = " ")
  for (name in regmatches(code, gregexpr("[[:alnum:].]+(?=::)", code, perl = TRUE))[[1]])
    loadNamespace(name)
  heap <- if (most > 2) sum(gc(reset = TRUE)[, 2])
  cat("5", file = "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  times <- peak <- NULL
  while (length(times) < most && sum(times) < (if (length(times) > 1) 1 else 2)) {
    start <- cpu()
    calls <- 0
    # The clock ticks in milliseconds.
    repeat {
      work()
      calls <- calls + 1
      if (cpu() - start > 0.02) break
    }
    times <- c(times, (cpu() - start) / calls)
    # R keeps what it has freed, so the process can hold more without growing.
    if (is.null(peak)) peak <- max(megabytes("VmHWM") - before, if (most > 2) sum(gc()[, 6]) - heap)
  }
  paste(min(times), peak)
}

input <- file("stdin", "r")
while (length(script <- readLines(input, 1))) {
  answer <- tryCatch(
    suppressMessages(suppressWarnings(source(script, local = new.env())$value)),
    error = function(error) paste("failed:", gsub("\n", " ", conditionMessage(error)))
  )
  cat("\n@", answer, "\n", sep = "")
  flush(stdout())
}
