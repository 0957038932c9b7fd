"""Walk through new rows in windows of bounded size, each row with the calibration that suits it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, Part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.new_rows import gaps as filling
from shrinkstats.analysis.new_rows.distances import DistanceLaws, distance_laws, metric
from shrinkstats.analysis.new_rows.intervals import Tested, error_laws, has_posterior
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Bools, Floats, Ints, slices
from shrinkstats.errors import DataError, OptionError
from shrinkstats.formula import NewRows
from shrinkstats.formula.diagnosis import warn
from shrinkstats.formula.tables import row_label
from shrinkstats.inference.imputation import patterns_of
from shrinkstats.progress import progress_bar, progress_setting

_WINDOW = 2_000_000
# A window's rows each hold a prediction from every fold, and a posterior's components.
_LEAST_WIDTH = 200
_LEAST_ROWS = 100


def prepare_for_new_rows(analysis: Analysis) -> list[str]:
    """Compute all that intervals, outliers and contributions of complete new rows need.

    Returns the keys of those parts, none of which holds anything for a single row or fold.
    """
    needed: list[Part[Any]] = [choice, estimate, error_laws, metric, distance_laws]
    if has_posterior(analysis):
        needed.append(geometry)
    for compute in needed:
        compute(analysis)
    return [compute.key for compute in needed]


@dataclass(frozen=True, eq=False)
class Window:
    """Some consecutive new rows.

    Attributes
    ----------
    place
        Where they stand among all the new rows.
    inputs, gaps
        The numeric columns after imputation, and where values were imputed; None if none were.
    is_uncalibrated
        Whether gaps were filled by a model that has no rows on which to try the same gaps.
    """

    place: slice
    table: pd.DataFrame
    rows: NewRows
    inputs: Floats | None = None
    gaps: Bools | None = None
    is_uncalibrated: bool = False

    @property
    def whole(self) -> Ints:
        """The rows that were complete as they came."""
        imputed = False if self.gaps is None else self.gaps.any(axis=1)
        return np.flatnonzero(self.rows.complete & np.logical_not(imputed))


@dataclass(frozen=True, eq=False)
class Group:
    """The rows of a window that lack the same values, with the calibration for those gaps."""

    rows: Ints
    tested: Tested
    laws: DistanceLaws


def check_missing(missing: str) -> None:
    """Refuse an unknown treatment of incomplete rows."""
    if missing not in ("nan", "impute", "raise"):
        raise OptionError(f"missing must be 'nan', 'impute' or 'raise', not {missing!r}.")


def window_of(analysis: Analysis, table: pd.DataFrame, missing: str, start: int = 0) -> Window:
    """Build the design of new rows, filling their gaps if asked to."""
    recipe, place = analysis.recipe, slice(start, start + len(table))
    rows = recipe.transform(table)
    if recipe.filling is not None and (missing != "raise" or rows.complete.all()):
        inputs = recipe.inputs(table)
        if not (gaps := np.isnan(inputs)).any():
            return Window(place, table, rows)
        if analysis.source is None:
            return Window(place, table, rows, is_uncalibrated=True)
        return Window(place, table, rows, recipe.filled(inputs), gaps)
    if missing == "nan" or rows.complete.all():
        return Window(place, table, rows)
    if missing == "raise":
        label = row_label(rows.index, rows.complete.argmin())
        raise DataError(
            f"Row {label} has a missing predictor, or a term that is not finite. "
            'Use missing="impute" to fill gaps, or missing="nan" to predict NaN there.'
        )
    inputs = recipe.inputs(table)
    if not np.isnan(inputs).any():
        return Window(place, table, rows)
    inputs, gaps = filling.imputer(analysis).complete(inputs)
    return Window(place, table, recipe.transform(table, inputs), inputs, gaps)


def windows(analysis: Analysis, table: pd.DataFrame, missing: str) -> Iterator[Window]:
    """Yield the new rows a window at a time, showing progress."""
    with progress_setting(analysis.options.progress), progress_bar(len(table), "Rows") as advance:
        for place in _places(analysis, table):
            yield window_of(analysis, table.iloc[place], missing, place.start)
            # A bar that first appeared at the end would claim that the caller had finished too.
            if place.stop < len(table):
                advance(place.stop - place.start)


def check_patterns(analysis: Analysis, table: pd.DataFrame) -> None:
    """Refuse at once if the rows have more patterns of gaps than can be calibrated."""
    counts: list[int] = []
    if analysis.source is None and analysis.recipe.filling is not None:
        return
    for place in _places(analysis, table):
        if (gaps := np.isnan(analysis.recipe.inputs(table.iloc[place]))).any():
            counts.extend(patterns_of(gaps)[0].sum(axis=1))
    if counts:
        filling.check_work(analysis, len(counts), float(np.mean(counts)))


def imputed_groups(analysis: Analysis, window: Window) -> Iterator[Group]:
    """Yield a window's imputed rows, pattern by pattern."""
    if window.is_uncalibrated:
        warn(
            "Without its rows this model cannot allow for each new row's own gaps, so its limits "
            "hold only for rows with gaps like the training rows'. Save it with data=True."
        )
    if window.gaps is None:
        return
    rows = np.flatnonzero(window.gaps.any(axis=1) & window.rows.complete)
    if len(rows):
        patterns, members = patterns_of(window.gaps[rows])
        for some, found in zip(members, filling.calibrations(analysis, patterns), strict=True):
            yield Group(rows[some], *found)


def apply_coefficients(coefficients: Floats, rows: NewRows) -> Floats:
    """Predict rows from coefficients (1 + predictors, q), giving a column for each response."""
    values: Floats = rows.x @ coefficients[1:] + coefficients[0]
    values[~rows.complete] = np.nan
    return values if rows.offset is None else values + rows.offset[:, None]


def _places(analysis: Analysis, table: pd.DataFrame) -> list[slice]:
    width = max(analysis.recipe.n_columns, table.shape[1], _LEAST_WIDTH)
    return slices(len(table), max(_WINDOW // width, _LEAST_ROWS)) or [slice(0, 0)]
