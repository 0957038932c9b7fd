# Random intercepts by lme4 and smooths by mgcv, on simulated data: Rscript priors.R
library(lme4)
library(mgcv)
set.seed(1)
n <- 120
d <- data.frame(site = sample(12, n, TRUE), batch = sample(letters[1:6], n, TRUE),
                x = round(runif(n), 3), t = round(runif(n, 0, 6), 3), w = round(runif(n, 0.5, 2), 2))
d$y <- round(2 * d$x + rnorm(12)[d$site] + rnorm(n), 3)
d$crossed <- round(d$y + rnorm(6)[factor(d$batch)], 3)
d$flat <- round(d$x + resid(lm(rnorm(n) ~ factor(d$site))), 3)
d$wavy <- round(sin(d$t) + d$x + rnorm(n, sd = 0.4), 3)

exact <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
mixed <- function(formula, ...) {
  fit <- lmer(formula, d, control = exact, ...)
  parts <- as.data.frame(VarCorr(fit))
  list(fitted = unname(fitted(fit)), sd = as.list(setNames(parts$sdcor, parts$grp)),
       site = ranef(fit)$site[, 1], se = unname(sqrt(diag(vcov(fit)))))
}
smooth <- predict(gam(wavy ~ s(t, bs = "cr") + s(x, bs = "cr"), data = d, method = "REML"), se.fit = TRUE)
out <- list(
  data = d,
  one = mixed(y ~ x + (1 | site)),
  crossed = mixed(crossed ~ x + (1 | site) + (1 | batch)),
  flat = mixed(flat ~ x + (1 | site)),
  weighted = list(fitted = unname(fitted(lmer(y ~ x + (1 | site), d, weights = w, control = exact)))),
  smooth = list(fitted = as.vector(smooth$fit), se = as.vector(smooth$se.fit))
)
jsonlite::write_json(out, "priors.json", digits = 8, dataframe = "columns", auto_unbox = TRUE)
