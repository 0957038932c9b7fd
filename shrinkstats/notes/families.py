"""Notes about binomial and Poisson responses."""

from shrinkstats.notes.phrases import Wording

WORDING: Wording = {
    "two_values": 'The response has two values; ridge or lasso with family="binomial" would fit '
    "their probability.",
    "deviance_explained": "Each R² is a share of the deviance explained.",
    "laplace": "Credible intervals rest on the prior and on Laplace's approximation; they are not "
    "confidence intervals.",
    "overdispersed": "The counts vary {dispersion:.3g} times as much as the family allows, so the "
    "errors come from their own spread.",
    "no_errors_for_family": "Ordinary standard errors and p-values ignore the selection, so none "
    "are given.",
    "no_errors_if_uneven": "Credible intervals assume an even penalty and no bounds, so none are "
    "given.",
    "cannot_validate": "There is no cross-validation. {reason}",
}
