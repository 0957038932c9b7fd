"""Options with a value for each row: weights, groups, strata, fold labels and the subset."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from shrinkstats.errors import OptionError
from shrinkstats.formula import subset
from shrinkstats.formula.cells import as_level, distinct_cells, is_categorical, to_numbers
from shrinkstats.formula.diagnosis import why_absent
from shrinkstats.formula.tables import SourceTable, row_label


def read_extras(
    extras: Mapping[str, object], table: SourceTable
) -> tuple[dict[str, pd.Series], list[int]]:
    """Return each option's values on the table's rows, and the positions of the columns named."""
    columns, named = {}, []
    for option, given in extras.items():
        if option == "subset":
            given = _subset(given, table)
        if pd.api.types.is_scalar(given):
            if (name := str(given)) not in table.header:
                raise OptionError(f"{option}={given!r} is not a column.{why_absent(name, table)}")
            named.append(table.position(name))
            column = table.column(named[-1])
        else:
            column = _aligned(option, given, table.frame.index).rename(option)
        if option == "weights":
            column = _weights(column)
        elif option == "subset":
            column = subset.as_mask(column)
        elif column.dtype.kind in "OU":
            column = _stripped(column)
        columns[option] = column.copy()
    return columns, named


def _subset(given: Any, table: SourceTable) -> Any:
    """Turn a condition or labels into a mask. A mask or a column's name stays as it is."""
    if isinstance(given, str):
        return given if given in table.header else subset.meeting(given, table)
    return given if subset.is_mask(given) else subset.labelled(given, table.frame.index)


def _aligned(option: str, given: Any, index: pd.Index) -> pd.Series:
    if not isinstance(given, pd.Series):
        if np.ndim(given) != 1 or len(given) != len(index):
            raise OptionError(
                f"{option} must be a column's name, or have one value for each of the "
                f"{len(index)} rows; its shape is {np.shape(given)}."
            )
        is_kept = isinstance(given, list | tuple | np.ndarray | pd.Index | ExtensionArray)
        values = given if is_kept else np.asarray(given)  # which would drop a mask
        return pd.Series(values, index=index, copy=True)
    if given.index.equals(index):
        return given
    if not (given.index.is_unique and index.is_unique and index.isin(given.index).all()):
        raise OptionError(
            f"{option} is a Series whose index does not match the table's. Align it, or pass "
            "its .to_numpy() to match the rows by position."
        )
    return given.reindex(index)


def _weights(column: pd.Series) -> pd.Series:
    is_numeric = column.dtype.kind in "fiub"
    weights = column.to_numpy(np.float64, na_value=np.nan) if is_numeric else to_numbers(column)
    if (is_invalid := (weights < 0) | np.isinf(weights)).any():
        row = is_invalid.argmax()
        raise OptionError(
            f"weights must be finite and not negative, but row "
            f"{row_label(column.index, row)} has {weights[row]:g}."
        )
    return pd.Series(weights, index=column.index, name=column.name)


def _stripped(column: pd.Series) -> pd.Series:
    """Spell text labels as the levels of a factor are spelt, whatever holds them."""
    codes, distinct = distinct_cells(column)
    typed = distinct.tolist()
    labels = [as_level(label) if isinstance(label, str) else label for label in typed]
    if labels == typed:
        return column
    cells = pd.Series([*labels, None], dtype=object, name=column.name).take(codes)
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = dict.fromkeys(labels[at] for at in np.argsort(distinct.codes))
        dtype: Any = pd.CategoricalDtype(list(order), column.dtype.ordered)
    else:
        dtype = "category" if is_categorical(column.dtype) else column.dtype
    return cells.set_axis(column.index).astype(dtype)
