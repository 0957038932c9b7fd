"""Notes about what the coefficients' errors and intervals mean."""

from shrinkstats.notes.phrases import Wording

_MANY_CLUSTERS = 50


def _clustered(unit: str, number: int, kind: str) -> str:
    units = {
        "group": f"the {number:,} groups",
        "sample": f"replicates, as {number:,} independent samples",
        "fold": f"the groups, taken as {number:,} folds of whole groups",
    }
    is_liberal = kind in ("CR0", "CR1") and number < _MANY_CLUSTERS
    advice = " With so few they are too small; cov_type='cluster' is not." * is_liberal
    return f"The errors allow for {units[unit]}.{advice}"


WORDING: Wording = {
    "no_errors": "This method has no valid standard errors; see bootstrap().",
    "no_errors_after_selection": "Ordinary standard errors and p-values ignore the selection, so "
    "none are given; see split_inference() and stability().",
    "undetermined": "Coefficients that the data do not determine have no standard error.",
    "no_jackknife": "Jackknife intervals need two or more groups, or folds, to leave out in turn.",
    "no_factors": "With no factors the slopes are zero by choice, so there are no errors to give.",
    "jackknife": "Stability intervals leave out each {unit} in turn. They ignore the bias of "
    "shrinkage, so they are not confidence intervals.",
    "several_priors": "The intervals allow for uncertainty in the priors' variances.",
    "flat_prior": "At delta = 0 the prior is flat, and these are least squares' intervals.",
    "given_prior": "The estimate is the posterior mean for {scale}coefficients ~ N(0, {sd}²).",
    "integrated_prior": "The intervals allow for uncertainty in delta. At a typical delta the "
    "prior is {scale}coefficients ~ N(0, {sd}²).",
    "large_effects": "A credible interval can miss a single large effect; to test one, use "
    "inference().",
    "unpenalized_widened": "Unpenalized terms' intervals allow for what they absorb from shrunken "
    "confounders.",
    "level_deviations": "A factor's levels are deviations from their mean; contrast() compares "
    "them.",
    "prefers_other_delta": "The likelihood prefers a delta near {delta}; select='reml' would "
    "narrow the intervals.",
    "posterior_of_rows": "This posterior takes the rows as independent; the fit's conf_int() "
    "allows for their groups or replicates.",
    "clustered_errors": _clustered,
    "uneven_errors": "The errors allow for unequal variances ({kind}).",
    "serial_errors": "The errors allow for unequal variances and serial correlation ({kind}).",
    "refilled_errors": "The errors come from a jackknife that fills the gaps again each time.",
    "no_errors_with_gaps": "These errors cannot allow for filled gaps, so none are given; they "
    "need missing='drop'.",
    "groups_ignored": "The errors take the rows as independent, despite their groups.",
    "decided_alone": "A coefficient that one {unit} decides alone has no standard error.",
    "one_cluster": "Errors that allow for groups need at least two groups. On a Dask frame they "
    "need folds of whole groups: leave cv out.",
    "errors_need_rows": "{kind} errors need the rows in memory; fit data.compute().",
    "errors_withheld": "With so few rows for the predictors, errors that allow for groups would "
    "give rows away, so they were not saved. Save with data=True to keep them.",
    "many_small_effects": "The prior expects many small effects. These are not confidence "
    "intervals: a single large effect is shrunk, and its interval can miss it.",
    "bootstrap": "The percentiles show stability; they are not confidence limits.",
    "steady_signs": "Shrinkage itself steadies the signs, so a steady sign can be wrong.",
    "failed_resamples": "{count} more resamples had too few distinct rows to be fitted.",
    "split_target": "The intervals are for the best linear predictor from these variables alone, "
    "not for their coefficients in the full model. Half of the rows chose them, so they can differ "
    "from the fit's own selection.",
    "split_trimmed": "The {count} weakest of the selected columns were left out, so that the other "
    "half has two rows for each.",
    "split_blank": "A blank means that too few of the rows for inference bear on it.",
}
