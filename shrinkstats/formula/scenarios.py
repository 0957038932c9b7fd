"""What the design would be if some of the table's columns had other values.

An effect compares two such scenarios. They need only a recipe and a table, so any family of models
can use them: a linear one through their mean designs, and others row by row.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.formula.cells import to_factor
from shrinkstats.formula.expressions import columns_read
from shrinkstats.formula.movable import expressions_of, factor_of
from shrinkstats.formula.recipe import NewRows, Recipe
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.values import Factor

# New values of some columns, by position in the training header: one for all rows, or one a row.
Scenario = dict[int, Any]
_MOST_NAMED = 4


class Change(NamedTuple):
    """Two scenarios to compare, with a name for the effect and words for what moves."""

    name: str
    words: str
    before: Scenario
    after: Scenario


class Effects(NamedTuple):
    """Effects on a linear predictor: ``functions @ coefficients + offsets``, intercept first."""

    names: list[str]
    words: list[str]
    functions: Floats
    offsets: Floats


class Scenarios:
    """The complete rows of a table, as a recipe reads them."""

    def __init__(self, recipe: Recipe, table: pd.DataFrame) -> None:
        self.recipe, self.complete = recipe, recipe.transform(table).complete
        if not self.complete.any():
            raise OptionError("An effect is averaged over complete rows, and there are none.")
        self._frame = table if self.complete.all() else table[self.complete]
        self._table = SourceTable(self._frame, recipe.layout.header)

    def rows(self, scenario: Scenario) -> NewRows:
        """Give the design of the rows, with these values in place of their own."""
        frame = self._frame.copy(deep=False)
        for column, values in scenario.items():
            frame.isetitem(int(self._table.where[column]), np.broadcast_to(values, len(frame)))
        rows = self.recipe.transform(frame)
        if not rows.complete.all():
            raise OptionError(
                f"With {self.name(np.array(list(scenario)))} moved so, the formula has no value "
                f"for {np.count_nonzero(~rows.complete):,} rows, as with the logarithm of a "
                "negative number. Use a smaller step, or by='iqr'."
            )
        return rows

    def mean(self, scenario: Scenario) -> Floats:
        """Give a zero for the intercept, the means of the design's columns, and the offset's."""
        rows = self.rows(scenario)
        offset = 0.0 if rows.offset is None else rows.offset.mean()
        return np.hstack([0.0, rows.x.mean(axis=0), offset])

    def numbers(self, column: int) -> Floats:
        """Give a column's values; NaN for a gap, and minus infinity for one below a limit."""
        cells = self._table.column(column)
        values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        is_below = cells.notna().to_numpy() & np.isnan(values)
        return np.where(is_below, -np.inf, values)

    def levels(self, column: int) -> tuple[dict[str, Any], Ints]:
        """Give a cell of each level by its name, the reference first, and each row's level."""
        cells, known = self._table.column(column), factor_of(self.recipe, column)
        factor = to_factor(cells)
        levels = (known and known[1].levels) or factor.used_levels()
        codes = factor.recoded(levels)[0]
        present, first, codes = np.unique(codes, return_index=True, return_inverse=True)
        examples = (cells.iloc[[row]].to_numpy() for row in first)
        return dict(zip((str(levels[code]) for code in present), examples, strict=True)), codes

    def name(self, columns: Ints) -> str:
        """Name columns that move together."""
        return _joint_name(self.recipe, columns)

    def changes(self, columns: Ints, by: Any) -> list[Change]:
        """Compare each level of a factor with its first, or move numeric columns together."""
        if _is_one_factor(self.recipe, columns, by):
            levels, column = self.levels(int(columns[0]))[0], int(columns[0])
            names, words = _level_names(self.name(columns), list(levels))
            before = {column: next(iter(levels.values()))}
            return [
                Change(name, said, before, {column: cell})
                for name, said, cell in zip(names, words, levels.values(), strict=True)
            ]
        moves = {at: self._move(at, how) for at, how in _each(self.recipe, columns, by).items()}
        before, after = ({at: move[k] for at, move in moves.items()} for k in (0, 1))
        said = "; ".join(f"{self._table.header[at]} {move[2]}" for at, move in moves.items())
        return [Change(self.name(columns), said, before, after)]

    def effects(self, columns: Ints, by: Any) -> Effects:
        """Give the mean change of a linear predictor in each of the `changes`."""
        changes = self.changes(columns, by)
        moved = np.array([self.mean(change.after) for change in changes])
        moved -= self.mean(changes[0].before)
        names, words = [each.name for each in changes], [each.words for each in changes]
        return Effects(names, words, moved[:, :-1], moved[:, -1])

    def _move(self, column: int, how: Any) -> tuple[Any, Any, str]:
        """Give a column's values before and after, and the move in words."""
        values, name = self.numbers(column), self._table.header[column]
        if isinstance(how, tuple):
            low, high = how
        elif how == "iqr":
            low, high = _quartiles(values[~np.isnan(values)], name)
        elif np.isinf(values).any():
            raise OptionError(
                f"Some cells of {name!r} are not numbers, so they cannot be moved by a step. "
                "Give two values, as in by=(1, 5)."
            )
        else:
            step = float(np.nanstd(values, ddof=1)) if how == "sd" else how
            return values, values + step, f"by {step:.4g}"
        return low, high, f"from {low:.4g} to {high:.4g}"


