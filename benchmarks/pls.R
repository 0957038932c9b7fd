# Arguments after the folder: method, number of factors, whether to scale.
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "peer.R"))
needs("pls")
x <- given("x")
y <- given("y")
segments <- split(seq_along(y), given("folds"))
reply(function() {
  fit <- mvr(y ~ x, ncomp = as.integer(arguments[3]), method = arguments[2],
             scale = as.logical(arguments[4]), validation = "CV", segments = segments)
  min(fit$validation$PRESS) / length(y)
})
