"""Read the order of the rows in time, from a column, the index, or the labels of groups."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints
from shrinkstats.errors import OptionError
from shrinkstats.formula.design import Design

_DATES = frozenset({"datetime64", "datetime", "date", "period", "timedelta64", "timedelta"})
_NUMBERS = frozenset({"integer", "floating", "mixed-integer-float", "decimal"})


def column_times(design: Design) -> Ints:
    """Rank the rows by the ``time`` option. Equal times have equal ranks, and none is skipped."""
    assert design.builder is not None
    column = design.builder.extras["time"].iloc[design.positions]
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        return _ranks(column)
    if (ranks := label_times(column, numbers=True)) is None:
        raise OptionError(
            f"time must hold dates, numbers or ordered categories, but it holds values such as "
            f"{column.iloc[0]!r:.40}. Convert them, as with pd.to_datetime(column, dayfirst=True); "
            "only text such as '2024-03-31' is read as it stands."
        )
    return ranks


def index_times(index: pd.Index) -> Ints | None:
    """Rank the rows by an index of dates or periods, or by the first such level of it."""
    levels = (index.get_level_values(level) for level in range(index.nlevels))
    dates = next((level for level in levels if is_dates(level)), None)
    return None if dates is None or dates.hasnans else _ranks(dates)


def is_dates(values: pd.Index | pd.Series) -> bool:
    """Tell whether these are dates, periods or durations."""
    return pd.api.types.infer_dtype(values) in _DATES


def label_times(labels: Any, *, numbers: bool) -> Ints | None:
    """Rank dates, also in ISO text, and numbers if asked; give None for any other labels."""
    codes, distinct = pd.factorize(pd.Series(labels))
    values = pd.Series(distinct.to_numpy())
    kind = pd.api.types.infer_dtype(values)
    if kind == "string":
        values = pd.to_datetime(values, format="ISO8601", errors="coerce", utc=True)
    elif kind not in _DATES and not (numbers and kind in _NUMBERS):
        return None
    return None if values.hasnans else _ranks(values)[codes]


def in_runs(labels: Any) -> bool:
    """Tell whether each label's rows are next to each other."""
    return bool((np.diff(pd.factorize(pd.Series(labels))[0]) >= 0).all())


def _ranks(values: pd.Index | pd.Series) -> Ints:
    ranks: Ints = pd.factorize(values, sort=True)[0]
    return ranks
