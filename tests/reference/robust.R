# Robust errors, type II tests, contrasts and effects of lm. Run from this folder.
library(sandwich); library(clubSandwich); library(car); library(splines); library(jsonlite)
set.seed(1)
n <- 72
d <- data.frame(site = rep(1:12, c(5, 7, 6, 6, 4, 8, 6, 6, 5, 7, 6, 6)), x = round(rnorm(n), 3),
                z = round(rlnorm(n, 0, 0.5), 3), f = sample(c("a", "b", "c"), n, TRUE),
                h = sample(c("u", "v"), n, TRUE), w = round(runif(n, 0.5, 2), 2))
d$y <- round(d$x + log(d$z) + (d$f == "b") * d$x + rnorm(12)[d$site] + rnorm(n) * d$z, 3)

errors <- function(fit) c(
  sapply(c("HC0", "HC1", "HC2", "HC3"), function(type) vcovHC(fit, type), simplify = FALSE),
  list(HAC = NeweyWest(fit, lag = 3, prewhite = FALSE),
       CR0 = vcovCL(fit, ~site, type = "HC0", cadjust = FALSE), CR1 = vcovCL(fit, ~site),
       CR3 = as.matrix(vcovCR(fit, d$site, "CR3"))))
fit <- lm(y ~ x * f + z, d)
tests <- coef_test(fit, "CR2", cluster = d$site)
table <- function(a) list(terms = rownames(a), sum_sq = a[["Sum Sq"]], df = a$Df,
                          F = if (is.null(a[["F"]])) a[["F value"]] else a[["F"]], p = a[["Pr(>F)"]])
full <- lm(y ~ x * f + f * h + poly(z, 2), d, weights = w)
gap <- lm(y ~ f * h + x, d[!(d$f == "c" & d$h == "v"), ])

curved <- lm(y ~ x * f + ns(z, df = 3) + x:log(z), d, weights = w)
design <- function(...) model.matrix(delete.response(terms(curved)), transform(d, ...),
                                     xlev = curved$xlevels)
change <- function(a, b) {
  l <- colMeans(a - b)
  estimate <- sum(l * coef(curved)); se <- sqrt(c(l %*% vcov(curved) %*% l)); df <- curved$df.residual
  c(estimate, se, estimate + qt(c(0.025, 0.975), df) * se, 2 * pt(-abs(estimate / se), df))
}
q <- function(v, p) unname(quantile(d[[v]], p))

write_json(list(
  versions = sapply(c("sandwich", "clubSandwich", "car"),
                    function(p) as.character(packageVersion(p)), simplify = FALSE),
  data = d, cov = errors(fit), weighted = errors(lm(y ~ x * f + z, d, weights = w)),
  cluster = list(cov = vcovCL(fit, ~site, type = "HC2"), df = tests$df_Satt, p = tests$p_Satt),
  anova = table(Anova(full)), anova_HC3 = table(Anova(full, vcov. = vcovHC(full, "HC3"))),
  anova_gap = table(Anova(gap)),
  effects = list(
    iqr = change(design(x = q("x", 0.75), z = q("z", 0.75)), design(x = q("x", 0.25), z = q("z", 0.25))),
    sd = change(design(x = x + sd(x)), design()), step = change(design(z = z + 0.1), design()),
    level = change(design(f = "c"), design(f = "a")))
), "robust.json", digits = NA, auto_unbox = TRUE, dataframe = "columns", na = "null")
