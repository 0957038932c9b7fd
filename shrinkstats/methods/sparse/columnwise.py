"""The arguments that treat columns differently: ``penalty_factor``, ``lower`` and ``upper``."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.errors import OptionError
from shrinkstats.methods.base import Method
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.sparse.base import SparseMethod
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from shrinkstats.methods.terms import Terms
from shrinkstats.notes import Note, note
from shrinkstats.problem import Problem

# One number for all, numbers by the names of terms or columns, or one for each penalized column.
ByColumn: TypeAlias = float | Mapping[Any, float] | Sequence[float] | Floats | None

# For each argument: its value where none is given, its limits, and what to do beyond them.
_ZERO_IS_ALLOWED = " A coefficient must be able to be 0; put a known part of it in offset()."
_ARGUMENTS = {
    "penalty_factor": (1.0, 0.0, np.inf, "at least 0", ""),
    "lower": (-np.inf, -np.inf, 0.0, "at most 0", _ZERO_IS_ALLOWED),
    "upper": (np.inf, 0.0, np.inf, "at least 0", _ZERO_IS_ALLOWED),
}


@dataclass(frozen=True, eq=False)
class Columnwise(Method):
    """A penalized method whose columns can have their own penalty factors and bounds.

    ``_settings`` has a row for each of the three arguments and a column for each penalized column,
    or is None if none of them was given. Bounds are in the units of the coefficients.
    """

    penalty_factor: ByColumn = field(default=None, kw_only=True)
    lower: ByColumn = field(default=None, kw_only=True)
    upper: ByColumn = field(default=None, kw_only=True)
    _settings: Floats | None = field(default=None, kw_only=True)

    def with_terms(self, terms: Terms) -> Self:
        """Check the arguments, and spread them over the columns."""
        given = {name: checked(name, getattr(self, name)) for name in _ARGUMENTS}
        if all(value is None for value in given.values()):
            return replace(self, _settings=None)
        settings = np.array([spread(name, value, terms) for name, value in given.items()])
        return replace(self, _settings=settings, **given)

    @property
    def factors_given(self) -> Floats | None:
        """Each penalized column's penalty factor, if any was given."""
        return None if self._settings is None else self._settings[0]

    @property
    def settings(self) -> Floats | None:
        """The factors, lower bounds and upper bounds as rows, if any was given."""
        return self._settings

    def penalty_notes(self) -> list[Note]:
        """Say how the columns' penalties differ."""
        notes = [note("adaptive")] * bool(getattr(self, "adaptive", False))
        if self._settings is None:
            return notes
        factors, lower, upper = self._settings
        if count := int(np.count_nonzero(factors != 1)):
            notes.append(note("penalty_factors", count=count))
        if count := int(np.count_nonzero(np.isfinite(lower) | np.isfinite(upper))):
            same = (lower == lower[0]).all() and (upper == upper[0]).all()
            limits = (float(lower[0]), float(upper[0])) if same else ()
            notes.append(note("bounds", count=count, limits=limits))
        return notes


@dataclass(frozen=True, eq=False)
class ColumnwiseMethod(Columnwise, SparseMethod):
    """Such a method for least squares."""

    def column_penalties(self, problem: Problem) -> list[ColumnPenalties | None]:
        """Give each set's factors, and its bounds on the scaled coefficients."""
        if self._settings is None:
            return [None] * problem.n_sets
        return [scaled_penalties(self._settings, each) for each in problem.inverse_scale]

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Say how the columns' penalties differ."""
        return self.penalty_notes()


def check_adaptive(adaptive: object) -> None:
    """Refuse anything but True or False."""
    if not isinstance(adaptive, bool | np.bool_):
        raise OptionError(
            f"adaptive must be True or False, not {adaptive!r:.60}. "
            "Give weights of your own as penalty_factor."
        )


def scaled_penalties(settings: Floats, inverse_scale: Floats) -> ColumnPenalties:
    """Express rows of factors and bounds for columns that were multiplied by ``inverse_scale``."""
    factors, bounds = settings[0], ratio(settings[1:], inverse_scale)
    # Scaled back, a coefficient at its bound must not pass it by a rounding error.
    passes = np.abs(bounds * inverse_scale) > np.abs(settings[1:])
    bounds[passes] = np.nextafter(bounds[passes], 0.0)
    return ColumnPenalties.of(len(factors), factors, factors, bounds[0], bounds[1])


def checked(name: str, given: Any) -> Any:
    """Give one of the arguments as None, a number, a dict or an array."""
    if given is None:
        return None
    named = dict(given.items()) if hasattr(given, "items") else None
    try:
        values = np.asarray(given if named is None else list(named.values()))
    except ValueError:  # lists of unequal lengths
        values = np.array(None)
    if values.dtype.kind not in "iuf" or values.ndim > 1:
        raise OptionError(
            f"{name} must be a number, or numbers by term as in {name}={{'x': 0}}, "
            f"not {given!r:.60}."
        )
    _, least, most, limits, remedy = _ARGUMENTS[name]
    for value in values[~((values >= least) & (values <= most))]:
        raise OptionError(f"{name} must be {limits}, not {value:g}.{remedy}")
    if named is not None:
        return dict(zip(map(str, named), values.astype(float).tolist(), strict=True))
    return values.astype(float) if values.ndim else float(values)


def spread(name: str, given: Any, terms: Terms) -> Floats:
    """Give each penalized column its value of a `checked` argument."""
    otherwise, count = _ARGUMENTS[name][0], len(terms.of_column)
    if isinstance(given, Mapping):
        return terms.by_column(name, given, otherwise)
    if np.ndim(given) and len(given) != count:
        raise OptionError(
            f"{name} has {len(given)} values for {count} penalized columns. "
            f"Give them by term, as in {name}={{'x': 0}}."
        )
    return np.full(count, otherwise if given is None else given)
