# Converged glmnet fits of simulated yes-or-no and count responses: Rscript generalized.R
library(glmnet)
glmnet.control(epsnr = 1e-12, mxitnr = 1000)
set.seed(1)
x <- round(matrix(rnorm(60 * 6), 60) + rnorm(60), 2)
eta <- 0.6 * x[, 1] - 0.5 * x[, 2]
out <- list(x = x, binomial = rbinom(60, 1, plogis(eta)), poisson = rpois(60, exp(eta)), fits = list())
for (family in c("binomial", "poisson")) for (alpha in c(0, 0.4, 1)) {
  fit <- glmnet(x, out[[family]], family, alpha = alpha, lambda = c(1, 0.2, 0.03), thresh = 1e-20)
  one <- list(family = family, alpha = alpha, lambda = 0.03, coef = as.vector(coef(fit)[, 3]))
  out$fits <- c(out$fits, list(one))
}
# The factors add up to the number of columns, so glmnet leaves them as they are.
out$factors <- c(0, 0.5, 2, 1, 1, 1.5)
out$uneven <- list()
for (family in c("binomial", "poisson")) for (alpha in c(0, 0.4, 1)) for (lower in c(-9, -0.1)) {
  fit <- glmnet(x, out[[family]], family, alpha = alpha, lambda = c(1, 0.2, 0.01), thresh = 1e-20,
                penalty.factor = out$factors, lower.limits = lower, upper.limits = if (lower < -1) 9 else 0.4)
  one <- list(family = family, alpha = alpha, lambda = 0.01, bounded = lower > -1, coef = as.vector(coef(fit)[, 3]))
  out$uneven <- c(out$uneven, list(one))
}
jsonlite::write_json(out, "generalized.json", digits = 12, auto_unbox = TRUE)
