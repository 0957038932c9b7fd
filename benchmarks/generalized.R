# Arguments after the folder: the family, alpha, and any word to use the array "lambdas".
# The answer is the least held-out mean deviance.
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "peer.R"))
needs("glmnet")
x <- given("x")
y <- as.vector(given("y"))
folds <- as.vector(given("folds")) + 1

lambda <- if (length(arguments) > 3) as.vector(given("lambdas"))

reply(function() {
  alpha <- as.numeric(arguments[3])
  min(cv.glmnet(x, y, family = arguments[2], alpha = alpha, foldid = folds, lambda = lambda)$cvm)
})
