"""Notes about the table, and what the formula made of it."""

from shrinkstats.notes.phrases import Wording, counted, some_of


def _incomplete(count: int, gaps: tuple[tuple[str, int], ...], columns: int) -> str:
    rows = f"{counted(count, 'incomplete row')} {'was' if count == 1 else 'were'} left out"
    return f"{rows}, for gaps in {_by_column(gaps, columns)}."


def _filled(
    cells: int, share: float, rows: int, gaps: tuple[tuple[str, int], ...], columns: int
) -> str:
    return (
        f"Filled from the other predictors: {counted(cells, 'gap')} ({100 * share:.2g}% of the "
        f"cells) in {counted(rows, 'row')}, in {_by_column(gaps, columns)}."
    )


def _by_column(gaps: tuple[tuple[str, int], ...], columns: int) -> str:
    each = ", ".join(f"{name} ({missing:,})" for name, missing in gaps)
    return each + f" and {counted(columns - len(gaps), 'more column')}" * (columns > len(gaps))


def _below_limit(term: str, count: int, total: int, fraction: float, kept: int) -> str:
    marked = "marked as " * bool(kept)
    return (
        f"{term}: {count} of {total} values were {marked}below the detection limit and were "
        f"replaced by {fraction:g} times the limit."
        + f" The fit keeps {counted(kept, 'measured value')} below the limit."
        * bool(kept)
    )


WORDING: Wording = {
    # A sentence from a file in format 1, which held no records.
    "text": "{text}",
    # What the table says of itself, in ``attrs["note"]``.
    "source": "{text}",
    "own_rows": "The responses have different gaps, so each is fitted on its own rows.",
    "excluded": lambda labels: f"Rows excluded by refit: {', '.join(labels)}.",
    "weightless": lambda count: (
        f"{counted(count, 'row')} of weight zero {'was' if count == 1 else 'were'} left out."
    ),
    "incomplete": _incomplete,
    "subset": "The subset has {rows:,} of the table's {of:,} rows.",
    "filled": _filled,
    "below_limit": _below_limit,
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
