"""Notes about time series, and Johansen's tests."""

from shrinkstats.notes.phrases import Wording

WORDING: Wording = {
    "ends_trimmed": "Incomplete rows at the start or end were left out: {count}.",
    "dates_skip": "The longest step between dates is {times:.3g} times the usual one; the rows are "
    "taken as equally spaced, as trading days are.",
    "uneven_labels": "The row labels do not rise evenly; the rows are taken as consecutive times.",
    "most_lags": "The criterion chose the most lags tried; max_lags sets more than {most}.",
    "asymptotic": lambda short: (
        "The p-values hold in the limit of a long series."
        + " With so few rows for each coefficient, they tend to overstate the rank." * short
    ),
    "assumes_drift": "They assume that the series drift. If none does, they overstate the rank: "
    "use deterministic='restricted constant'.",
    "too_many_trends": "Ranks that leave over {most} common trends have none.",
    "other_rank": "The maximum-eigenvalue test gives rank {rank}.",
    "full_rank": "Full rank means that the series are stationary, not cointegrated.",
}
