"""Read the samples that a fit is adjusted or transferred by."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.new_rows.corrections import Standards
from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError
from shrinkstats.formula import NewRows, as_frame
from shrinkstats.results import new_rows

_FEWEST = 3


def with_references(analysis: Analysis, standards: Any, weights: Any) -> Standards:
    """Read standards whose responses are known. Incomplete ones are left out."""
    table, recipe = as_frame(standards), analysis.recipe
    if (y := recipe.response(table)) is None:
        raise DataError(
            f"adjust needs standards with the columns of {', '.join(recipe.response_names)}. If "
            "they were measured on both instruments, use transfer(source=, target=) instead."
        )
    rows, y = recipe.transform(table), y[:, analysis.model.responses]
    weights, offset = new_rows.weights_of(analysis, table, table, weights), _offset_of(rows)
    kept = rows.complete & np.isfinite(y).all(axis=1) & np.isfinite(weights)
    units = _units(analysis, table, kept)
    return Standards(rows.x[kept], offset[kept], (y - offset[:, None])[kept], weights[kept], units)


def paired(analysis: Analysis, source: Any, target: Any) -> Standards:
    """Read the same samples as measured on two instruments. Incomplete pairs are left out."""
    source, recipe = as_frame(source), analysis.recipe
    target = _in_order(analysis, source, as_frame(target))
    first, second = recipe.transform(source), recipe.transform(target)
    kept = first.complete & second.complete
    units, coefficients = _units(analysis, source, kept), estimate(analysis).coefficients
    x, offset = first.x[kept], _offset_of(second)[kept]
    wanted = x @ coefficients[1:] + coefficients[0] + (_offset_of(first)[kept] - offset)[:, None]
    return Standards(second.x[kept], offset, wanted, np.ones(len(x)), units, x)


def _in_order(analysis: Analysis, source: pd.DataFrame, target: pd.DataFrame) -> pd.DataFrame:
    """Match the target's rows to the source's: by label if they share labels, else by position."""
    if len(source) != len(target):
        raise DataError(
            f"source has {len(source):,} rows and target has {len(target):,}, but they must be "
            "the same samples, a row for each in the same order."
        )
    if target.index.is_unique and set(source.index) == set(target.index):
        target = target.loc[source.index]
    first, second = (analysis.recipe.response(table) for table in (source, target))
    if first is not None and second is not None:
        is_shuffled = np.array_equal(np.sort(first, 0), np.sort(second, 0), equal_nan=True)
        if is_shuffled and not np.array_equal(first, second, equal_nan=True):
            raise DataError(
                "source and target have the same responses in different orders, so their rows are "
                "not pairs. Put the sample's name in the index of both, with set_index()."
            )
    return target


def _units(analysis: Analysis, table: pd.DataFrame, kept: Bools) -> Ints:
    """Number the distinct samples. Rows that share a group, or their responses, count as one."""
    units = pd.factorize(new_rows.units_of(analysis, table)[kept])[0]
    y = analysis.recipe.response(table)
    if y is not None and np.isfinite(y[kept]).all():
        by_response = pd.factorize(np.unique(y[kept], axis=0, return_inverse=True)[1].ravel())[0]
        if _FEWEST <= len(set(by_response)) < len(set(units)):
            units = by_response
    if (count := len(set(units))) < _FEWEST:
        raise DataError(
            f"A correction is checked on standards that it leaves out, so it needs at least "
            f"{_FEWEST} distinct samples with no missing value; for "
            f"{', '.join(analysis.response_names)} there are {count}."
        )
    return units


def _offset_of(rows: NewRows) -> Floats:
    return np.zeros(len(rows.x)) if rows.offset is None else rows.offset
