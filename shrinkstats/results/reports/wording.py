"""Phrases for the methods paragraph. A method without an entry is named by its title."""

# Each method's name in a sentence, and what it does.
METHODS = {
    "ols": ("least squares", ""),
    "ridge": (
        "ridge regression (Hoerl and Kennard 1970)",
        "minimises the residual sum of squares plus δ times the sum of squared coefficients",
    ),
    "lsrr": (
        "least squares ridge regression (Sundberg 1993)",
        "regresses the response on one factor whose weights are proportional to a ridge estimate",
    ),
    "pcr": (
        "principal component regression (Massy 1965)",
        "uses the leading principal components of the predictors as factors",
    ),
    "pls": (
        "partial least squares regression (Wold, Martens and Wold 1983)",
        "extracts uncorrelated factors that have the greatest covariance with the {responses}",
    ),
    "continuum": (
        "continuum regression (Stone and Brooks 1990)",
        "extracts factors by a criterion that gives least squares at γ = 0, partial least squares "
        "at γ = 1 and principal components as γ grows",
    ),
    "lasso": (
        "the lasso (Tibshirani 1996)",
        "minimises the residual sum of squares plus λ times the sum of absolute coefficients",
    ),
    "elastic_net": (
        "the elastic net (Zou and Hastie 2005, without their rescaling)",
        "minimises the residual sum of squares plus λ times the sum of absolute coefficients and δ "
        "times the sum of their squares",
    ),
    "best_subset": ("subset selection", "fits least squares to some of the terms"),
    "rrr": (
        "reduced-rank regression (Anderson 1951; Izenman 1975)",
        "limits the rank of the matrix of coefficients",
    ),
    "pcovr": (
        "principal covariates regression (de Jong and Kiers 1992)",
        "extracts factors that explain the predictors, with weight α, and the {responses}, with "
        "weight 1 − α",
    ),
    "curds_whey": (
        "curds and whey (Breiman and Friedman 1997)",
        "shrinks each canonical variate of a least squares or ridge fit",
    ),
}
# Sentences for arguments that change the method, by name and value.
VARIANTS = {
    ("algorithm", "simpls"): "Factors were extracted by SIMPLS (de Jong 1993).",
    ("estimator", "ml"): "Estimation was by maximum likelihood.",
    ("shrinkage", "gcv"): "The shrinkage factors came from generalised cross-validation.",
    ("shrinkage", "cv"): "The shrinkage factors were cross-validated.",
    ("delta", "gcv"): "The ridge constant was chosen by generalised cross-validation.",
}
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
