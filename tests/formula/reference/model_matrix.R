# R's model matrices for a small simulated table. Run from this directory: Rscript model_matrix.R
library(splines)
set.seed(1)
n <- 18
data <- data.frame(
  y = round(runif(n, 1, 5), 2), x = round(runif(n, 1, 5), 2), z = round(rnorm(n), 2),
  NO3.N = round(runif(n, 1, 9), 1), k = sample(1:6, n, TRUE),
  g = rep(c("a", "b", "c"), 6), h = rep(c("u", "v"), each = 9)
)
same_columns <- c(
  "y ~ .", "y ~ . - z - h", "log(y) ~ .", "y ~ 0 + g + x", "y ~ g + h - 1", "y ~ z + (x - 1)",
  "y ~ x * g", "y ~ g * h", "y ~ g / x", "y ~ x %in% g", "y ~ z * x %in% g - z:x:g",
  "y ~ (x + z + g)^2", "y ~ x:z + z + x", "y ~ I(x^2) + I(k^2) + I(-x^2) + I(k %% 2)",
  "y ~ sqrt(NO3.N) + log1p(x) + log(x, 10) + log(x, base = 2) + exp(z) + abs(z)",
  "y ~ factor(k)", "y ~ as.factor(k) + x", "y ~ relevel(factor(g), ref = 'c')",
  "y ~ factor(g, levels = c('b', 'c', 'a'))", "y ~ C(factor(g), contr.sum)",
  "y ~ C(factor(g), contr.helmert)", "y ~ C(factor(g), contr.poly)",
  "y ~ poly(x, 3)", "y ~ poly(x, 2, raw = TRUE)", "y ~ poly(x, 2):h", "y ~ bs(x, df = 5)",
  "y ~ bs(x, knots = c(2, 3), degree = 2, Boundary.knots = c(0, 6))",
  "y ~ scale(x) + scale(z, scale = FALSE) + scale(k, center = FALSE)",
  "y ~ I((x - mean(x)) / sd(x)) + I(z / max(z))", "y ~ I(x > 2 & z < 0 | g == 'a')",
  "y ~ I(!(g %in% c('a', 'b'))) + ifelse(z > 0, x, 0) + pmax(z, 0) + round(log(x), 1)",
  "cbind(y, log(x)) ~ cbind(z, k)", "I(y / x) ~ z + offset(log(x)) + offset(k)"
)
same_span <- c("y ~ ns(x, 4)", "y ~ ns(k, df = 3)", "y ~ ns(x, knots = c(2, 3))", "y ~ g:h")
describe <- function(text) {
  frame <- model.frame(as.formula(text), data)
  list(
    formula = text, x = unname(model.matrix(terms(frame), frame)),
    y = unname(as.matrix(unclass(model.response(frame)))), offset = model.offset(frame),
    intercept = attr(terms(frame), "intercept") == 1
  )
}
jsonlite::write_json(
  list(
    data = as.list(data), same_columns = lapply(same_columns, describe),
    same_span = lapply(same_span, describe)
  ),
  "model_matrix.json", digits = 12, auto_unbox = TRUE, null = "null"
)
