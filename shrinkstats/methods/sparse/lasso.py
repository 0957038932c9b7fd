"""The lasso (Tibshirani 1996) and the elastic net (Zou and Hastie 2005, without their rescaling).

b minimises RSS + λΣ|b| + δΣb². The relaxed fit (Meinshausen 2007) is b + relax·(b₀ − b), where b₀
is the fit on the same columns with λ = 0. A penalty factor multiplies both of a column's penalties,
and an adaptive weight only the first.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import ConvergenceError, OptionError
from shrinkstats.methods.criteria import information_criterion
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.ridge import ridge_path
from shrinkstats.methods.sparse import lam_grid, lasso_path
from shrinkstats.methods.sparse.adaptive import adaptive_weights
from shrinkstats.methods.sparse.base import Piece, SparseMethod, compact_path
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from shrinkstats.methods.sparse.columnwise import ColumnwiseMethod, check_adaptive
from shrinkstats.methods.sparse.lasso_solver import largest_half
from shrinkstats.methods.sparse.working_set import Equations
from shrinkstats.problem import Path, Problem
from shrinkstats.problem.factor_view import FactorView

_RELAXATIONS = np.linspace(0, 1, 5)
# Automatic values of δ, and the most that they grow to, in units of a column's sum of squares.
_DELTAS, _LARGEST_DELTA = np.array([1.0, 1e-1, 1e-2, 1e-3, 1e-4, 0.0]), 1e3

# In the multiplications that `Method.cost` counts.
_PER_PATH, _PER_ACTIVE_CUBE, _PER_GRAM_CELL = 1e7, 1.2, 300
_PER_SCREENED_PATH, _PER_SCREENED_CELL = 1e8, 1000
_RIDGE_SLOWDOWN, _PATHS_PER_BUDGET = 3, 10


@dataclass(frozen=True, eq=False)
class Lasso(ColumnwiseMethod):
    """The lasso, with the penalty given as λ or as a bound on Σ|b|."""

    lam: Tunable = None
    budget: Tunable = None
    relax: Tunable | bool = False
    adaptive: bool = field(default=False, kw_only=True)

    name = "lasso"
    title = "Lasso"
    phrase = "the lasso"
    citation = "Tibshirani 1996"
    does = "minimises the residual sum of squares plus λ times the sum of absolute coefficients"
    penalties: ClassVar[tuple[str, ...]] = ("lam",)
    n_lams: ClassVar[int] = 100
    threaded = True

    def __post_init__(self) -> None:
        if self.lam is not None and self.budget is not None:
            raise OptionError("Give only one of lam and budget: each of them sets the penalty.")
        check_adaptive(self.adaptive)
        if "relax" in self._axes() and (self.lower is not None or self.upper is not None):
            raise OptionError(
                "relax would undo the bounds along with the shrinkage. Leave out one of them."
            )

    def column_penalties(self, problem: Problem) -> list[ColumnPenalties | None]:
        """Give each set's factors and bounds, with its own adaptive weights."""
        given = ColumnwiseMethod.column_penalties(self, problem)
        if not self.adaptive:
            return given
        plain = ColumnPenalties.plain(problem.p)
        pairs = zip(given, adaptive_weights(problem), strict=True)
        return [(own or plain).weighted(weights) for own, weights in pairs]

    def equations(self, problem: Problem) -> list[Equations]:
        """Give each set's normal equations, with its columns' penalties."""
        return equations_of(problem, self.column_penalties(problem))

    def _lam_max(self, problem: Problem) -> float:
        if self._settings is None and not self.adaptive:
            return 2 * float(np.abs(problem.sxy).max())
        return 2 * largest_half(self.equations(problem)[0])

    def _typical_lam(self, problem: Problem) -> float:
        plain = 2 * float(np.abs(problem.sxy).max())
        return lam_grid.typical_lam(self._lam_max(problem), plain, self.factors_given)

    def _axes(self) -> dict[str, Floats | None]:
        """List each parameter's candidates from simple to complex; None if left to the data."""
        axes: dict[str, Floats | None] = {"lam": None}
        if self.budget is not None:
            axes = {"budget": candidates("budget", self.budget)}
        elif self.lam is not None:
            axes = {"lam": candidates("lam", self.lam)[::-1]}
        if isinstance(self.relax, bool | np.bool_) or self.relax is None:
            return axes | ({"relax": _RELAXATIONS} if self.relax else {})
        return axes | {"relax": candidates("relax", self.relax, high=1.0)}

    def is_fixed(self) -> bool:
        """Tell whether one value was given for every parameter."""
        return all(values is not None and len(values) == 1 for values in self._axes().values())

    def grid(self, problem: Problem) -> Grid:
        """List every combination of the candidates."""
        axes = self._axes().items()
        return _combinations({k: self._automatic(problem, k) if v is None else v for k, v in axes})

    def _automatic(self, problem: Problem, name: str) -> Floats:
        last = lam_grid.last_lam(problem, self._typical_lam(problem))
        return lam_grid.first_lams(self._lam_max(problem), last, self.n_lams)

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Carry on any automatic list of candidates at whose end the best one lies."""
        axes = {name: np.array(list(dict.fromkeys(grid[name].tolist()))) for name in grid.columns}
        longer = {
            name: self._longer(problem, name, axes[name], grid[name][best])
            for name, given in self._axes().items()
            if given is None
        }
        wider = _combinations(axes | longer)
        return wider if len(wider) > len(grid) else None

    def _longer(self, problem: Problem, name: str, values: Floats, best: float) -> Floats:
        return lam_grid.longer_lams(problem, self._typical_lam(problem), values, best)

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit each candidate. A budget's λ is found in each set."""
        deltas = _column(grid, "delta")
        lams = np.tile(_column(grid, "lam"), (problem.n_sets, 1))
        pieces: list[list[Piece]] = [[] for _ in range(problem.n_sets)]
        counts, penalties = np.zeros(lams.shape), self.column_penalties(problem)
        try:
            for index, given in enumerate(equations_of(problem, penalties)):
                equations = lasso_path.unscreened_if_narrow(given, len(np.unique(deltas)))
                ready = _ridge_fits(given, deltas) if self._is_ridge(grid) else {}
                for delta in np.unique(deltas):
                    places = np.flatnonzero(deltas == delta)
                    if "budget" in grid:
                        budgets = grid["budget"][places]
                        lams[index, places] = lasso_path.lams_for_budgets(equations, budgets, delta)
                    relax = _column(grid, "relax")[places]
                    columns, coefs = ready.get(delta) or _fit(
                        problem, equations, lams[index, places], delta, relax
                    )
                    pieces[index].append((places, columns, coefs))
                    if self._settings is not None:
                        moving = equations.penalties.take(columns).is_moving(coefs)
                        counts[index, places] = moving.sum(axis=1)
        except ConvergenceError:
            problem.require(-np.inf)
            raise
        if self._settings is None:
            _replace_unpenalized_fits(problem, lams, deltas, pieces)
        path = compact_path(problem, pieces, len(grid), {"lam": lams})
        # With δ, df needs eigenvalues, which only `_with_df` pays for. A relaxed fit has no df.
        if deltas.any() or _column(grid, "relax").any():
            return path
        if self._settings is None:
            counts[:] = np.count_nonzero(path.coordinates[..., 0], axis=1)
        return replace(path, details={"lam": lams, "df": counts})

    def _is_ridge(self, grid: Grid) -> bool:
        """Tell whether this is bounded ridge: no λ wherever there is a δ."""
        is_bare = self._settings is not None and "lam" in grid and "relax" not in grid
        return is_bare and not grid["lam"][_column(grid, "delta") > 0].any()

    def _with_df(self, problem: Problem, grid: Grid) -> Path:
        path = self.path(problem, grid)
        if "df" in path.details:
            return path
        (equations,), used = self.equations(problem), np.asarray(path.basis.columns)
        own = equations.penalties.take(used)
        df = [
            lasso_path.degrees_of_freedom(equations, used[own.is_moving(coefs)], delta)
            for coefs, delta in zip(path.coordinates[0, :, :, 0].T, grid["delta"], strict=True)
        ]
        return replace(path, details={"df": np.array([df])})

    def _scores(self, problem: Problem, grid: Grid, rule: str) -> Floats:
        if _column(grid, "relax").any():
            raise OptionError(
                f"select={rule!r} needs degrees of freedom, which a relaxed fit does not have. "
                "Use cross-validation (select='min'), or leave out relax."
            )
        return information_criterion(problem, self._with_df(problem, grid), rule)

    def including(self, grid: Grid, chosen: Grid) -> tuple[Grid, int]:
        """Add the criterion's choice if it lay beyond the grid."""
        axes = {name: np.union1d(grid[name], chosen[name]) for name in grid.columns}
        axes |= {name: axes[name][::-1] for name in self.penalties if name in axes}
        return SparseMethod.including(self, _combinations(axes), chosen)

    def degrees_of_freedom(self, problem: Problem, chosen: Grid) -> float:
        """Give the df of the fit; a relaxed one has none that is known."""
        if _column(chosen, "relax").any():
            return np.nan
        return float(self._with_df(problem, chosen).details["df"][0, 0])

    def entries(self, problem: Problem, grid: Grid, chosen: Grid) -> tuple[Ints, Floats]:
        """List the columns in their order of entry at the chosen δ, with the λ of each."""
        (equations,), delta = self.equations(problem), _column(chosen, "delta")[0]
        last = lam_grid.last_lam(problem, self._typical_lam(problem))
        lams = grid["lam"] if "lam" in grid else self.path(problem, chosen).details["lam"]
        most = problem.p if delta == 0 else int(problem.max_rank[0])
        return lasso_path.entries(equations, delta, min(last, lams.min()), most)

    def at(self, setting: dict[str, Any], changes: dict[str, Any]) -> Self:
        """Fix the candidate, with the penalty in whichever form it is given."""
        new = setting | changes
        if "lam" in changes or "budget" in changes:
            new |= {"lam": changes.get("lam"), "budget": changes.get("budget")}
        return replace(self, **new)

    def residual_identity(self, coefficients: Floats, tuning: dict[str, float]) -> float:
        """Give δ‖b‖² + (λ/2)Σ|b|, with its factors. Relaxing spoils it, as does a bound but 0."""
        settings = np.ones((1, len(coefficients))) if self._settings is None else self._settings
        bounds = settings[1:]
        if tuning.get("relax", 0.0) > 0 or self.adaptive or bounds[np.isfinite(bounds)].any():
            return np.nan
        charged = (coefficients != 0) & (settings[0] > 0)
        coefficients, factors = coefficients[charged], settings[0, charged]
        if not coefficients.any():
            return 0.0
        ridge_part = tuning.get("delta", 0.0) * (factors @ coefficients**2)
        return float(ridge_part + tuning["lam"] / 2 * (factors @ np.abs(coefficients)))

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Estimate the work in a path. Ridge penalties let more columns be active."""
        deltas = np.unique(_column(grid, "delta"))
        screened = p > n and not lasso_path.is_narrow(n, p, len(deltas))
        active = p if n > p else n / 2
        scans = (
            _PER_SCREENED_PATH + _PER_SCREENED_CELL * n * p if screened else _PER_GRAM_CELL * p**2
        )
        one = _PER_PATH + _PER_ACTIVE_CUBE * active**3 + scans
        searches = _PATHS_PER_BUDGET * len(grid) / len(deltas) if "budget" in grid else 1
        paths = np.where((deltas > 0) & screened, _RIDGE_SLOWDOWN, 1).sum() * searches
        return float(one * paths + self.adaptive * SparseMethod.cost(self, n, p, grid))


@dataclass(frozen=True, eq=False)
class ElasticNet(Lasso):
    """The lasso with a ridge penalty δ as well."""

    delta: Tunable = None

    name = "elastic_net"
    title = "Elastic net"
    phrase = "the elastic net"
    citation = "Zou and Hastie 2005, without their rescaling"
    does = (
        "minimises the residual sum of squares plus λ times the sum of absolute coefficients "
        "and δ times the sum of their squares"
    )
    threaded = True
    residual_identity = Lasso.residual_identity
    degrees_of_freedom = Lasso.degrees_of_freedom
    penalties = ("lam", "delta")
    n_lams = 50

    def _axes(self) -> dict[str, Floats | None]:
        deltas = None if self.delta is None else candidates("delta", self.delta)[::-1]
        if deltas is not None and np.isinf(deltas[0]):
            raise OptionError("delta must be finite. For the mean alone, use lam=float('inf').")
        first, *rest = Lasso._axes(self).items()  # noqa: SLF001
        return dict([first, ("delta", deltas), *rest])

    def _automatic(self, problem: Problem, name: str) -> Floats:
        if name == "delta":
            return np.unique(_typical_square(problem) * _DELTAS)[::-1]
        return Lasso._automatic(self, problem, name)  # noqa: SLF001

    def _longer(self, problem: Problem, name: str, values: Floats, best: float) -> Floats:
        if name != "delta":
            return Lasso._longer(self, problem, name, values, best)  # noqa: SLF001
        if best < values[0] or best >= 0.5 * _LARGEST_DELTA * _typical_square(problem):
            return values
        return np.concatenate([best * np.array([1e3, 1e2, 1e1]), values])


def equations_of(
    problem: Problem, penalties: Sequence[ColumnPenalties | None] | None = None
) -> list[Equations]:
    """Give each set's normal equations, as a factor if there is one."""
    syy, norms = problem.syy[:, 0], np.sqrt(problem.column_squares.clip(min=0))
    own = penalties or [None] * problem.n_sets
    if not problem.has_factor:
        parts = zip(problem.sxy[:, :, 0], syy, norms, problem.gram(), own, strict=True)
        return [Equations(*part) for part in parts]
    return [
        Equations(view.correlate(view.response[None])[0], syy[k], norms[k], view, own[k])
        for k, view in enumerate(FactorView.each_of(problem))
    ]


