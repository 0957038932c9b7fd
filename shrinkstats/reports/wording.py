"""Phrases for the methods paragraph. Those about one method are on its class."""

# The notes on coefficients that belong in a description of the methods.
ALLOWANCES = ("clustered_errors", "uneven_errors", "serial_errors", "unpenalized_widened")
INTERVALS = {
    "nonrobust": "Confidence intervals assume independent, normal errors{variance}.",
    "cluster": "Confidence intervals use cluster-robust standard errors (CR2; Bell and McCaffrey "
    "2002), with Satterthwaite's degrees of freedom.",
    **{
        kind: f"Confidence intervals use cluster-robust standard errors ({kind})."
        for kind in ("CR0", "CR1", "CR3")
    },
    "refilled": "Confidence intervals use a jackknife in which the gaps were filled again.",
    "posterior": "Intervals are credible intervals, under independent normal priors on the "
    "penalized coefficients, {delta}; they are not confidence intervals.",
    "jackknife": "Intervals are jackknife estimates of the coefficients' stability; "
    "they are not confidence intervals.",
}
