# Writes penalties.json: simulated data, and converged glmnet fits in glmnet's own units.
# Run from this directory: Rscript penalties.R
library(glmnet)
library(jsonlite)

set.seed(12)
n <- 40
p <- 8
x <- matrix(rnorm(n * p), n, p) %*% chol(0.7^abs(outer(1:p, 1:p, "-")))
x <- round(sweep(x, 2, runif(p, 0.5, 3), "*") + 2, 2)
y <- round(drop(x[, c(1, 2, 5, 8)] %*% c(1, -1, 0.5, 0.8)) + 3 + rnorm(n), 2)
weights <- round(runif(n, 0.5, 3), 1)
free <- replace(rep(1, p), c(3, 4), 0)
factors <- c(0.5, 2, 0, 1, 3, 1, 1, Inf)

cases <- list(
  unpenalized = list(penalty.factor = free),
  weighted = list(penalty.factor = free, weights = weights),
  no_intercept = list(intercept = FALSE, standardize = FALSE),
  no_intercept_scaled = list(intercept = FALSE),
  no_intercept_unpenalized = list(intercept = FALSE, standardize = FALSE, penalty.factor = free),
  factors = list(penalty.factor = factors),
  nonnegative = list(lower.limits = 0),
  boxed = list(lower.limits = -0.4, upper.limits = replace(rep(Inf, p), c(1, 8), c(0.3, 0.5)),
               penalty.factor = replace(factors, 8, 1))
)
fit <- function(case, alpha) {
  settings <- list(x, y, alpha = alpha, lambda = 0.2, thresh = 1e-26, maxit = 1e8)
  as.numeric(coef(do.call(glmnet, c(settings, case))))
}
fits <- lapply(cases, function(case) lapply(c(ridge = 0, elastic_net = 0.4, lasso = 1), fit, case = case))
write_json(list(version = format(packageVersion("glmnet")), x = x, y = y, weights = weights, fits = fits),
           "penalties.json", digits = 13, auto_unbox = TRUE)
