# Argument after the folder: glmnet or leaps. jobs_sparse.py says what each answer is.
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "peer.R"))
needs(arguments[2])
x <- given("x")
y <- given("y")

lasso <- function(folds, lams) function() {
  fit_without <- function(fold) {
    train <- folds != fold
    fit <- glmnet(x[train, ], y[train], lambda = lams / (2 * sum(train)), standardize = FALSE,
                  type.gaussian = if (nrow(x) > ncol(x)) "covariance" else "naive")
    if (all(train)) return(fit)
    errors <- colSums((y[!train] - predict(fit, x[!train, ]))^2)
    c(errors, rep(Inf, length(lams) - length(errors)))  # a path can stop short
  }
  fits <- parallel::mclapply(c(-1, unique(folds)), fit_without, mc.cores = parallel::detectCores())
  best <- min(which.min(Reduce(`+`, fits[-1])), ncol(fits[[1]]$beta))
  c(lams[best], fits[[1]]$beta[, best])
}

subsets <- function() summary(regsubsets(x, y, nvmax = ncol(x), really.big = TRUE))$rss

reply(if (arguments[2] == "glmnet") lasso(given("folds"), given("lams")) else subsets)
