"""Let ``resample`` read new spectra whose wavelengths are not those of the training table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from shrinkstats.errors import DataError
from shrinkstats.formula.axis import wavelengths
from shrinkstats.formula.channels import stretches
from shrinkstats.formula.expressions import Call, Columns, Constant, Evaluator, Expression, Inputs
from shrinkstats.formula.layout import TermLayout
from shrinkstats.formula.tables import SourceTable


def reading(layout: TermLayout, table: SourceTable) -> TermLayout:
    """Point each ``resample`` of columns that the table lacks at the channels that it has."""
    header = layout.header.append(table.names[~np.isin(np.arange(len(table.names)), table.where)])
    in_header = SourceTable(table.frame.set_axis(table.labels, axis=1), header).where
    channels = np.flatnonzero(in_header >= 0)
    axis = wavelengths(header[channels])
    order = np.argsort(axis)[: np.isfinite(axis).sum()]
    channels, axis = channels[order], axis[order]

    def moved(expression: Expression) -> Expression:
        match expression:
            case Call(function="resample", is_users=False, args=(Columns() as old, *rest)):
                if (table.where[old.positions] >= 0).all() or not len(axis):
                    return expression
                method = rest[3] if len(rest) > 3 else expression.keywords.get("method")
                keywords = {} if method is None else {"method": method}
                parts = [
                    Call(expression.label, "resample", onto(old.label, names), keywords)
                    for names in _targets(expression, old, layout.header)
                ]
                return Call(expression.label, "<Join>", tuple(parts))
            case Call():
                return replace(expression, args=tuple(map(moved, expression.args)))
        return expression

    def onto(label: str, names: list[str]) -> tuple[Expression, ...]:
        wanted = wavelengths(names)
        first = np.searchsorted(axis, wanted.min(), side="right") - 1
        last = np.searchsorted(axis, wanted.max())
        if first < 0 or last == len(axis):
            raise DataError(
                f"The fit resamples spectra from {wanted.min():g} to {wanted.max():g}, but the new "
                f"ones cover only {axis[0]:g} to {axis[-1]:g}. Fit on a range that both cover."
            )
        columns = Columns(label, channels[first : max(last + 1, first + 2)], "number", True)
        return columns, Constant("", wanted.tolist())

    variables = {n: replace(v, expression=moved(v.expression)) for n, v in layout.variables.items()}
    return replace(layout, header=header, variables=variables)


def _targets(call: Call, columns: Columns, header: pd.Index) -> list[list[str]]:
    """Give the wavelengths that a call made in training, stretch by stretch."""
    positions = np.unique(columns.positions)
    blank = Inputs(header, positions, np.zeros((1, len(positions))), {}, {})
    return [part.names or [] for part in stretches(Evaluator(blank, {}, {})(call))]
