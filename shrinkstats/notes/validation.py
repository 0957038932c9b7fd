"""Notes about the folds, and what the validation can show."""

from shrinkstats.notes.phrases import Wording

WORDING: Wording = {
    "replicates": "{rows} rows are evident replicates, in {sets} sets; each set stays in one fold "
    "(groups=False turns this off).",
    "folds_split_groups": "The given folds split some of the groups, which flatters the "
    "cross-validated error. Give cv a number of folds to keep each group whole.",
    "fixed_scales": "Leave-one-out keeps the full-sample column scales here, for speed, so it is "
    "approximate; folds (cv=10) learn them again.",
    "not_validated": "Cross-validation is off (cv=False); in-sample R² overstates the fit.",
    "too_few_to_nest": "Nested validation needs at least 3 folds.",
    "not_nested": "Tuning makes the cross-validated R² optimistic. For the nested R², which would "
    "take a while here, use summary(nested=True) or rsquared_nested.",
}
