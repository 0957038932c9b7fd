"""A recipe's fields as JSON values and numeric arrays, and back.

A state is untrusted. It can name only the classes in ``_CODEC``, the functions that formulas
have anyway, and functions that the caller passes in the context.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from shrinkstats.errors import ModelFileError, OptionError, UnavailableError
from shrinkstats.formula.blocks import BlockKind, TermBlock
from shrinkstats.formula.cell_codec import CELL_TYPES
from shrinkstats.formula.expressions import Call, Columns, Constant, Kind, columns_read, walk
from shrinkstats.formula.filling import Filling, fillable
from shrinkstats.formula.functions import FUNCTIONS
from shrinkstats.formula.layout import Product, TermLayout, piece_width
from shrinkstats.formula.variables import Variable
from shrinkstats.inference.imputation import Covariance
from shrinkstats.tagged import Codec, Custom, UnknownTypeError, require


def _header(names: Any) -> pd.Index:
    require(all(isinstance(name, str) for name in names))
    header: pd.Index = pd.Index(names, dtype="str")
    return header


_CODEC = Codec(
    {
        "Call": Call,
        "Columns": Columns,
        "Constant": Constant,
        "Covariance": Covariance,
        "Filling": Filling,
        "Layout": TermLayout,
        "Product": Product,
        "TermBlock": TermBlock,
        "Variable": Variable,
    },
    {"index": Custom(pd.Index, pd.Index.tolist, _header), **CELL_TYPES},
)
_FIELD_TYPES = {
    "formula": str,
    "intercept": bool,
    "layout": TermLayout,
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
    try:
        return {name: _CODEC.encode(value) for name, value in fields.items()}
    except UnknownTypeError as error:
        raise UnavailableError(
            f"The formula cannot be saved, because it holds a {error} from context=. "
            "Only numbers, text, lists and numeric arrays can be saved; pickle the fit instead."
        ) from None


def load(state: Any, context: Mapping[str, Any]) -> dict[str, Any]:
    """Decode and check a recipe's fields."""
    try:
        fields = {name: _CODEC.decode(state[name]) for name in _FIELD_TYPES}
        require(all(isinstance(fields[name], kind) for name, kind in _FIELD_TYPES.items()))
        _check_expressions(fields)
        _check_layout(fields["layout"])
        if filling := _CODEC.decode(state.get("filling")):
            _check_filling(filling, fields["layout"])
            fields["filling"] = filling
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ModelFileError(f"The saved formula is damaged: {error!r:.200}") from None
    for name in fields["functions"]:
        if not callable(context.get(name)):
            raise OptionError(
                f"The formula uses your function {name!r}, which is not saved with it. "
                f"Pass it again, as context={{{name!r}: {name}}}."
            )
    return fields | {"functions": {name: context[name] for name in fields["functions"]}}


def _variables(fields: dict[str, Any]) -> list[Variable]:
    return [*fields["responses"], *fields["offsets"], *fields["layout"].variables.values()]


def _expressions(fields: dict[str, Any]) -> list[Any]:
    return [variable.expression for variable in _variables(fields)]


def _are_positions(values: Any, size: int) -> bool:
    return bool(
        values.ndim == 1 and values.dtype.kind == "i" and ((values >= 0) & (values < size)).all()
    )


def _check_expressions(fields: dict[str, Any]) -> None:
    require(all(isinstance(name, str) for name in fields["functions"]))
    for states in (fields["states"], fields["fixed_states"]):
        require(all(isinstance(state, dict) for state in states.values()))
    for variable in _variables(fields):
        require(len(variable.labels()) == variable.width() and 0 <= variable.magnitude < np.inf)
        if variable.contrasts is not None:
            require(variable.contrasts.shape == (variable.width(), variable.width(full=False)))
    for node in walk(_expressions(fields)):
        require(isinstance(node, Call | Columns | Constant) and isinstance(node.label, str))
        if isinstance(node, Columns):
            require(_are_positions(node.positions, len(fields["layout"].header)))
            require(len(node.positions) and node.kind in get_args(Kind))
        elif isinstance(node, Call):
            if node.function not in (fields["functions"] if node.is_users else FUNCTIONS):
                raise ValueError(f"it calls the unknown function {node.function!r}")
            require(not any(name.startswith("_") for name in node.keywords))


def _check_layout(layout: TermLayout) -> None:
    """Check that every column is filled exactly once."""
    require(isinstance(layout.header, pd.Index))
    require(layout.unpenalized.dtype == bool and layout.unpenalized.ndim == 1)
    require(_are_positions(layout.plain, len(layout.header)))
    require(_are_positions(layout.plain_at, layout.n_columns))
    require(len(layout.plain) == len(layout.plain_at) and (np.diff(layout.plain_at) > 0).all())
    filled = np.bincount(layout.plain_at, minlength=layout.n_columns)
    for product in layout.products:
        width = sum(piece_width(piece, layout.variables) for piece in product.pieces)
        require(0 <= product.start < product.start + width == product.stop <= layout.n_columns)
        require(all(product.pieces) and product.variables)
        require(set(product.variables) <= layout.variables.keys())
        filled[product.start : product.stop] += 1
    require((filled == 1).all())
    for block in layout.blocks:
        require(isinstance(block.name, str) and block.kind in get_args(BlockKind))
        require(len(block.columns) and _are_positions(block.columns, layout.n_columns))


def _check_filling(filling: Filling, layout: TermLayout) -> None:
    found, shape = filling.covariance, filling.positions.shape
    require(_are_positions(filling.positions, len(layout.header)))
    require(np.array_equal(filling.positions, fillable(layout.plain, layout.expressions)))
    require(filling.logged.dtype == bool and 0 < filling.noise < np.inf)
    require({filling.logged.shape, found.center.shape, found.scale.shape} == {shape})
    require(found.least.shape == shape and found.eigenvalues.ndim == 1 and len(found.eigenvalues))
    require(found.root.shape == (*shape, len(found.eigenvalues)))
