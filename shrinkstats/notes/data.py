"""Notes about the table, and what the formula made of it."""

from shrinkstats.notes.phrases import Wording, counted, some_of

WORDING: Wording = {
    # A sentence from a file in format 1, which held no records.
    "text": "{text}",
    # What the table says of itself, in ``attrs["note"]``.
    "source": "{text}",
    "excluded": lambda labels: f"Rows excluded by refit: {', '.join(labels)}.",
    "weightless": lambda count: (
        f"{counted(count, 'row')} of weight zero {'was' if count == 1 else 'were'} left out."
    ),
    "mostly_incomplete": lambda gaps: (
        "Most rows are incomplete." + f" Values are missing: {gaps}." * bool(gaps)
    ),
    "below_limit": "{term}: {count} of {total} values were below the detection limit and were "
    "replaced by {fraction:g} times the limit.",
    "any_below_limit": "{term}: any values below the detection limit were replaced.",
    "uneven_axis": "{term} treats its columns as evenly spaced, but their steps range from "
    "{least:g} to {most:g}.",
    "falling_axis": "{term} runs in column order, along a falling axis, so its sign is opposite "
    "to that of the derivative by wavelength.",
    "constant_columns": lambda names, count: (
        f"Constant, so given a coefficient of 0: {some_of(names, count)}."
    ),
    "standardized_spectrum": "The predictors look like a spectrum. Standardizing magnifies its "
    "quiet channels, so standardize=False is usual.",
    "no_intercept": "There is no intercept, so nothing is centred and R² is uncentred.",
    "more_columns_than_rows": "{n} rows can tell at most {rank} columns apart, so the rest are "
    "dependent whatever they hold, and are not listed.",
}
