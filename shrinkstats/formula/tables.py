"""Take any supported table as a DataFrame, and read its numbers in blocks, by position."""

import math
import sys
from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError
from shrinkstats.formula.cells import NUMBER, to_numbers
from shrinkstats.formula.limits import check_memory
from shrinkstats.formula.ownership import KeptTable
from shrinkstats.problem.threads import one_thread

_FLOAT64 = np.dtype(np.float64)
_FEW_COLUMNS = 32
_FEW_ROWS = 512
_COPIED_CELLS = 2**18
_NEVER_THREADED = 9000
CACHE_CELLS = 2**16


def is_dask(data: Any) -> bool:
    """Tell whether this is a Dask DataFrame, without importing Dask."""
    return isinstance(data, getattr(sys.modules.get("dask.dataframe"), "DataFrame", ()))


def as_frame(data: Any) -> pd.DataFrame:
    """Return a pandas, polars or Arrow table, or a dict of columns, as a DataFrame.

    In a dict, a matrix ``X`` becomes the columns ``X[0]``, ``X[1]``, ..., which a formula
    can name together as ``X``. A Series, or a dict of single values, is one row.

    Examples
    --------
    >>> list(as_frame({"y": [1, 2], "X": [[1, 2], [3, 4]]}))
    ['y', 'X[0]', 'X[1]']
    """
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame().T.infer_objects()
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pd.DataFrame(data)
    if is_dask(data):
        raise DataError(
            "This needs the rows in memory, so it does not take a Dask frame. Pass "
            "data.compute(), or a part such as data.sample(frac=0.01).compute()."
        )
    if isinstance(data, getattr(sys.modules.get("polars"), "DataFrame", ())):
        # Its own to_pandas needs pyarrow.
        return pd.DataFrame({column.name: _from_polars(column) for column in cast(Any, data)})
    if hasattr(data, "to_pandas") and isinstance(frame := data.to_pandas(), pd.DataFrame):
        return frame
    raise DataError(
        f"The data must be a pandas, polars or Arrow table or a dict of columns, not "
        f"{type(data).__name__}. Read a file with pandas first; pass arrays as {{'y': y, 'X': X}}."
    )


def _from_polars(column: Any) -> Any:
    polars = sys.modules["polars"]
    if column.dtype == polars.Enum:
        return pd.Categorical(column.to_numpy(), column.dtype.categories.to_list(), ordered=True)
    if column.dtype == polars.Categorical:
        return pd.Categorical(
            column.to_numpy(), column.drop_nulls().unique(maintain_order=True).to_list()
        )
    if column.dtype.is_nested():
        return pd.Series(column.to_list(), dtype=object)
    if zone := getattr(column.dtype, "time_zone", None):
        return pd.DatetimeIndex(column.to_numpy(), tz="UTC").tz_convert(zone)
    return column.to_numpy()


def _from_mapping(data: Mapping[Any, Any]) -> pd.DataFrame:
    parts = {name: _named_part(name, value) for name, value in data.items()}
    indexed = [name for name in data if isinstance(data[name], pd.Series | pd.DataFrame)]
    sized = indexed or [name for name in data if not pd.api.types.is_scalar(data[name])]
    if not parts:
        raise DataError("The data has no columns.")
    first = sized[0] if sized else next(iter(parts))
    index = parts[first].index
    for name, part in parts.items():
        if pd.api.types.is_scalar(data[name]):
            part = part.iloc[np.zeros(len(index), dtype=int)]
        if len(part) != len(index):
            sheets = all(isinstance(value, pd.DataFrame) for value in data.values())
            raise DataError(
                f"{name!r} has {len(part)} rows, but {first!r} has {len(index)}."
                + f" If these are a workbook's sheets, pass one, as in data[{name!r}]." * sheets
            )
        if name in indexed and not part.index.equals(index):
            raise DataError(f"{name!r} and {first!r} have different indexes. Align them first.")
        parts[name] = part.set_axis(index)
    return pd.concat(parts.values(), axis=1)


def _named_part(name: Any, value: Any) -> pd.DataFrame:
    if pd.api.types.is_scalar(value):
        value = [value]
    elif hasattr(value, "toarray"):  # a scipy sparse matrix
        remedy = "Pass fewer of its rows or columns."
        check_memory(value.shape[0], math.prod(value.shape[1:]), f"Made dense, {name!r}", remedy)
        value = value.toarray()
    elif type(value).__module__.startswith("polars."):
        value = (
            as_frame(value) if hasattr(value, "columns") else pd.Series(_from_polars(value)).array
        )
    try:
        part = pd.DataFrame(value)
    except ValueError:
        raise DataError(f"{name!r} must be a column or a matrix with a row a sample.") from None
    if part.shape[1] <= 1 and np.ndim(value) == 1:
        return part.set_axis([name], axis=1) if part.shape[1] else pd.DataFrame({name: []})
    return part.set_axis([f"{name}[{label}]" for label in part.columns], axis=1)


