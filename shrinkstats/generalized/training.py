"""One training set of a generalised model: its scaled columns, and its fits along a grid."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints, ratio, slices
from shrinkstats.errors import DataError
from shrinkstats.generalized.families import Outcomes
from shrinkstats.generalized.newton import STRAIGHT, Course
from shrinkstats.methods.sparse.adaptive import inverse_sizes
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from shrinkstats.methods.sparse.columnwise import scaled_penalties
from shrinkstats.problem import Layout
from shrinkstats.problem.precision import SQUARED_NOISE

_WINDOW = 60_000
# Candidates for the adaptive lasso's first fit, as shares of the Hessian's trace.
_FIRST_DELTAS = np.logspace(1, -7, 17)
# Rotating tall columns pays if they are this many, and have at most so many rows each.
_LEAST_ROTATED, _MOST_ROWS_TO_ROTATE = 100, 8


@dataclass(frozen=True, eq=False)
class Setup:
    """What the training sets of an analysis have in common.

    Attributes
    ----------
    settings
        Rows of penalty factors, lower and upper bounds for the penalized columns; or None.
    floor
        A ridge constant for the directions that have no penalty, which keeps them finite.
    """

    layout: Layout
    settings: Floats | None = None
    adaptive: bool = False
    floor: float = 0.0

    def freed(self) -> "Setup":
        """Count as unpenalized the columns that have a factor of 0 and no bounds."""
        if self.settings is None:
            return self
        is_free = (self.settings[0] == 0) & np.isinf(self.settings[1:]).all(axis=0)
        unpenalized = self.layout.unpenalized.copy()
        unpenalized[self.layout.penalized] = is_free
        layout = replace(self.layout, unpenalized=unpenalized)
        return replace(self, layout=layout, settings=self.settings[:, ~is_free])


class TrainingSet:
    """Some ``rows`` of a design, with columns scaled and rid of the free ones as for least squares.

    Attributes
    ----------
    sd, divisors
        Each predictor's weighted standard deviation, and what it was divided by.
    """

    def __init__(self, x: Floats, rows: Ints, outcomes: Outcomes, setup: Setup) -> None:
        self.outcomes, self._setup, layout = outcomes.take(rows), setup, setup.layout
        _check_varies(self.outcomes, layout.intercept)
        first, shares = int(layout.intercept), self.outcomes.weights / self.outcomes.weights.sum()
        columns = np.empty((first + x.shape[1], len(rows)))
        columns[:first], predictors = 1.0, columns[first:]
        self._centre, self.sd = np.zeros((2, x.shape[1]))
        for window in slices(x.shape[1], _WINDOW // len(rows)):
            part = np.take(x.T[window], rows, axis=1, out=predictors[window], mode="clip")
            self._centre[window] = part @ shares * first
            part -= self._centre[window, None]
            self.sd[window] = np.sqrt(part**2 @ shares)
        self.sd *= self.sd > 100 * EPS * np.abs(self._centre)
        self.divisors = self.sd**layout.scale_power if layout.divisors is None else layout.divisors
        self._inverse_scale = ratio(
            self.sd > 0, np.where(layout.unpenalized, self.sd, self.divisors)
        )
        predictors *= self._inverse_scale[:, None]
        if layout.unpenalized.any():
            predictors[:] = predictors[layout.order]
        self._to_free, self._free = _orthonormal(columns[: layout.n_free])
        self._n_free, self._x = len(self._free), columns[layout.n_free :]
        self._columns = columns[layout.n_free - self._n_free :]
        self._columns[: self._n_free] = self._free
        self._regression = np.zeros((len(self._x), self._n_free))
        if layout.unpenalized.any():
            self._regression = self._x @ self._free.T
            self._x -= self._regression @ self._free
        self._courses: dict[float, Course] = {}

    @cached_property
    def largest_lam(self) -> float:
        """The least lasso penalty that leaves every coefficient zero, of those that it acts on."""
        halves = self._penalties.entry_halves(self._null_gradient)[self._penalties.l1 > 0]
        return 2 * float(halves.max(initial=0.0))

    @property
    def largest_even_lam(self) -> float:
        """What `largest_lam` would be without penalty factors and bounds."""
        return 2 * float(np.abs(self._null_gradient).max(initial=0.0))

    @property
    def curvature(self) -> float:
        """The sum of the penalized columns' second derivatives, where their coefficients are 0."""
        variances = self.outcomes.weights * self.outcomes.family.variance(self._null_mean)
        windows = slices(len(self._x), _WINDOW // len(variances))
        return float(sum((self._x[window] ** 2 @ variances).sum() for window in windows))

    @property
    def collinearity(self) -> float:
        """The mean eigenvalue of X'X over the median, or 1 where ridge has no use for them."""
        x, back = self._basis
        if not len(x) or not any(factor.ndim == 2 for factor in back):
            return 1.0
        squares = np.vecdot(x, x).clip(min=SQUARED_NOISE * x[0] @ x[0])
        return float(squares.mean() / squares[len(squares) // 2])

    def path(self, lams: Floats, deltas: Floats, resume: bool = False) -> Floats:
        """Fit each pair of penalties, giving (candidates, 1 + predictors) in original units.

        With ``resume``, penalties below those of the last such call carry on from its fits.
        """
        fits = np.tile(self._null, (len(lams), 1))
        courses = self._courses if resume else {}
        is_open = (deltas < np.inf) & (self._x.size > 0)
        if len(smooth := np.flatnonzero(is_open & (lams == 0))):
            smooth = smooth[np.argsort(-deltas[smooth], kind="stable")]
            fits[smooth] = self._ridge(deltas[smooth], courses)
        is_open &= (lams > 0) & (lams < self.largest_lam if lams.any() else False)
        for delta in sorted(set(deltas[is_open].tolist())):
            sparse = np.flatnonzero(is_open & (deltas == delta))
            sparse = sparse[np.argsort(-lams[sparse], kind="stable")]
            fits[sparse] = self._lasso(lams[sparse] / 2, delta, courses)
        return self._in_original_units(fits[:, : self._n_free], fits[:, self._n_free :])

    def marginal_deviances(self, deltas: Floats, dispersion: float) -> Floats:
        """Give ridge's -2 log marginal likelihood, up to a constant, at some falling deltas.

        The coefficients are integrated out by Laplace's approximation.
        """
        outcomes, course, found = self.outcomes, self._smooth_course(exact=False), []
        is_penalized = np.arange(len(course.columns)) >= self._n_free
        for delta, coefs in zip(deltas, course.follow(0 * deltas, deltas), strict=True):
            eta = outcomes.offset + coefs @ course.columns
            variances = outcomes.family.variance(outcomes.family.mean(eta))
            rows = course.columns * np.sqrt(outcomes.weights * variances)
            volume = np.linalg.slogdet(rows @ rows.T + np.diag(delta * is_penalized))[1]
            loss = outcomes.loss(eta) + delta * is_penalized @ coefs**2
            found.append(loss / dispersion + volume - is_penalized.sum() * np.log(delta))
        return np.array(found)

    @cached_property
    def _given(self) -> ColumnPenalties:
        settings, scales = self._setup.settings, self._inverse_scale[self._setup.layout.penalized]
        plain = ColumnPenalties.plain(len(scales))
        return plain if settings is None else scaled_penalties(settings, scales)

    @cached_property
    def _penalties(self) -> ColumnPenalties:
        """The factors and bounds, with any adaptive weights from the likeliest ridge fit."""
        if not self._setup.adaptive or not (curvature := self.curvature):
            return self._given
        deltas = curvature * _FIRST_DELTAS
        best = deltas[[self.marginal_deviances(deltas, 1.0).argmin()]]
        slopes = self._smooth_fits(best, {})[:, self._n_free :]
        return self._given.weighted(inverse_sizes(slopes)[0])

    @cached_property
    def _free_fit(self) -> Floats:
        """The coefficients of the free columns alone."""
        outcomes, start = self.outcomes, np.zeros(self._n_free)
        if self._setup.layout.intercept:
            first = outcomes.family.first_intercept(outcomes.y, outcomes.weights, outcomes.offset)
            start = first * self._free.sum(axis=1)
            if self._n_free == 1 and not (outcomes.offset.any() or self._setup.floor):
                return np.asarray(start)
        course = self._course(self._columns[: self._n_free], ColumnPenalties.plain(0), start)
        coefs: Floats = course.follow(np.zeros(1), np.zeros(1))[0]
        return coefs

    @cached_property
    def _null(self) -> Floats:
        """The fit at infinite penalties."""
        start = np.append(self._free_fit, np.zeros(len(self._x)))
        if self._given.l1.all():
            return start
        course = self._course(self._columns, self._given.weighted(np.full(1, np.inf)), start)
        coefs: Floats = course.follow(np.zeros(1), np.zeros(1))[0]
        return coefs

    @cached_property
    def _null_mean(self) -> Floats:
        used = np.flatnonzero(self._null)
        return self.outcomes.family.mean(
            self.outcomes.offset + self._null[used] @ self._columns[used]
        )

    @cached_property
    def _null_gradient(self) -> Floats:
        return self._x @ (self.outcomes.weights * (self.outcomes.y - self._null_mean))

    def _course(
        self, columns: Floats, own: ColumnPenalties, start: Floats, is_orthogonal: bool = False
    ) -> Course:
        """Set up fits of the free columns and some others, whose penalties are ``own``."""
        free = np.tile([[0.0], [0.0], [-np.inf], [np.inf]], self._n_free)
        table = np.hstack([free, own.table(1.0)])
        floors = self._setup.floor * (table[1] == 0)
        return Course(columns, self.outcomes, ColumnPenalties(*table), floors, start, is_orthogonal)

    def _ridge(self, deltas: Floats, courses: dict[float, Course]) -> Floats:
        settings = self._setup.settings
        if settings is None or np.isinf(settings[1:]).all():
            return self._smooth_fits(deltas, courses)
        return self._course(self._columns, self._given, self._null).follow(0 * deltas, deltas)

    def _smooth_fits(self, deltas: Floats, courses: dict[float, Course]) -> Floats:
        """Fit ridge without the bounds, on columns that its penalty treats alike."""
        course = courses.get(np.inf)
        if exact := deltas[-1] == 0:
            course = self._smooth_course(exact=True)
        elif course is None or not course.reached > deltas[0]:
            course = courses[np.inf] = self._smooth_course(exact=False)
        found = course.follow(0 * deltas, deltas)
        free, slopes = found[:, : self._n_free], found[:, self._n_free :]
        for factor in (self._exact_basis if exact else self._basis)[1]:
            slopes = slopes @ factor if factor.ndim == 2 else slopes * factor
        return np.hstack([free, slopes])

    def _smooth_course(self, exact: bool) -> Course:
        x, back = self._exact_basis if exact else self._basis
        columns = self._columns if x is self._x else np.vstack([self._free, x])
        start = np.append(self._free_fit, np.zeros(len(x)))
        if not exact:
            is_rotated = any(factor.ndim == 2 for factor in back)
            return self._course(columns, ColumnPenalties.plain(len(x)), start, is_rotated)
        factors = np.append(np.zeros(self._n_free), np.vecdot(back[0], back[0]))
        penalties = ColumnPenalties.of(len(factors), 0.0, factors)
        floors = np.full(len(factors), self._setup.floor)
        return Course(columns, self.outcomes, penalties, floors, start)

    @cached_property
    def _evened(self) -> tuple[Floats, list[Floats]]:
        """The columns over the roots of their penalty factors, and the way back."""
        if self._setup.settings is None:
            return self._x, []
        shares = ratio(1.0, np.sqrt(self._setup.settings[0]))
        return self._x * shares[:, None], [shares]

    @cached_property
    def _exact_basis(self) -> tuple[Floats, list[Floats]]:
        """Orthonormal columns with the same span, and the factors that lead back from them."""
        x, back = self._evened
        to_basis, basis = _orthonormal(x)
        return basis, [to_basis, *back]

    @cached_property
    def _basis(self) -> tuple[Floats, list[Floats]]:
        """The principal components, where those pay, and the factors that lead back from them."""
        x, back = self._evened
        p, n = x.shape
        if p > n:
            values, vectors = np.linalg.eigh(x.T @ x)
            kept = np.flatnonzero(values > SQUARED_NOISE * values[-1])[::-1]
            basis, lengths = vectors[:, kept].T, np.sqrt(values[kept])[:, None]
            return basis * lengths, [basis / lengths, x.T, *back]
        # Rotation would drown any columns that are far smaller than the rest.
        is_even = self._setup.layout.scale_power == 1 and not back
        if not is_even or p < _LEAST_ROTATED or n > _MOST_ROWS_TO_ROTATE * p:
            return x, back
        turn = np.ascontiguousarray(np.linalg.eigh(x @ x.T)[1].T[::-1])
        return turn @ x, [turn]

    def _lasso(self, halves: Floats, delta: float, courses: dict[float, Course]) -> Floats:
        if not (course := courses.get(delta)) or not course.reached > halves[0]:
            course = courses[delta] = self._course(self._columns, self._penalties, self._null)
        # A distant penalty is reached through others, so that few columns are held at a time.
        last = np.fmin(course.reached, self.largest_lam / 2)
        n_rungs = max(int(np.log10(last / halves[0]) / STRAIGHT), 0)
        halves = np.append(
            last * (halves[0] / last) ** (np.arange(1, n_rungs + 1) / (n_rungs + 1)), halves
        )
        return course.follow(halves, np.full(len(halves), delta))[n_rungs:]

    def _in_original_units(self, free: Floats, penalized: Floats) -> Floats:
        layout, first = self._setup.layout, int(self._setup.layout.intercept)
        free = (free - penalized @ self._regression) @ self._to_free
        slopes = np.zeros((len(free), len(self.sd)))
        slopes[:, layout.penalized], slopes[:, layout.unpenalized] = penalized, free[:, first:]
        slopes *= self._inverse_scale
        return np.column_stack([free[:, :first].sum(axis=1) - slopes @ self._centre, slopes])


def _orthonormal(columns: Floats) -> tuple[Floats, Floats]:
    """Give T and an orthonormal basis T @ columns of some columns (k, rows)."""
    left, values, basis = np.linalg.svd(columns, full_matrices=False)
    kept = values > EPS * max(columns.shape) * values[:1].sum()
    return (left[:, kept] / values[kept]).T, basis[kept]


def _check_varies(outcomes: Outcomes, intercept: bool) -> None:
    y, is_binomial = outcomes.y, outcomes.family.name == "binomial"
    if intercept and (not y.any() or (is_binomial and (y == 1).all())):
        what = "have the same outcome" if is_binomial else "have a count of 0"
        raise DataError(f"All {len(y)} rows to be fitted {what}, so there is nothing to explain.")
