# Writes core.json. Run from this folder: Rscript core.R
library(pls); library(MASS); library(glmnet); library(jsonlite)
waste <- read.csv("../../shrinkstats/datasets/wastewater.csv")
waste <- waste[sapply(waste, is.numeric)]
meats <- read.csv("../../shrinkstats/datasets/tecator.csv", check.names = FALSE)
spectra <- as.matrix(meats[!names(meats) %in% c("water", "fat", "protein")])
metals <- as.matrix(waste[names(waste) != "tox"])

factor_fit <- function(x, y, method, ncomp, scale) {
  segments <- split(seq_along(y), (seq_along(y) - 1) %% 5)
  fit <- mvr(y ~ x, ncomp = ncomp, method = method, scale = scale,
             validation = "CV", segments = segments, jackknife = TRUE)
  list(fitted = fitted(fit)[, 1, ncomp], press = c(fit$validation$PRESS),
       slopes = c(coef(fit)), jackknife = sqrt(c(var.jack(fit, ncomp = ncomp))),
       explained = unname(explvar(fit)) / 100, scores = unclass(scores(fit))[1:5, ],
       loadings = unclass(loadings(fit))[1:5, ], y_loadings = c(Yloadings(fit)))
}

ridge <- lm.ridge(tox ~ ., waste, lambda = c(0.1, 2, 30))
net <- glmnet(metals, waste$tox, alpha = 0, lambda = 5, thresh = 1e-24, maxit = 1e7)
write_json(list(
  versions = lapply(c(pls = "pls", MASS = "MASS", glmnet = "glmnet"), function(p) format(packageVersion(p))),
  pls_tecator = factor_fit(spectra, meats$fat, "oscorespls", 12, FALSE),
  pcr_tecator = factor_fit(spectra, meats$fat, "svdpc", 12, FALSE),
  pls_wastewater = factor_fit(metals, waste$tox, "oscorespls", 3, TRUE),
  pcr_wastewater = factor_fit(metals, waste$tox, "svdpc", 3, TRUE),
  ridge = list(coef = unname(coef(ridge)), hkb = ridge$kHKB, lw = ridge$kLW),
  glmnet_ridge = as.numeric(coef(net))
), "core.json", digits = NA, auto_unbox = TRUE)
