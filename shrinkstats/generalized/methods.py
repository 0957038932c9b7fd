"""The arguments and candidates of the generalised ridge, lasso and elastic net."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NoReturn

import numpy as np

from shrinkstats.analysis import estimates, tuning
from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.generalized import parts, working
from shrinkstats.generalized.families import FAMILIES
from shrinkstats.generalized.training import TrainingSet
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.sparse.columnwise import Columnwise, check_adaptive
from shrinkstats.methods.sparse.lam_grid import typical_factor, typical_lam
from shrinkstats.problem import Problem

# Automatic grids: points in a decade, the decades at first and in each extension, and the most.
_LAMS_PER_DECADE, _FIRST_LAM_DECADES, _MOST_LAM_DECADES = 15, 2, 6
_TALL = 50  # with this many rows a column, the best λ is often in a third decade
_DELTAS_PER_DECADE, _MOST_DELTA_DECADES = 5, 12
# Ridge starts this far above the trace of the Hessian, and ends this far below its mean eigenvalue.
_ABOVE, _BELOW = 30.0, 1e-2
# On collinear data it goes on to a multiple of the median eigenvalue, above which fits are cheap.
_OVER_MEDIAN, _FURTHEST_BELOW = 5.0, 1e-5
# The elastic net's ridge constants, as shares of that mean eigenvalue.
_MIXTURES = np.array([0.1, 0.01, 0.001])


@dataclass(frozen=True, eq=False)
class Generalized(Columnwise):
    """Minimise the deviance of a family plus the `penalties` that a subclass names.

    ``event`` is the label that counts as 1, if the response has two labels.
    """

    family: str = "binomial"
    event: Any = None

    variant = "generalized"
    takes_unpenalized = True
    own_parts: ClassVar = {
        tuning.choice.key: parts.choice,
        tuning.validation.key: parts.validation,
        tuning.nested.key: parts.nested,
        tuning.nesting_is_quick.key: parts.nesting_is_quick,
        estimates.estimate.key: parts.estimate,
        estimates.facts.key: parts.facts,
        estimates.coefficient_path.key: parts.coefficient_path,
        estimates.degrees_of_freedom.key: working.degrees_of_freedom,
    }

    def __post_init__(self) -> None:
        if not isinstance(self.family, str) or self.family not in FAMILIES:
            raise OptionError(
                f"family must be 'gaussian', 'binomial' or 'poisson', not {self.family!r}."
            )
        check_adaptive(getattr(self, "adaptive", False))
        self.is_fixed()

    def is_fixed(self) -> bool:
        """Tell whether each penalty was given one value."""
        given = [self._given(name) for name in self.penalties]
        return all(values is not None and len(values) == 1 for values in given)

    @property
    def has_errors(self) -> bool:
        """Whether Laplace's approximation describes the fit: an even ridge penalty, unbounded."""
        return not self.selects and self._settings is None

    @property
    def one_hot(self) -> bool:  # type: ignore[override]
        """Without a penalty, a column for every level would leave no coefficient determined."""
        return bool(self.selects or not self.is_fixed() or np.any(vars(self)["delta"]))

    def reads(self, formula: Any) -> Literal["class", "numeric"]:
        """Say whether the left side is made of labels or of counts."""
        has_labels = self.family == "binomial" and "cbind" not in str(formula).partition("~")[0]
        return "class" if has_labels else "numeric"

    def candidates(self, whole: TrainingSet, n: int, p: int) -> Grid:
        """Pair the given or automatic penalties, the largest first."""
        lams, deltas, rank = self._given("lam"), self._given("delta"), min(n, p)
        curvature = whole.curvature / typical_factor(self.factors_given) if deltas is None else 0.0
        mean = curvature / max(rank, 1)
        if lams is None:
            decades = _FIRST_LAM_DECADES + float(n > _TALL * p)
            typical = typical_lam(whole.largest_lam, whole.largest_even_lam, self.factors_given)
            decades += np.log10(whole.largest_lam / typical) if typical else 0.0
            lams = _falling(whole.largest_lam, decades, _LAMS_PER_DECADE)
        if deltas is None and "lam" in self.penalties:
            deltas = np.unique(mean * _MIXTURES)[::-1]
        elif deltas is None:
            last = np.clip(_OVER_MEDIAN / whole.collinearity, _FURTHEST_BELOW, _BELOW)
            decades = np.log10(_ABOVE * max(rank, 1) / last)
            deltas = np.append(np.inf, _falling(_ABOVE * curvature, decades, _DELTAS_PER_DECADE))
        return self._crossed(lams, deltas)

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Carry on an automatic grid whose best candidate has its smallest penalty."""
        name = self.penalties[0]
        values, is_lam = grid[name][np.isfinite(grid[name])], name == "lam"
        reach = 10.0 ** -(_MOST_LAM_DECADES if is_lam else _MOST_DELTA_DECADES)
        is_open = self._given(name) is None and values.min() > 1.01 * reach * values.max()
        if not is_open or grid[name][best] > values.min():
            return None
        more = _falling(values.min(), 1, _LAMS_PER_DECADE if is_lam else _DELTAS_PER_DECADE)[1:]
        deltas = np.unique(grid["delta"])[::-1] if "delta" in grid else np.zeros(1)
        added = self._crossed(more, deltas) if is_lam else self._crossed(np.zeros(1), more)
        return Grid({key: np.append(grid[key], added[key]) for key in self.penalties})

    def grid(self, problem: Problem) -> NoReturn:
        """Refuse what is written for least squares."""
        raise UnavailableError(f"This is not available with family={self.family!r}.")

    def path(self, problem: Problem, grid: Grid) -> NoReturn:
        """Refuse what is written for least squares."""
        self.grid(problem)

    def _given(self, name: str) -> Floats | None:
        if name not in self.penalties:
            return np.zeros(1)
        return None if getattr(self, name) is None else candidates(name, getattr(self, name))[::-1]

    def _crossed(self, lams: Floats, deltas: Floats) -> Grid:
        columns = {"lam": lams.repeat(len(deltas)), "delta": np.tile(deltas, len(lams))}
        return Grid({name: columns[name] for name in self.penalties})


@dataclass(frozen=True, eq=False)
class GeneralizedRidge(Generalized):
    """Ridge; at δ = 0, the plain generalised linear model."""

    delta: Tunable = None

    name, title, phrase = "ridge", "Ridge regression", "ridge regression"
    citation = "le Cessie and van Houwelingen 1992"
    does = "minimises the deviance plus δ times the sum of squared coefficients"
    penalties = ("delta",)


@dataclass(frozen=True, eq=False)
class GeneralizedLasso(Generalized):
    """The lasso."""

    lam: Tunable = None
    adaptive: bool = field(default=False, kw_only=True)

    name, title, phrase = "lasso", "Lasso", "the lasso"
    citation = "Tibshirani 1996"
    does = "minimises the deviance plus λ times the sum of absolute coefficients"
    selects = "columns"
    penalties = ("lam",)


@dataclass(frozen=True, eq=False)
class GeneralizedElasticNet(Generalized):
    """The elastic net."""

    lam: Tunable = None
    delta: Tunable = None
    adaptive: bool = field(default=False, kw_only=True)

    name, title, phrase = "elastic_net", "Elastic net", "the elastic net"
    citation = "Zou and Hastie 2005, without their rescaling"
    does = (
        "minimises the deviance plus λ times the sum of absolute coefficients and δ times the sum "
        "of their squares"
    )
    selects = "columns"
    penalties = ("lam", "delta")


def _falling(first: float, decades: float, per_decade: int) -> Floats:
    steps = np.arange(int(decades * per_decade) + 1 if first > 0 else 1)
    values: Floats = first * 10.0 ** (-steps / per_decade)
    return values
