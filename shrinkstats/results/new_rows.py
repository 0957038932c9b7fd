"""Read the table, weights and responses of the rows that a result is asked about."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.new_rows.intervals import error_laws
from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import OptionError
from shrinkstats.formula import as_frame
from shrinkstats.formula.diagnosis import warn
from shrinkstats.formula.extras import read_extras
from shrinkstats.formula.ownership import snapshot
from shrinkstats.formula.tables import SourceTable, row_label


def table_of(analysis: Analysis, new: Any) -> pd.DataFrame:
    """Give a snapshot of the new rows, or the rows used."""
    return analysis.study.design.table if new is None else snapshot(as_frame(new))


def weights_of(analysis: Analysis, new: Any, table: pd.DataFrame, given: Any) -> Floats:
    """Give the rows' precision weights, NaN where missing."""
    ones, own = np.ones(len(table)), analysis.options.weights
    if given is None and new is None:
        return analysis.study.design.weights
    is_named = pd.api.types.is_scalar(own) and own is not None
    if given is None and is_named and str(own) in map(str, table.columns):
        # The fit set aside rows of weight zero, so its own table may hold some.
        column = _read(str(own), table)
        return np.where(column > 0, column, np.nan)
    if given is None:
        if error_laws(analysis).laws[0].model_error > 0:
            warn(
                "The fit is weighted but the new rows have no weights, so each is taken as 1. "
                "Pass weights= to say how precisely they are measured."
            )
        return ones
    if isinstance(given, int | float | np.number):
        given = ones * given
    weights = _read(given, table)
    if (weights == 0).any():
        label = row_label(table.index, (weights == 0).argmax())
        raise OptionError(f"A new row's weight must be positive, but row {label} has 0.")
    return weights


def units_of(analysis: Analysis, table: pd.DataFrame) -> Ints:
    """Number the rows' groups if they have the fit's column of groups, or else the rows."""
    name, rows = analysis.options.groups, np.arange(len(table))
    labels = list(map(str, table.columns))
    if not isinstance(name, str) or name not in labels:
        return rows
    codes = pd.factorize(table.iloc[:, labels.index(name)])[0]
    return np.where(codes < 0, len(table) + rows, codes)


def _read(given: Any, table: pd.DataFrame) -> Floats:
    weights: Floats = read_extras({"weights": given}, SourceTable(table))[0]["weights"].to_numpy(
        copy=True
    )
    return weights
