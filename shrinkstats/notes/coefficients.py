"""Notes about what the coefficients' errors and intervals mean."""

from shrinkstats.notes.phrases import Wording

WORDING: Wording = {
    "no_errors": "This method has no valid standard errors; see bootstrap().",
    "no_errors_after_selection": "Ordinary standard errors and p-values ignore the selection, so "
    "none are given; see split_inference() and stability().",
    "undetermined": "Coefficients that the data do not determine have no standard error.",
    "no_jackknife": "Jackknife intervals need two or more groups, or folds, to leave out in turn.",
    "no_factors": "With no factors the slopes are zero by choice, so there are no errors to give.",
    "jackknife": "Stability intervals leave out each {unit} in turn. They ignore the bias of "
    "shrinkage, so they are not confidence intervals.",
    "flat_prior": "At delta = 0 the prior is flat, and these are least squares' intervals.",
    "given_prior": "The estimate is the posterior mean for {scale}coefficients ~ N(0, {sd}²).",
    "integrated_prior": "The intervals allow for uncertainty in delta, taking any share of signal "
    "in the response as equally likely. At a typical delta the prior is {scale}coefficients ~ "
    "N(0, {sd}²).",
    "other_centres": "coef is at the chosen delta; posterior() gives the intervals' own centres.",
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
