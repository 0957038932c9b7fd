# What every R peer needs: its arrays, a warm timing, and the reply that harness.py reads.
needs <- function(...) for (name in c("jsonlite", ...)) {
  if (!suppressMessages(require(name, character.only = TRUE, quietly = TRUE))) quit(status = 3)
}
arguments <- commandArgs(trailingOnly = TRUE)

given <- function(name) {
  shape <- jsonlite::fromJSON(file.path(arguments[1], "shapes.json"))[[name]]
  values <- readBin(file.path(arguments[1], paste0(name, ".bin")), "double", prod(shape))
  if (length(shape) == 2) matrix(values, shape[1]) else values
}

reply <- function(job) {
  once <- function() {
    start <- Sys.time()
    answer <<- job()
    as.numeric(Sys.time() - start, units = "secs")
  }
  answer <- NULL
  seconds <- once()
  if (seconds < 5) seconds <- min(replicate(2, once()))
  cat(jsonlite::toJSON(list(seconds = jsonlite::unbox(seconds), answer = c(answer)), digits = NA), "\n")
}
