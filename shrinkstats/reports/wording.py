"""Phrases for the methods paragraph. Those about one method are on its class."""

INTERVALS = {
    "nonrobust": "Confidence intervals assume independent, normal errors{variance}.",
    "posterior": "Intervals are credible intervals, under independent normal priors on the "
    "penalized coefficients, {delta}; they are not confidence intervals.",
    "jackknife": "Intervals are jackknife estimates of the coefficients' stability; "
    "they are not confidence intervals.",
}
