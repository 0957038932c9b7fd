"""Phrases for the methods paragraph. Those about one method are on its class."""

RULES = {
    "min": "to minimise the cross-validated mean squared error",
    "1se": "to give the simplest model whose cross-validated error was within one standard "
    "error of the least",
    "gcv": "by generalised cross-validation",
    "reml": "by restricted maximum likelihood",
    "hkb": "by the rule of Hoerl, Kennard and Baldwin (1975)",
    "lw": "by the rule of Lawless and Wang (1976)",
    "cp": "by Mallows' Cp",
    "aic": "by Akaike's information criterion",
    "bic": "by the Bayesian information criterion",
    "bartlett": "by Bartlett's sequential test",
}
INTERVALS = {
    "nonrobust": "Confidence intervals assume independent, normal errors{variance}.",
    "posterior": "Intervals are credible intervals, under independent normal priors on the "
    "penalized coefficients, {delta}; they are not confidence intervals.",
    "jackknife": "Intervals are jackknife estimates of the coefficients' stability over the folds; "
    "they are not confidence intervals.",
}
