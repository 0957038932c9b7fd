"""Build a design from the options, or again from its own table with other rows or options."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from shrinkstats.analysis.options import Options
from shrinkstats.arrays import Ints
from shrinkstats.errors import OptionError
from shrinkstats.formula import Design, build_design
from shrinkstats.formula.build import Builder

Response: TypeAlias = Literal["numeric", "class", "none"]

_DESIGN_OPTIONS = frozenset({"formula", "unpenalized", "missing", "screen", "context"})


def design_of(
    formula: str,
    data: Any,
    options: Options,
    one_hot: bool,
    response: Response,
    only: int | None = None,
) -> Design:
    """Build a design as the shared options ask."""
    return build_design(
        formula,
        data,
        one_hot=one_hot,
        response=response,
        context=options.context,
        missing=options.missing,
        extras=options.row_values(),
        unpenalized=options.unpenalized,
        only=only,
        screen=options.screen,
    )


def rebuilt(design: Design, drop: Any, options: Options, changed: Mapping[str, Any]) -> Design:
    """Leave out the rows labelled ``drop``, and apply the options or formula in ``changed``."""
    builder, by_row = _builder(design), options.row_values()
    dropped = labelled_rows(builder.table.frame.index, drop)
    if not _DESIGN_OPTIONS.union(by_row, builder.extras).isdisjoint(changed):
        again = Builder.of(
            changed.get("formula", builder.formula),
            builder.table,
            builder.one_hot,
            builder.response,
            options.context if "context" in changed else builder.context,
            options.missing,
            {name: v if name in changed else builder.extras[name] for name, v in by_row.items()},
            options.unpenalized,
        )
        # A column that held weights or groups must not come back as a predictor through `.`.
        reserved = sorted({*builder.reserved, *again.reserved})
        only, joins = (None, True) if "formula" in changed else (builder.only, builder.joins)
        builder = replace(again, reserved=reserved, only=only, joins=joins)
    elif not len(dropped):
        return design
    with builder.hinting():
        # Other weights or groups may bring in rows that the screen has not seen.
        screen = options.screen and builder is not design.builder
        return builder.build(np.union1d(design.excluded, dropped), screen)


def with_extras_of(design: Design, other: Design) -> Design:
    """Give a design the weights, groups and fold labels of another that uses the same rows."""
    builder, extras = _builder(design), _builder(other).extras
    index = builder.table.frame.index
    if not index.equals(_builder(other).table.frame.index):
        extras = {
            name: pd.Series(values, design.positions).reindex(range(len(index))).set_axis(index)
            for name, values in other.extras.items()
        }
    return replace(design, extras=other.extras, builder=replace(builder, extras=extras))


def newly_excluded(before: Design, after: Design) -> list[str]:
    """List the labels of the rows that only the second design was told to leave out."""
    positions = np.setdiff1d(after.excluded, before.excluded)
    return [str(label) for label in _builder(after).table.frame.index[positions].unique()]


def labelled_rows(index: pd.Index, labels: Any) -> Ints:
    """Find rows as ``.loc`` does, so a date may be text and a key may give only the first level."""
    if labels is None:
        return np.zeros(0, dtype=int)
    is_one = not pd.api.types.is_list_like(labels) or (
        index.nlevels > 1 and isinstance(labels, tuple)
    )
    found, known, exact = np.zeros(len(index), dtype=bool), set(index), []
    for label in [labels] if is_one else labels:
        if isinstance(label, bool | np.bool_):
            raise OptionError("drop takes index labels, not a mask; give data.index[mask].")
        if not pd.api.types.is_hashable(label) or label not in index:
            raise OptionError(f"drop names {label!r}, which is not the index label of a row.")
        if label in known:
            exact.append(label)
        else:
            found[index.get_loc(label)] = True
    return np.flatnonzero(found | index.isin(exact))


def _builder(design: Design) -> Builder:
    assert design.builder is not None
    return design.builder
