# PLS with several responses. Arguments after the folder: method, number of factors.
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "peer.R"))
needs("pls")
x <- given("x")
y <- given("y")
segments <- split(seq_len(nrow(y)), given("folds"))
reply(function() {
  fit <- mvr(y ~ x, ncomp = as.integer(arguments[3]), method = arguments[2],
             validation = "CV", segments = segments)
  mse <- fit$validation$PRESS / nrow(y)
  unname(mse[, which.min(colSums(mse / apply(y, 2, var)))])
})
