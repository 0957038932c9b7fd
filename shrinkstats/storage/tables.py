"""A DataFrame as plain values and arrays, with its labels and dtypes."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.errors import UnavailableError
from shrinkstats.formula.cell_codec import CELLS
from shrinkstats.formula.cells import is_categorical
from shrinkstats.tagged import ARRAY_KINDS, UnknownTypeError, require


def dump_table(frame: pd.DataFrame) -> dict[str, Any]:
    """Encode a frame. Columns of one numpy dtype share a matrix, so that wide frames stay quick."""
    by_dtype: dict[np.dtype[Any], list[int]] = {}
    others = []
    for position, dtype in enumerate(frame.dtypes):
        if _is_plain(dtype):
            by_dtype.setdefault(dtype, []).append(position)
        else:
            others.append({"at": position, "column": dump_column(frame.iloc[:, position])})
    return {
        "index": _dump_index(frame.index),
        "header": _dump_index(frame.columns),
        "matrices": [
            {"at": np.array(positions), "values": frame.iloc[:, positions].to_numpy()}
            for positions in by_dtype.values()
        ],
        "others": others,
        "note": str(frame.attrs.get("note", "")),
    }


def load_table(state: dict[str, Any]) -> pd.DataFrame:
    """Undo `dump_table`."""
    pieces = [pd.DataFrame(each["values"], columns=each["at"]) for each in state["matrices"]]
    pieces += [load_column(each["column"]).to_frame(each["at"]) for each in state["others"]]
    require(len({len(piece) for piece in pieces}) == 1)
    frame = pd.concat(pieces, axis=1).sort_index(axis=1)
    frame.index, frame.columns = _load_index(state["index"]), _load_index(state["header"])
    if state["note"]:
        frame.attrs["note"] = str(state["note"])
    return frame


def dump_column(column: pd.Series | pd.Index) -> dict[str, Any]:
    """Encode one column's cells."""
    dtype = column.dtype
    if _is_plain(dtype):
        return {"values": column.to_numpy()}
    if is_categorical(dtype):
        plain = column if isinstance(dtype, pd.CategoricalDtype) else column.astype(object)
        cells = pd.Categorical(plain)
        categories = dump_column(cells.categories.rename(column.name))
        return {"codes": cells.codes, "categories": categories, "ordered": bool(cells.ordered)}
    try:
        codes, distinct = column.array.factorize()
        values = distinct.to_numpy() if dtype.kind in "fiub" else list(distinct)
        return {"codes": codes, "distinct": CELLS.encode(values), "dtype": _dtype_name(dtype)}
    except (TypeError, NotImplementedError) as error:
        what = error if isinstance(error, UnknownTypeError) else "container"
        raise UnavailableError(
            f"The rows cannot be saved, because column {column.name!r} holds a {what}. Drop that "
            "column or turn it into text before fitting, or save without data=True."
        ) from None


def load_column(state: dict[str, Any]) -> pd.Series:
    """Undo `dump_column`."""
    if "values" in state:
        require(state["values"].ndim == 1)
        return pd.Series(state["values"])
    if "categories" in state:
        categories = pd.Index(load_column(state["categories"]))
        return pd.Series(pd.Categorical.from_codes(state["codes"], categories, state["ordered"]))
    require(isinstance(state["dtype"], str) and "dateutil" not in state["dtype"])
    distinct = pd.Series(CELLS.decode(state["distinct"]), dtype=state["dtype"]).array
    return pd.Series(distinct.take(state["codes"], allow_fill=True), dtype=distinct.dtype)


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in ARRAY_KINDS


def _dtype_name(dtype: object) -> str:
    """Name a dtype; one that pandas cannot rebuild from its name gives way to Python objects."""
    try:
        pd.api.types.pandas_dtype(str(dtype))
    except (TypeError, NotImplementedError):
        return "object"
    return str(dtype)


def _dump_index(index: pd.Index) -> dict[str, Any]:
    levels = [dump_column(index.get_level_values(level)) for level in range(index.nlevels)]
    return {"levels": levels, "names": CELLS.encode(list(index.names))}


def _load_index(state: dict[str, Any]) -> pd.Index:
    levels, names = list(map(load_column, state["levels"])), CELLS.decode(state["names"])
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    index: pd.Index = pd.Index(levels[0], name=names[0])
    return index
