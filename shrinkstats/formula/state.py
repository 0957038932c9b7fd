"""A recipe's fields as JSON values and numeric arrays, and back.

A state is untrusted. It can name only the classes in ``_CLASSES``, the functions that formulas
have anyway, and functions that the caller passes in the context.
"""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.errors import ModelFileError, OptionError, UnavailableError
from shrinkstats.formula.expressions import Call, Columns, Constant, columns_read, walk
from shrinkstats.formula.functions import FUNCTIONS
from shrinkstats.formula.layout import Layout, Product, piece_width
from shrinkstats.formula.variables import Variable

_CLASSES: dict[str, Any] = {
    kind.__name__: kind for kind in (Call, Columns, Constant, Layout, Product, Variable)
}
_FIELD_TYPES = {
    "formula": str,
    "intercept": bool,
    "layout": Layout,
    "responses": list,
    "offsets": list,
    "states": dict,
    "fixed_states": dict,
    "functions": list,
}


def dump(fields: dict[str, Any]) -> dict[str, Any]:
    """Encode a recipe's fields, leaving out the names of the columns that it does not use."""
    layout = fields["layout"]
    is_used = np.zeros(len(layout.header), dtype=bool)
    is_used[layout.plain] = is_used[columns_read(_expressions(fields))] = True
    layout = dataclasses.replace(layout, header=layout.header.where(is_used, ""))
    fields = fields | {"layout": layout, "functions": list(fields["functions"])}
    return {name: _encode(value) for name, value in fields.items()}


def load(state: Any, context: Mapping[str, Any]) -> dict[str, Any]:
    """Decode and check a recipe's fields."""
    try:
        fields = {name: _decode(state[name]) for name in _FIELD_TYPES}
        _require(all(isinstance(fields[name], kind) for name, kind in _FIELD_TYPES.items()))
        _check_expressions(fields)
        _check_layout(fields["layout"])
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ModelFileError(f"The saved formula is damaged: {error!r:.200}") from None
    for name in fields["functions"]:
        if not callable(context.get(name)):
            raise OptionError(
                f"The formula uses your function {name!r}, which is not saved with it. "
                f"Pass it again, as context={{{name!r}: {name}}}."
            )
    return fields | {"functions": {name: context[name] for name in fields["functions"]}}


def _encode(value: Any) -> Any:
    """Return JSON scalars, lists and arrays as they are, and all else as ``{type: content}``."""
    match value:
        case np.generic():
            return _encode(value.item())
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case None | str() | int() | float():
            return value
        case np.ndarray() if value.dtype.kind in "fiub":
            return value
        case pd.Index():
            return {"index": value.tolist()}
        case list():
            return [_encode(item) for item in value]
        case dict():
            return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
        case Product():
            return {"Product": {name: _encode(item) for name, item in value._asdict().items()}}
        case tuple():
            return {"tuple": [_encode(item) for item in value]}
        case Call() | Columns() | Constant() | Layout() | Variable():
            names = [field.name for field in dataclasses.fields(value)]
            return {type(value).__name__: {name: _encode(getattr(value, name)) for name in names}}
    raise UnavailableError(
        f"The formula cannot be saved, because it holds a {type(value).__name__} from context=. "
        "Only numbers, text, lists and numeric arrays can be saved; pickle the fit instead."
    )


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return [_decode(item) for item in value]
    if isinstance(value, np.ndarray):
        _require(value.dtype.kind in "fiub")
        return value
    if not isinstance(value, dict):
        _require(value is None or isinstance(value, str | int | float))
        return value
    ((kind, content),) = value.items()
    match kind:
        case "float":
            return float(content)
        case "index":
            _require(all(isinstance(name, str) for name in content))
            return pd.Index(content, dtype="str")
        case "dict":
            return {_decode(key): _decode(item) for key, item in content}
        case "tuple":
            return tuple(_decode(item) for item in content)
    return _CLASSES[kind](**{name: _decode(item) for name, item in content.items()})


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("a field has the wrong type or range")


def _variables(fields: dict[str, Any]) -> list[Variable]:
    return [*fields["responses"], *fields["offsets"], *fields["layout"].variables.values()]


def _expressions(fields: dict[str, Any]) -> list[Any]:
    return [variable.expression for variable in _variables(fields)]


def _are_positions(values: Any, size: int) -> bool:
    return bool(
        values.ndim == 1 and values.dtype.kind == "i" and ((values >= 0) & (values < size)).all()
    )


def _check_expressions(fields: dict[str, Any]) -> None:
    _require(all(isinstance(name, str) for name in fields["functions"]))
    for states in (fields["states"], fields["fixed_states"]):
        _require(all(isinstance(state, dict) for state in states.values()))
    for variable in _variables(fields):
        _require(len(variable.labels()) == variable.width())
        if variable.contrasts is not None:
            _require(variable.contrasts.shape == (variable.width(), variable.width(full=False)))
    for node in walk(_expressions(fields)):
        _require(isinstance(node, Call | Columns | Constant) and isinstance(node.label, str))
        if isinstance(node, Columns):
            _require(_are_positions(node.positions, len(fields["layout"].header)))
            _require(len(node.positions) and node.kind in ("number", "boolean", "factor", "cells"))
        elif isinstance(node, Call):
            if node.function not in (fields["functions"] if node.is_users else FUNCTIONS):
                raise ValueError(f"it calls the unknown function {node.function!r}")
            _require(not any(name.startswith("_") for name in node.keywords))


def _check_layout(layout: Layout) -> None:
    """Check that every column is filled exactly once."""
    _require(isinstance(layout.header, pd.Index))
    _require(layout.unpenalized.dtype == bool and layout.unpenalized.ndim == 1)
    _require(_are_positions(layout.plain, len(layout.header)))
    _require(_are_positions(layout.plain_at, layout.n_columns))
    _require(len(layout.plain) == len(layout.plain_at) and (np.diff(layout.plain_at) > 0).all())
    filled = np.bincount(layout.plain_at, minlength=layout.n_columns)
    for product in layout.products:
        width = sum(piece_width(piece, layout.variables) for piece in product.pieces)
        _require(0 <= product.start < product.start + width == product.stop <= layout.n_columns)
        _require(all(product.pieces) and product.variables)
        _require(set(product.variables) <= layout.variables.keys())
        filled[product.start : product.stop] += 1
    _require((filled == 1).all())