def _ridge_fits(equations: Equations, deltas: Floats) -> dict[float, tuple[Ints, Floats]]:
    falling, every = np.unique(deltas)[::-1], np.arange(len(equations.sxy))
    found = lasso_path.wide_ridge_fits(lasso_path.unscreened_if_narrow(equations), falling)
    return {delta: (every, coefs[None]) for delta, coefs in zip(falling, found, strict=False)}


def _fit(
    problem: Problem, equations: Equations, lams: Floats, delta: float, relax: Floats
) -> tuple[Ints, Floats]:
    """Return the columns in use, and their coefficients for each candidate."""
    distinct, which = np.unique(lams, return_inverse=True)
    fits = lasso_path.fits_at(equations, distinct, delta, relaxed=bool(relax.any()))
    if fits.needs_factor:
        problem.require(-np.inf)
    coefs = fits.coefs[which]
    if fits.unshrunk is not None:
        coefs += relax[:, None] * (fits.unshrunk[which] - coefs)
    return fits.columns, coefs


def _replace_unpenalized_fits(
    problem: Problem, lams: Floats, deltas: Floats, pieces: list[list[Piece]]
) -> None:
    """Where λ = 0 has one solution, take ridge's, which keeps more digits on collinear data."""
    places = np.flatnonzero((lams == 0).any(axis=0))
    if len(places) == 0:
        return
    coefs = ridge_path(problem, deltas[places]).coefficients()[..., 0].mT * problem.live[:, None]
    independent = problem.spectrum().rank == problem.live.sum(axis=1)
    for index, of_set in enumerate(pieces):
        unique = (lams[index, places] == 0) & (independent[index] | (deltas[places] > 0))
        of_set.append((places[unique], np.arange(problem.p), coefs[index, unique]))


def _combinations(axes: dict[str, Floats]) -> Grid:
    rows = np.array(list(itertools.product(*axes.values())))
    return Grid(dict(zip(axes, rows.T.copy(), strict=True)))


def _column(grid: Grid, name: str) -> Floats:
    return grid[name] if name in grid else np.zeros(len(grid))


def _typical_square(problem: Problem) -> float:
    return float(problem.column_squares.sum() / max(problem.live.sum(), 1))
