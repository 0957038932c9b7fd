"""Point predictions, labelled."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.new_rows import windows
from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError
from shrinkstats.formula import NewRows, Recipe, as_frame
from shrinkstats.results.responses import combine, sharing_rows
from shrinkstats.results.view import Place


def fitted(analysis: Analysis, column: int) -> pd.Series:
    """Predict one response at the rows used."""
    return cast(pd.Series, predict([(analysis, column)], None, "nan", original_scale=False))


def residuals(analysis: Analysis, column: int) -> pd.Series:
    """Subtract the fitted values from one response."""
    return fitted(analysis, column).rsub(
        analysis.study.design.y[:, analysis.model.responses][:, column]
    )


def rows_of(analysis: Analysis, new: Any, missing: str) -> NewRows:
    """Build the design of new rows, or give that of the rows used."""
    windows.check_missing(missing)
    if new is None:
        design = analysis.study.design
        complete = np.ones(len(design.x), dtype=bool)
        return NewRows(design.x, design.offset, design.index.copy(), complete)
    return windows.window_of(analysis, as_frame(new), missing).rows


def linear_predictions(places: list[Place], rows: NewRows) -> Floats:
    """Apply the coefficients, giving a column for each response."""
    coefficients = np.column_stack([estimate(a).coefficients[:, column] for a, column in places])
    return windows.apply_coefficients(coefficients, rows)


def predict(
    places: list[Place], new: Any, missing: str, original_scale: bool
) -> pd.Series | pd.DataFrame:
    """Predict these responses."""
    if len(sharing_rows(places)) > 1:
        each = [predict([place], new, missing, original_scale) for place in places]
        return cast(pd.DataFrame, combine({str(one.name): one for one in each}, places))
    return labelled(places, rows_of(places[0][0], new, missing), original_scale)


def labelled(places: list[Place], rows: NewRows, original_scale: bool) -> pd.Series | pd.DataFrame:
    """Predict rows of the design, on their index."""
    values = linear_predictions(places, rows)
    names = [analysis.response_names[column] for analysis, column in places]
    if original_scale:
        for j, name in enumerate(names):
            names[j], undo = to_original_scale(places[0][0].recipe, name)
            values[:, j] = undo(values[:, j])
    if len(names) == 1:
        return pd.Series(values[:, 0], rows.index, name=names[0], copy=False)
    return pd.DataFrame(values, rows.index, names, copy=False)


def to_original_scale(recipe: Recipe, name: str) -> tuple[str, Callable[[Floats], Floats]]:
    """Give a response's name before its transform, and the increasing function that undoes that."""
    position = recipe.response_names.index(name)
    inverse = recipe.inverse_response[position]
    if inverse is None:
        raise OptionError(f"original_scale can undo log and sqrt, but not {name!r}.")
    return recipe.original_response_names[position], inverse
