# Argument after the folder: lme4 or mgcv. The answer is the fitted values.
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "peer.R"))
needs(arguments[2])
d <- data.frame(y = given("y"), x = given("x"), t = given("t"),
                site = factor(given("site")), batch = factor(given("batch")))
formula <- as.formula(arguments[3])

reply(function() {
  fitted(if (arguments[2] == "lme4") lmer(formula, d) else gam(formula, data = d, method = "REML"))
})