def header_of(frame: pd.DataFrame) -> tuple[pd.Index, dict[int, str]]:
    """Return the column names as unique strings, and by position the names that were repeated."""
    header = frame.columns
    if isinstance(header, pd.MultiIndex):
        raise DataError(
            "The table has several rows of column names. Keep one, as with "
            "data.droplevel(1, axis=1)."
        )
    if not isinstance(header.dtype, pd.StringDtype) or header.hasnans:
        header = pd.Index([str(name) for name in header.tolist()], dtype="str")
    if header.is_unique:
        return header, {}
    names = header.tolist()
    repeated = {at: names[at] for at in np.flatnonzero(header.duplicated(keep=False)).tolist()}
    for at in np.flatnonzero(header.duplicated()):
        names[at] += f" (repeated in column {at + 1})"
    return pd.Index(names, dtype="str"), repeated


def _places(header: pd.Index, names: pd.Index) -> Ints:
    """Find a header's columns among ``names``, or -1. The names 1100 and 1100.0 are the same."""
    where = names.get_indexer(header)
    is_spare = np.ones(len(names), dtype=bool)
    is_spare[where[where >= 0]] = False
    if (where < 0).any() and is_spare.any():
        by_number: dict[str, int] = {}
        for at, name in zip(np.flatnonzero(is_spare), names[is_spare].tolist(), strict=True):
            if number := _as_number(name):
                by_number[number] = -1 if number in by_number else int(at)
        if by_number:
            where[where < 0] = [by_number.get(_as_number(n), -1) for n in header[where < 0]]
    return where


def _as_number(name: str) -> str:
    return f"{float(name.replace(',', '.')):.12g}" if NUMBER.fullmatch(name.strip()) else ""


def dtype_kinds(frame: pd.DataFrame) -> dict[int, str]:
    """Return, by position, the dtype kind of each column that is not integer or floating."""
    dtypes = frame.dtypes.tolist()
    if dtypes.count(_FLOAT64) == len(dtypes):
        return {}
    return {at: dtype.kind for at, dtype in enumerate(dtypes) if dtype.kind not in "fiu"}


def row_label(index: pd.Index, position: int | np.integer[Any]) -> str:
    """Return a row's label as a message shows it."""
    return repr(index[position : position + 1].tolist()[0])


def as_slice(positions: Ints) -> Ints | slice:
    """Return consecutive positions as a slice, which selects without copying."""
    if len(positions) and (positions[1:] - positions[:-1] == 1).all():
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions


def finite_rows(values: Floats) -> Bools:
    """Return which rows are finite throughout, without a temporary of the full size."""
    if values.shape[1] == 1:
        return np.isfinite(values[:, 0])
    with np.errstate(all="ignore"), one_thread(values.size > _NEVER_THREADED):
        # The small weight keeps sums of large finite values from overflowing.
        finite: Bools = np.isfinite(values @ np.full(values.shape[1], 2.0**-40))
    return finite


