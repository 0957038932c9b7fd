# Argument after the folder: glmnet, leaps, or gglasso and the columns in a group.
# jobs_sparse.py says what each answer is.
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "peer.R"))
needs(arguments[2])
x <- given("x")
y <- given("y")

by_glmnet <- function(x, y, lambda) {
  glmnet(x, y, lambda = lambda, standardize = FALSE,
         type.gaussian = if (nrow(x) > ncol(x)) "covariance" else "naive")
}

by_gglasso <- function(x, y, lambda) {
  gglasso(x, y, (seq_len(ncol(x)) - 1) %/% as.integer(arguments[3]) + 1, lambda = lambda)
}

lasso <- function(folds, lams, path) function() {
  fit_without <- function(fold) {
    train <- folds != fold
    fit <- path(x[train, ], y[train], lams / (2 * sum(train)))
    if (all(train)) return(fit)
    errors <- colSums((y[!train] - predict(fit, x[!train, ]))^2)
    c(errors, rep(Inf, length(lams) - length(errors)))  # a path can stop short
  }
  fits <- parallel::mclapply(c(-1, unique(folds)), fit_without, mc.cores = parallel::detectCores())
  best <- min(which.min(Reduce(`+`, fits[-1])), ncol(fits[[1]]$beta))
  c(lams[best], fits[[1]]$beta[, best])
}

subsets <- function() summary(regsubsets(x, y, nvmax = ncol(x), really.big = TRUE))$rss

path <- switch(arguments[2], glmnet = by_glmnet, gglasso = by_gglasso)
reply(if (is.null(path)) subsets else lasso(given("folds"), given("lams"), path))
