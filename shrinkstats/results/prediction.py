"""Point predictions, labelled."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.arrays import Floats
from shrinkstats.errors import DataError, OptionError
from shrinkstats.formula import NewRows

Place = tuple[Analysis, int]


def fitted(analysis: Analysis, column: int) -> pd.Series:
    """Predict one response at the rows used."""
    return predict([(analysis, column)], None, "nan", original_scale=False)


def residuals(analysis: Analysis, column: int) -> pd.Series:
    """Subtract the fitted values from one response."""
    return analysis.study.design.y[:, analysis.model.responses][:, column] - fitted(
        analysis, column
    )


def rows_of(analysis: Analysis, new: Any, missing: str) -> NewRows:
    """Build the design of new rows, or give that of the rows used."""
    if missing not in ("nan", "impute", "raise"):
        raise OptionError(f"missing must be 'nan', 'impute' or 'raise', not {missing!r}.")
    if new is None:
        design = analysis.study.design
        return NewRows(design.x, design.offset, design.index, np.ones(len(design.x), dtype=bool))
    rows = analysis.recipe.transform(new)
    if missing == "raise" and not rows.complete.all():
        raise DataError(f"Row {rows.index[~rows.complete][0]!r} has missing predictors.")
    return rows


def linear_predictions(places: list[Place], rows: NewRows) -> Floats:
    """Apply the coefficients, giving a column for each response."""
    coefficients = np.column_stack([estimate(a).coefficients[:, column] for a, column in places])
    values = rows.x @ coefficients[1:] + coefficients[0]
    values[~rows.complete] = np.nan
    return values if rows.offset is None else values + rows.offset[:, None]


def predict(
    places: list[Place], new: Any, missing: str, original_scale: bool
) -> pd.Series | pd.DataFrame:
    """Predict these responses."""
    recipe = places[0][0].recipe
    rows = rows_of(places[0][0], new, missing)
    values = linear_predictions(places, rows)
    names = [analysis.response_names[column] for analysis, column in places]
    if original_scale:
        for j, name in enumerate(names):
            inverse = recipe.inverse_response[recipe.response_names.index(name)]
            if inverse is None:
                raise OptionError(f"original_scale can undo log and sqrt, but not {name!r}.")
            values[:, j] = inverse(values[:, j])
            names[j] = name[name.find("(") + 1 : -1] if inverse(np.ones(1) * 2)[0] != 2 else name
    if len(names) == 1:
        return pd.Series(values[:, 0], rows.index, name=names[0], copy=False)
    return pd.DataFrame(values, rows.index, names, copy=False)
