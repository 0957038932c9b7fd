# Writes multivariate.json: simulated data, and what R's pls, cancor and urca make of them.
# Run from the repository root: Rscript tests/reference/multivariate.R
suppressMessages({
  library(pls)
  library(urca)
})
set.seed(1)

n <- 24
X <- matrix(rnorm(n * 6), n) %*% chol(0.6^abs(outer(1:6, 1:6, "-")))
Y <- X %*% matrix(rnorm(12), 6) %*% matrix(rnorm(6), 2) + matrix(rnorm(n * 3), n)
X <- round(X, 3)
Y <- round(Y, 3)

factor_fit <- function(method) {
  fit <- mvr(Y ~ X, ncomp = 3, method = method, validation = "LOO")
  list(
    coefficients = unname(coef(fit, ncomp = 3, intercept = TRUE)[, , 1]),
    press = unname(fit$validation$PRESS[, 3]),
    x_explained = unname(explvar(fit)) / 100
  )
}

walks <- apply(matrix(rnorm(80 * 2, mean = 0.2), 80), 2, cumsum)
series <- round(walks %*% matrix(c(1, 0, 0.5, 1, 1, -1), 2) + matrix(rnorm(80 * 3), 80), 3)
colnames(series) <- c("a", "b", "c")

johansen <- function(ecdet) {
  tests <- lapply(c(trace = "trace", max_eigen = "eigen"), function(type) {
    ca.jo(series, type = type, ecdet = ecdet, K = 3, spec = "transitory")
  })
  many <- apply(matrix(rnorm(200 * 6), 200, dimnames = list(NULL, letters[1:6])), 2, cumsum)
  list(
    eigenvalue = tests$trace@lambda[1:3],
    trace = rev(tests$trace@teststat),
    max_eigen = rev(tests$max_eigen@teststat),
    beta = unname(tests$trace@V[, 1]),
    alpha = unname(tests$trace@W[, 1]),
    # Osterwald-Lenum's 5% points, from six common trends down to one.
    critical = lapply(c(trace = "trace", max_eigen = "eigen"), function(type) {
      rev(unname(ca.jo(many, type = type, ecdet = ecdet)@cval[, "5pct"]))
    })
  )
}

jsonlite::write_json(
  list(
    x = X,
    y = Y,
    pls2 = factor_fit("kernelpls"),
    simpls = factor_fit("simpls"),
    pcr = factor_fit("svdpc"),
    cancor = lapply(cancor(X, Y)[c("cor", "xcoef", "ycoef")], unname),
    series = unname(series),
    johansen = list(
      "constant" = johansen("none"),
      "restricted constant" = johansen("const"),
      "restricted trend" = johansen("trend")
    )
  ),
  "tests/reference/multivariate.json",
  digits = NA
)
