# Arguments after the folder: the family and alpha. jobs_generalized.py says what the answer is.
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "peer.R"))
needs("glmnet")
x <- given("x")
y <- as.vector(given("y"))
folds <- as.vector(given("folds")) + 1

reply(function() {
  min(cv.glmnet(x, y, family = arguments[2], alpha = as.numeric(arguments[3]), foldid = folds)$cvm)
})
