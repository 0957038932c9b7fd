# Writes pca.json. Run from this folder: Rscript pca.R
library(jsonlite)
set.seed(1)
simulated <- function(n, p) round(matrix(rnorm(n * p), n) %*% matrix(rnorm(p * p), p) + 5, 3)
answer <- function(x, scale) {
  fit <- prcomp(x[-1, ], scale. = scale, rank. = 3)
  list(sd = fit$sdev, rotation = unname(fit$rotation), scores = unname(predict(fit, x)))
}
case <- function(x) list(x = x, scaled = answer(x, TRUE), unscaled = answer(x, FALSE))
write_json(list(tall = case(simulated(13, 5)), wide = case(simulated(7, 12))), "pca.json", digits = NA)
