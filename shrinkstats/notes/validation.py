"""Notes about the folds, and what the validation can show."""

from shrinkstats.notes.phrases import Wording, counted

WORDING: Wording = {
    "replicates": lambda rows, sets: (
        f"{rows} rows are evident replicates, in {counted(sets, 'set')}; "
        "each set stays in one fold (groups=False turns this off)."
    ),
    "folds_split_groups": "The given folds split some of the groups, which flatters the "
    "cross-validated error. Give cv a number of folds to keep each group whole.",
    "serial_folds": lambda correlation, split: (
        f"Residuals close in time are alike (lag-1 correlation {correlation:.2f}), so "
        + (
            "each fold is predicted from earlier rows only."
            if split == "forward"
            else "the folds are blocks of neighbouring rows; the times, groups or classes do not "
            "allow forward folds."
        )
        + ' split="random" overrides this.'
    ),
    "serial_rows": "Neighbouring rows have like residuals (lag-1 correlation {correlation:.2f}). "
    "If the rows are in order of time or place, these folds flatter the fit: name the order with "
    'time=, or use split="forward". If the table is only sorted, all is well, and split="random" '
    "says so.",
    "dated_partitions": "The index holds dates, but a Dask frame is not checked for errors that "
    'persist in time. If they do, these folds flatter the fit; use split="forward".',
    "untested_repeats": "{rows} rows are trained on but not tested, because their group or "
    "replicate also occurs in an earlier fold.",
    "forward_splits_groups": "The groups overlap in time, so the forward folds test later rows "
    "of the same groups, not new groups.",
    "searched": lambda fits, ranges: (
        f"This is the best of {counted(fits, 'fit')}{f' on {ranges} ranges' * bool(ranges)}, which "
        "flatters the cross-validated R². The nested R² allows for that: each outer fold repeats "
        "the search."
    ),
    "fixed_scales": "Leave-one-out keeps the full-sample column scales here, for speed, so it is "
    "approximate; folds (cv=10) learn them again.",
    "not_validated": "Cross-validation is off (cv=False); in-sample R² overstates the fit.",
    "too_few_to_nest": "Nested validation needs at least 3 folds.",
    "not_nested": "Tuning makes the cross-validated R² optimistic. For the nested R², which would "
    "take a while here, use summary(nested=True) or rsquared_nested.",
}
