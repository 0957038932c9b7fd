"""Outlier tables, and the predictors that are responsible for a row's distances."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.new_rows.assessment import (
    KINDS,
    Assessment,
    Distances,
    RowsRequest,
    own_distances,
)
from shrinkstats.analysis.new_rows.distances import (
    distance_laws,
    metric,
    own_contributions,
)
from shrinkstats.analysis.new_rows.intervals import error_laws, own_residuals
from shrinkstats.analysis.new_rows.windows import check_missing
from shrinkstats.analysis.options import check_alpha
from shrinkstats.arrays import Floats
from shrinkstats.errors import DataError, OptionError
from shrinkstats.results import new_rows, prediction


def outliers(
    analysis: Analysis, responses: list[str], new: Any, alpha: float, missing: str, weights: Any
) -> pd.DataFrame:
    """Tabulate the distances of new rows or the rows used, and these responses' residuals."""
    check_alpha(alpha)
    check_missing(missing)
    if new is None:
        return _of_rows_used(analysis, responses, alpha)
    table = new_rows.table_of(analysis, new)
    if (y := analysis.recipe.response(table)) is None:
        found = Assessment(analysis, RowsRequest(table, missing, alpha, np.ones(len(table))))
        return _frame(found.distances, {}, table.index)
    y, weights = y[:, analysis.model.responses], new_rows.weights_of(analysis, new, table, weights)
    found = Assessment(analysis, RowsRequest(table, missing, alpha, weights, y=y))
    columns = _residual_columns(analysis, responses, y - found.mean, found.residual_pvalues, alpha)
    return _frame(found.distances, columns, table.index)


def of_predictors(analysis: Analysis, new: Any, alpha: float, missing: str) -> pd.DataFrame:
    """Tabulate the distances alone, for a fit that has no residuals."""
    check_alpha(alpha)
    if new is None:
        return _frame(own_distances(analysis, alpha), {}, analysis.study.design.index.copy())
    rows = prediction.rows_of(analysis, new, missing)
    distances = Distances.blank(len(rows.x))
    distances.values[:] = metric(analysis).distances(rows.x)
    distances.values[~rows.complete] = np.nan
    distances.judge(np.flatnonzero(rows.complete), distance_laws(analysis), alpha)
    return _frame(distances, {}, rows.index)


def contributions(analysis: Analysis, row: Any, missing: str) -> pd.DataFrame:
    """Share the distances of one row, new or used, among the design's columns."""
    if is_new(row):
        shares = metric(analysis).contributions(one_row(analysis, row, missing))
    else:
        shares = own_contributions(analysis, position(analysis.study.design.index, row))
    return pd.DataFrame(shares, analysis.recipe.names.copy(), ["t2", "q"])


def is_new(row: Any) -> bool:
    """Tell a row's values from the label of a row used."""
    return isinstance(row, Mapping | pd.Series) or hasattr(row, "columns")


def one_row(analysis: Analysis, row: Any, missing: str) -> Floats:
    """Build the design of a single, complete new row."""
    rows = prediction.rows_of(analysis, row, missing)
    if len(rows.x) != 1:
        raise OptionError(f"contributions takes one row, not {len(rows.x):,}.")
    if not rows.complete[0]:
        raise DataError("The row lacks a factor's level, or has a term that is not finite.")
    x: Floats = rows.x[0]
    return x


def position(index: pd.Index, label: Any) -> int:
    """Find the one row used that has this label."""
    is_label = pd.api.types.is_hashable(label) and label in index
    positions = np.atleast_1d(np.arange(len(index))[index.get_loc(label) if is_label else []])
    if len(positions) != 1:
        raise OptionError(
            f"{label!r} is the index label of {len(positions) or 'none'} of the rows in this fit. "
            "Give the label of one, or pass the row itself, as in data.iloc[[0]]."
        )
    return int(positions[0])


def _of_rows_used(analysis: Analysis, responses: list[str], alpha: float) -> pd.DataFrame:
    design = analysis.study.design
    distances = own_distances(analysis, alpha)
    residuals, weights = own_residuals(analysis), design.weights
    predictions = design.y[:, analysis.model.responses] - residuals
    each = zip(error_laws(analysis).laws, predictions.T, residuals.T, strict=True)
    pvalues = np.column_stack([law.pvalues(h, r, weights, among=True) for law, h, r in each])
    columns = _residual_columns(analysis, responses, residuals, pvalues, alpha)
    return _frame(distances, columns, design.index.copy())


def _residual_columns(
    analysis: Analysis, responses: list[str], residuals: Floats, pvalues: Floats, alpha: float
) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name in responses:
        j, suffix = analysis.response_names.index(name), f"[{name}]" * (len(responses) > 1)
        columns[f"resid{suffix}"] = residuals[:, j]
        columns[f"resid_pvalue{suffix}"] = pvalues[:, j]
        columns[f"resid_outlier{suffix}"] = pvalues[:, j] < alpha
    return columns


def _frame(distances: Distances, more: dict[str, Any], index: pd.Index) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for j, name in enumerate(("t2", "q")):
        columns[name] = distances.values[:, j]
        columns[f"{name}_limit"] = distances.limits[:, j]
        columns[f"{name}_pvalue"] = distances.pvalues[:, j]
    columns["outlier"] = pd.Categorical.from_codes(distances.kinds, pd.Index(KINDS))
    return pd.DataFrame(columns | more, index)