def effects_without_rows(recipe: Recipe, columns: Ints, by: Any) -> Effects | None:
    """Give effects that are the same in every row, if these are: of a main effect or a step."""
    layout, name = recipe.layout, _joint_name(recipe, columns)
    if _is_one_factor(recipe, columns, by):
        return _level_effects(recipe, int(columns[0]), name)
    moves = _each(recipe, columns, by)
    is_computed = np.isin(columns, columns_read(expressions_of(recipe))).any()
    if is_computed or any(isinstance(how, str) for how in moves.values()):
        return None
    steps = {at: how[1] - how[0] if isinstance(how, tuple) else how for at, how in moves.items()}
    function = np.zeros((1, 1 + recipe.n_columns))
    function[0, 1 + layout.plain_at] = [steps.get(at, 0.0) for at in layout.plain.tolist()]
    words = "; ".join(f"{layout.header[at]} by {step:.4g}" for at, step in steps.items())
    return Effects([name], [words], function, np.zeros(1))


def _level_effects(recipe: Recipe, column: int, name: str) -> Effects | None:
    layout, found = recipe.layout, factor_of(recipe, column)
    if found is None or sum(column in columns_read([each]) for each in expressions_of(recipe)) > 1:
        return None
    number, levels = found[0], found[1].levels or ()
    products = [product for product in layout.products if number in product.variables]
    if any(len(product.variables) > 1 for product in products):
        return None
    x = np.zeros((len(levels), 1 + recipe.n_columns))
    layout.fill(x[:, 1:], {number: Factor(np.arange(len(levels)), levels)}, products)
    return Effects(*_level_names(name, list(map(str, levels))), x - x[0], np.zeros(len(levels)))


def _level_names(name: str, levels: list[str]) -> tuple[list[str], list[str]]:
    names = [f"{name}[{level}]" for level in levels]
    return names, [f"{name} from {levels[0]} to {level}" for level in levels]


def _joint_name(recipe: Recipe, columns: Ints) -> str:
    names = recipe.layout.header[columns]
    if len(names) > _MOST_NAMED:
        return f"{names[0]} and {len(names) - 1:,} more"
    return " + ".join(names)


def _is_one_factor(recipe: Recipe, columns: Ints, by: Any) -> bool:
    """Tell whether the columns are one factor; refuse a factor among others, or with a step."""
    factors = columns[np.isin(columns, columns_read(expressions_of(recipe), "factor", "boolean"))]
    if len(factors) and (len(columns) > 1 or not isinstance(by, str) or by != "iqr"):
        name = recipe.layout.header[factors[0]]
        raise OptionError(
            f"{name!r} is a factor, so it can neither move with other columns nor by a step. "
            f"Ask for effect({name!r}) alone, which gives a row for each level."
        )
    return bool(len(factors))


def _each(recipe: Recipe, columns: Ints, by: Any) -> dict[int, Any]:
    """Give each column its move: a word, a step, or a pair of values."""
    names = recipe.layout.header[columns]
    if not isinstance(by, Mapping | pd.Series):
        return dict.fromkeys(columns.tolist(), _checked(by))
    given = {str(name): how for name, how in by.items()}
    for name in sorted(given.keys() ^ set(names)):
        raise OptionError(f"by must name just the columns that move; {name!r} is in only one.")
    return {at: _checked(given[name]) for at, name in zip(columns.tolist(), names, strict=True)}


def _checked(how: Any) -> Any:
    if isinstance(how, str) and how in ("iqr", "sd"):
        return how
    parts = how if isinstance(how, tuple) and len(how) == 2 else (how,)
    if all(isinstance(part, Real) and np.isfinite(float(part)) for part in parts):
        return tuple(map(float, parts)) if len(parts) == 2 else float(how)
    raise OptionError(
        "by must be 'iqr', 'sd', a step, a tuple (from, to), or a mapping of columns to those, "
        f"not {how!r}.{suggestion(str(how), ['iqr', 'sd'])}"
    )


def _quartiles(values: Floats, name: str) -> tuple[float, float]:
    """Give the quartiles; of a column with only two values, those."""
    with np.errstate(invalid="ignore"):
        low, high = np.quantile(values, [0.25, 0.75])
    if np.isin(values, ends := (values.min(), values.max())).all():
        low, high = ends
    if not -np.inf < low < high:
        why = "are equal" if low == high else "are not both above its limit of detection"
        raise OptionError(
            f"The quartiles of {name!r} {why}. Give two values to compare, as in by=(1, 5)."
        )
    return float(low), float(high)
