"""The responses one by one, for fits in which each may use the rows where it is known."""

from dataclasses import replace

import numpy as np

from shrinkstats.arrays import Bools
from shrinkstats.formula.expressions import Columns, Expression, Inputs
from shrinkstats.formula.tables import SourceTable


def one_by_one(responses: list[Expression]) -> list[Expression]:
    """Take apart the selectors among the responses. A call stays whole, however wide."""
    pieces: list[Expression] = []
    for each in responses:
        if isinstance(each, Columns) and len(each.positions) > 1:
            pieces += [replace(each, positions=at, breaks=()) for at in each.positions[:, None]]
        else:
            pieces.append(each)
    return pieces


def known_rows(table: SourceTable, responses: list[Expression]) -> Bools:
    """Tell in which rows each of `one_by_one` is known, (responses, rows)."""
    return np.array([Inputs.read(table, [each]).complete() for each in one_by_one(responses)])
