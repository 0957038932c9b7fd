"""Read the ``color`` argument of a plot of rows."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.errors import OptionError, suggestion
from shrinkstats.formula import Design


def color_of(design: Design, color: Any, response: str | None = None) -> pd.Series:
    """Give what colours the rows: a column of the data, values for the rows, or the response."""
    if color is None:
        return _response(design, response)
    if isinstance(color, str):
        table = design.table.rename(columns=str)
        if color not in table:
            raise OptionError(
                f"color names no column: {color!r}.{suggestion(color, table.columns)}"
            )
        return table[color]
    if isinstance(color, pd.Series) and not color.index.equals(design.index):
        if not color.index.is_unique or not design.index.isin(color.index).all():
            raise OptionError("color's index must hold the label of each row used, once.")
        return color.reindex(design.index)
    if np.shape(color) != (len(design.index),):
        raise OptionError(
            f"color must be a column's name, or {len(design.index)} values: one for each row used."
        )
    return pd.Series(color)


def is_quantity(color: pd.Series) -> bool:
    """Tell whether colours should shade from low to high, or mark groups."""
    return pd.api.types.is_numeric_dtype(color) and not pd.api.types.is_bool_dtype(color)


def _response(design: Design, name: str | None) -> pd.Series:
    recipe = design.recipe
    if not recipe.responses:
        return pd.Series(np.arange(1, len(design.x) + 1), name="row number")
    if recipe.classes is None:
        name = name or recipe.response_names[0]
        return pd.Series(design.y[:, recipe.response_names.index(name)], name=name)
    levels = pd.CategoricalDtype(list(recipe.classes))
    classes = pd.Categorical.from_codes(design.y.argmax(axis=1), dtype=levels)
    return pd.Series(classes, name=recipe.responses[0].expression.label)
