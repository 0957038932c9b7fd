# Writes sparse.json: simulated data, and what lars, glmnet and leaps make of them.
# Run from this directory: Rscript sparse.R
library(glmnet)
library(jsonlite)
library(lars)
library(leaps)

simulate <- function(n, p) {
  x <- matrix(rnorm(n * p), n, p) %*% chol(0.8^abs(outer(1:p, 1:p, "-")))
  x <- round(sweep(x, 2, runif(p, 0.5, 3), "*") + 5, 2)
  colnames(x) <- paste0("x", 1:p)
  list(x = x, y = round(drop(x[, c(1, 2, 5, 8)] %*% c(1, -1, 0.5, 0.8)) + rnorm(n), 2))
}

# lars minimises RSS/2 + lambda * sum|b|.
lars_path <- function(data) {
  fit <- lars(data$x, data$y, normalize = FALSE)
  list(lam = 2 * fit$lambda, coef = unname(coef(fit)[seq_along(fit$lambda), ]),
       actions = unname(unlist(fit$actions)))
}

# Minimises sum(w * e^2) + lam * sum|b| + delta * sum(b^2) on standardized predictors.
glmnet_fit <- function(data, lam, delta, w = rep(1, length(data$y)), free = integer(), gamma = 1) {
  total <- sum(w)
  sd_y <- sqrt(sum(w * (data$y - weighted.mean(data$y, w))^2) / total)
  factors <- replace(rep(1, ncol(data$x)), free, 0)
  lambda <- lam / (2 * total) + delta * sd_y / total
  # glmnet rescales the penalty factors to average 1.
  fit <- glmnet(data$x, data$y, weights = w, alpha = lam / (2 * total * lambda),
                lambda = lambda * mean(factors), penalty.factor = factors,
                control = list(thresh = 1e-26, maxit = 1e8))
  coefs <- as.numeric(coef(fit))
  active <- which(coefs[-1] != 0)
  refit <- replace(0 * coefs, c(1, active + 1), coef(lm(data$y ~ data$x[, active], weights = w)))
  if (gamma == 1) coefs else gamma * coefs + (1 - gamma) * refit
}

subsets <- function(data, method, ...) {
  fit <- summary(regsubsets(data$x, data$y, nvmax = ncol(data$x), method = method, ...))
  list(terms = lapply(seq_along(fit$rss), function(i) I(names(which(fit$which[i, -1])))),
       rss = fit$rss, cp = fit$cp, bic = fit$bic)
}

set.seed(11)
tall <- simulate(40, 12)
wide <- simulate(15, 30)
weights <- round(runif(40, 0.5, 3), 1)
write_json(list(
  versions = sapply(c("glmnet", "lars", "leaps"), function(name) format(packageVersion(name))),
  tall = tall, wide = wide, weights = weights,
  lars = list(tall = lars_path(tall), wide = lars_path(wide)),
  glmnet = list(
    lasso = glmnet_fit(tall, 6, 0),
    net = glmnet_fit(tall, 6, 4),
    wide_net = glmnet_fit(wide, 2, 3),
    weighted = glmnet_fit(tall, 6, 0, w = weights),
    unpenalized = glmnet_fit(tall, 6, 0, free = c(3, 4)),
    relaxed = glmnet_fit(tall, 6, 0, gamma = 0.25)
  ),
  leaps = list(
    exhaustive = subsets(tall, "exhaustive"),
    forward = subsets(tall, "forward"),
    backward = subsets(tall, "backward"),
    forced = subsets(tall, "exhaustive", force.in = c(3, 4))
  )
), "sparse.json", digits = 13, auto_unbox = TRUE)