class SourceTable:
    """A frame whose columns go by their positions in the training header.

    It follows later edits to the user's data until `detach` is called. ``kinds`` and ``is_other``
    tell which of the frame's columns are neither integer nor floating.
    """

    def __init__(self, frame: pd.DataFrame, header: pd.Index | None = None) -> None:
        self.names, self.repeated = header_of(frame)
        self.header = self.names if header is None else header
        same = self.header is self.names or self.header.equals(self.names)
        self.where = np.arange(len(self.names)) if same else _places(self.header, self.names)
        self.kinds = dtype_kinds(frame)
        self.labels = frame.columns
        self.attrs = dict(frame.attrs)
        self._frame: pd.DataFrame | KeptTable = _numbered(frame)
        self.is_other = np.zeros(len(self.names), dtype=bool)
        self.is_other[list(self.kinds)] = True
        self._non_numeric = [at for at, kind in self.kinds.items() if kind != "b"]

    @property
    def frame(self) -> pd.DataFrame:
        """The table, with numbered columns."""
        if isinstance(frame := self._frame, KeptTable):
            frame = self._frame = frame.frame()
        return frame

    def detach(self, x: Floats, keep: Bools, plain: Ints, plain_at: Ints, used: list[int]) -> None:
        """Stop sharing memory with the user's data, whose rows ``keep`` gave the design ``x``."""
        frame = self.frame
        for cached in ("_blanked", "_is_apart", "_small"):
            self.__dict__.pop(cached, None)
        is_small = frame.size <= _COPIED_CELLS
        self._frame = (
            frame.copy() if is_small else KeptTable.of(frame, x, keep, plain, plain_at, used)
        )

    def position(self, name: str) -> int:
        """Find a column that the header has."""
        return cast(int, self.header.get_loc(name))

    def column(self, position: int) -> pd.Series:
        """Return one column as it is, under its name."""
        self._check_not_repeated(self.where[[position]])
        column: pd.Series = self.frame[self.where[position]].copy(deep=False)
        column.name = self.header[position]
        return column

    def numbers(self, positions: Ints, rows: slice | None = None) -> Floats:
        """Return columns as float64, NaN where missing: a read-only view where possible."""
        if not len(positions):
            return np.empty((len(self.frame.index[rows or slice(None)]), 0))
        where = self.where[positions]
        self._check_not_repeated(where)
        if self._small is not None:
            return self._small[rows or slice(None), as_slice(where)]
        objects = np.flatnonzero(np.isin(where, self._non_numeric)) if self.kinds else where[:0]
        if not len(objects) and self._is_quicker_whole(len(where)):
            whole = self._blanked if rows is None else self._blanked.iloc[rows]
            return _floats(whole)[:, as_slice(where)]
        part = (self.frame if rows is None else self.frame.iloc[rows]).iloc[:, as_slice(where)]
        part = part.copy(deep=False) if len(objects) else part
        for at in objects.tolist():
            part.isetitem(at, to_numbers(part.iloc[:, at].rename(self.names[where[at]])))
        return _floats(part)

    def _check_not_repeated(self, where: Ints) -> None:
        if self.repeated and (found := self.repeated.keys() & where.tolist()):
            name = self.repeated[min(found)]
            raise DataError(f"More than one column is named {name!r}. Rename or drop one.")

    def _is_quicker_whole(self, n_wanted: int) -> bool:
        """Whether to convert every column and select in numpy, as pandas selects slowly."""
        n_columns = len(self.names)
        if n_columns <= _FEW_COLUMNS or n_wanted < n_columns / 2:
            return False
        return len(self._non_numeric) <= _FEW_COLUMNS and self._is_apart

    @cached_property
    def _is_apart(self) -> bool:
        return _stores_columns_apart(self.frame)

    @cached_property
    def _small(self) -> Floats | None:
        """All the numbers of a small table that has nothing else."""
        if self.kinds or self.frame.size > CACHE_CELLS:
            return None
        values = _floats(self.frame).view()
        values.flags.writeable = False
        return values

    @cached_property
    def _blanked(self) -> pd.DataFrame:
        return _with_zeros(self.frame, self._non_numeric)


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame with numbered columns, the quickest to select.

    pandas visits each column that is stored apart in every operation, so those of a short, wide
    frame are joined once and for all.
    """
    n_rows, n_columns = frame.shape
    if n_rows <= _FEW_ROWS and n_columns > _FEW_COLUMNS and _stores_columns_apart(frame):
        dtypes = frame.dtypes.tolist()
        others = [at for at, dtype in enumerate(dtypes) if dtype != _FLOAT64]
        if len(others) <= _FEW_COLUMNS:
            non_numeric = [at for at in others if dtypes[at].kind not in "fiub"]
            values = _floats(_with_zeros(frame, non_numeric), copy=True)
            joined = pd.DataFrame(values, frame.index, copy=False)
            for at in others:
                joined.isetitem(at, frame.iloc[:, at])  # type: ignore[arg-type]
            joined.attrs = frame.attrs
            return joined
    numbered = frame.copy(deep=False)
    numbered.columns = pd.RangeIndex(n_columns)
    return numbered


def _stores_columns_apart(frame: pd.DataFrame) -> bool:
    """Judge from two neighbours whether each column is an array of its own, as after read_csv."""
    left, right = (frame.iloc[:, frame.shape[1] // 2 + step].to_numpy() for step in (0, 1))
    return left.base is None or left.base is not right.base


def _with_zeros(frame: pd.DataFrame, positions: list[int]) -> pd.DataFrame:
    blanked = frame.copy(deep=False) if positions else frame
    for at in positions:
        blanked.isetitem(at, np.zeros(len(blanked)))
    return blanked


def _floats(frame: pd.DataFrame, copy: bool = False) -> Floats:
    values: Floats = frame.to_numpy(dtype=np.float64, copy=copy, na_value=np.nan)
    return values
