"""The candidates around a fit, and the names of their parameters."""

from dataclasses import dataclass, replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import coefficient_path, estimate
from shrinkstats.analysis.tuning import choice, cross_validate, validation
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.plots.style import number_label
from shrinkstats.errors import UnavailableError
from shrinkstats.methods.base import Method
from shrinkstats.methods.grid import Grid
from shrinkstats.validation.crossval import Errors

# Each parameter's name in words, and its symbol. A path runs along the first that was varied.
_PARAMETERS = {
    "ncomp": ("number of factors", "factors"),
    "keep": ("number of predictors in a factor", "kept"),
    "rank": ("rank", "rank"),
    "size": ("number of terms", "terms"),
    "lam": ("penalty λ", "λ"),
    "budget": ("bound on the coefficients", "bound"),
    "df": ("number of degrees of freedom", "df"),
    "delta": ("ridge constant δ", "δ"),
    "gamma": ("continuum parameter γ", "γ"),
    "alpha": ("weight α", "α"),
    "variance_ratio": ("ratio of error variances", "ratio"),
    "relax": ("relaxation", "relaxation"),
}
# A fit that was given one of these can be shown among the values that tuning would have tried.
_SWEPT = ("ncomp", "rank", "lam", "delta")


@dataclass(frozen=True, eq=False)
class Sweep:
    """Candidates around a fit: its own, or for a fixed fit those that tuning would try."""

    analysis: Analysis
    grid: Grid
    chosen: int
    is_own: bool

    @property
    def varied(self) -> list[str]:
        """The parameters with several values, the principal one first."""
        names = [name for name, values in self.grid.shown.items() if len(np.unique(values)) > 1]
        order = list(_PARAMETERS)
        return sorted(names, key=lambda name: order.index(name) if name in order else len(order))

    def through_choice(self, free: list[str]) -> Ints:
        """Find the candidates that differ from the chosen one only in these parameters."""
        same = np.ones(len(self.grid), dtype=bool)
        for name in set(self.varied) - set(free):
            same &= self.grid[name] == self.grid[name][self.chosen]
        if free[0] in ("ncomp", "rank"):  # the model without factors is listed only once
            same |= self.grid[free[0]] == 0
        # A candidate without a value lies on no curve.
        same &= ~np.isnan(self.grid[free[0]])
        same[self.chosen] = True
        return np.flatnonzero(same)

    def errors(self) -> Errors:
        """Cross-validate the candidates."""
        if self.is_own:
            return validation(self.analysis).errors
        return cross_validate(self.analysis, self.grid).errors

    def coefficients(self, rows: Ints) -> Floats:
        """Fit some candidates, as (rows, 1 + predictors, q)."""
        if self.is_own:
            return coefficient_path(self.analysis)[rows]
        method, grid = self.analysis.method, self.grid.take(rows)
        each: Floats = self.analysis.solve(
            lambda full: full.coefficients(method.path(full, grid))[0]
        )
        return each

    def describe(self, names: list[str]) -> str:
        """Give the chosen values of these parameters, as in ``δ = 3.1``."""
        values = (number_label(self.grid[name][self.chosen]) for name in names)
        return ", ".join(f"{words(n)[1]} = {v}" for n, v in zip(names, values, strict=True))

    def held(self, free: list[str]) -> str:
        """Say where the other parameters are held."""
        others = [name for name in self.varied if name not in free]
        return f" at {self.describe(others)}" if others else ""


def words(name: str) -> tuple[str, str]:
    """Give a parameter's name in words, and its symbol."""
    return _PARAMETERS.get(name, (name, name))


def sweep_of(analysis: Analysis) -> Sweep:
    """Give the candidates of a tuned fit, or those that would surround a fixed one."""
    tuned, method, tuning = choice(analysis), analysis.method, estimate(analysis).tuning
    if (own := Sweep(analysis, tuned.grid, tuned.index, True)).varied:
        return own
    single = UnavailableError(
        f"This {method.name} fit has a single candidate, so there is no curve to draw."
    )
    name = next((name for name in _SWEPT if name in tuning), None)
    if name is None or np.isnan(tuning[name]) or not tuned.grid.shown:
        raise single
    setting = tuned.chosen.setting()
    automatic = analysis.solve(method.at(setting, {name: None}).grid)[name]
    values = np.append(automatic[~np.isnan(automatic)], tuning[name])
    wider = with_method(analysis, method.at(setting, {name: values}))
    grid = wider.solve(wider.method.grid)
    around = Sweep(wider, grid, int(np.argmax(grid[name] == tuning[name])), False)
    if not around.varied:
        raise single
    return around


def with_method(analysis: Analysis, method: Method) -> Analysis:
    """Give a fresh analysis of the same study by another method."""
    return replace(analysis, model=replace(analysis.model, method=method), parts={})
