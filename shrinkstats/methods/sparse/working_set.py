"""The columns that the lasso solver has in hand, and how exact its answers must be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from shrinkstats.problem.factor_view import FactorView

# With t = lam/2, column j may miss its optimality condition by
#     RELATIVE * t * l1_j + ROUNDING * |x_j| * (|y| + sum_k |x_k| |b_k|).
# The solvers aim at these figures, and the check on the rows allows CHECK_MARGIN times as much.
RELATIVE = 1e-9
ROUNDING = 8 * EPS
CHECK_MARGIN = 8


@dataclass(frozen=True)
class Equations:
    """One training set's normal equations.

    ``norms`` are the columns' lengths, and ``source`` is Sxx itself or a factor of it.
    ``given_penalties`` may give the columns their own penalty factors and bounds. A factor that is
    not ``is_screened`` is formed whole, with its cross-products, once for all who solve with it.
    """

    sxy: Floats
    syy: float
    norms: Floats
    source: Floats | FactorView
    given_penalties: ColumnPenalties | None = None
    is_screened: bool = True

    @cached_property
    def penalties(self) -> ColumnPenalties:
        """The columns' penalty factors and bounds."""
        return self.given_penalties or ColumnPenalties.plain(len(self.sxy))

    @property
    def factor(self) -> FactorView | None:
        """The factor, if there is one."""
        return self.source if isinstance(self.source, FactorView) else None

    @cached_property
    def formed(self) -> tuple[Floats, Floats]:
        """Sxx, and the factor's columns in rows if there is one."""
        if not isinstance(self.source, FactorView):
            return np.ascontiguousarray(self.source), np.empty((0, 0))
        vectors = np.ascontiguousarray(self.source.columns(np.arange(len(self.sxy))).T)
        return vectors @ vectors.T, vectors

    @property
    def screened_factor(self) -> FactorView | None:
        """The factor, if only a working set of its columns is to be formed."""
        return self.factor if self.is_screened else None

    def cross_products(self, columns: Ints) -> Floats:
        """Give the part of Sxx for some columns."""
        if isinstance(self.source, FactorView):
            part = self.source.columns(columns)
            return part.T @ part
        products: Floats = self.source[np.ix_(columns, columns)]
        return products

    def times(self, columns: Ints, coefs: Floats) -> Floats:
        """Multiply Sxx by rows of coefficients on some columns."""
        if isinstance(self.source, FactorView):
            return self.source.correlate(coefs @ self.source.columns(columns).T)
        return coefs @ self.source[columns]


class WorkingSet:
    """A list of columns, with their cross-products.

    It holds every column from the start, unless the factor is screened. Then it starts empty, and
    forms cross-products only among the columns that were added, when they are asked for.
    """

    def __init__(self, equations: Equations) -> None:
        self.equations = equations
        self.y_norm = float(np.sqrt(max(equations.syy, 0.0)))
        self.columns: Ints = np.empty(0, dtype=np.int64)
        self._vectors: Floats = np.empty((0, 0))
        self._gram: Floats = np.empty((0, 0))
        if factor := equations.screened_factor:
            self._vectors = np.empty((0, len(factor.response)))
        else:
            self.columns = np.arange(len(equations.sxy))
            self._gram, self._vectors = equations.formed
        self.norms = equations.norms[self.columns]
        self.penalties = equations.penalties.take(self.columns)
        self._unformed = np.zeros(len(self.columns), dtype=bool)

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def vectors(self) -> Floats:
        """The factor's columns, one in each row."""
        return self._vectors[: len(self)]

    def add(self, columns: Ints, values: Floats, spare: Ints) -> None:
        """Take more of the factor's columns in hand, first into the ``spare`` places."""
        held, spare = len(self), spare[: len(columns)]
        size = held + len(columns) - len(spare)
        if size > len(self._vectors):
            larger = np.empty((self._room_for(size), self._vectors.shape[1]))
            larger[:held] = self.vectors
            self._vectors = larger
        places = np.concatenate([spare, np.arange(held, size)])
        self._vectors[places] = values.T
        self.columns = np.concatenate([self.columns, columns[len(spare) :]])
        self.columns[spare] = columns[: len(spare)]
        self.norms = self.equations.norms[self.columns]
        self.penalties = self.equations.penalties.take(self.columns)
        self._unformed = np.concatenate([self._unformed, np.ones(size - held, dtype=bool)])
        self._unformed[spare] = True

    def gram(self) -> Floats:
        """Return a matrix whose leading block holds the columns' cross-products."""
        size, places = len(self), np.flatnonzero(self._unformed)
        if size > len(self._gram):
            larger = np.empty((self._room_for(size),) * 2)
            larger[: len(self._gram), : len(self._gram)] = self._gram
            self._gram = larger
        if len(places):
            products = self.vectors[places] @ self.vectors.T
            self._gram[places, :size] = products
            for first in range(0, size, 64):  # in strips, which stay in the cache
                strip = slice(first, min(first + 64, size))
                self._gram[strip, places] = products[:, strip].T
            self._unformed[:] = False
        return self._gram

    def slack(self, halves: Floats, coefs: Floats, every_column: bool = False) -> Floats:
        """Return the miss allowed to the columns in hand, or to all, for each row of ``coefs``."""
        columns = self.equations if every_column else self
        sizes = self.y_norm + np.abs(coefs) @ self.norms
        factors = 1.0 if columns.penalties.is_plain else columns.penalties.l1
        relative = RELATIVE * halves[:, None] * factors
        return relative + ROUNDING * sizes[:, None] * columns.norms

    def _room_for(self, size: int) -> int:
        return min(2 * size + 200, len(self.equations.sxy))


def widened(values: Floats, size: int) -> Floats:
    """Pad with zeros, for the columns added since ``values`` was computed."""
    return np.concatenate([values, np.zeros(size - len(values))])


@dataclass(frozen=True)
class Solutions:
    """Solutions on some columns, a row for each penalty.

    ``slopes`` is -db/dt, or has no columns if it was not asked for. ``pivots`` is the smallest
    squared pivot of the active columns, relative to its diagonal element.
    """

    columns: Ints
    coefs: Floats
    slopes: Floats
    pivots: Floats

    @classmethod
    def zeros(cls, count: int, columns: Ints, with_slopes: bool) -> "Solutions":
        """Make room for ``count`` solutions."""
        coefs = np.zeros((count, len(columns)))
        return cls(columns, coefs, np.zeros((count, len(columns) * with_slopes)), np.ones(count))

    @classmethod
    def joined(cls, parts: list["Solutions"], with_slopes: bool) -> "Solutions":
        """Stack solutions, keeping only the columns that are in use, in increasing order."""
        used = [np.flatnonzero(part.coefs.any(axis=0)) for part in parts]
        names = [part.columns[places] for part, places in zip(parts, used, strict=True)]
        count = sum(len(part.pivots) for part in parts)
        whole, done = cls.zeros(count, np.unique(np.concatenate(names)), with_slopes), 0
        for part, places, columns in zip(parts, used, names, strict=True):
            rows, targets = (
                whole[done : done + len(part.pivots)],
                whole.columns.searchsorted(columns),
            )
            rows.coefs[:, targets], rows.pivots[:] = part.coefs[:, places], part.pivots
            if with_slopes:
                rows.slopes[:, targets] = part.slopes[:, places]
            done += len(part.pivots)
        return whole

    def __getitem__(self, rows: slice | Ints) -> "Solutions":
        return Solutions(self.columns, self.coefs[rows], self.slopes[rows], self.pivots[rows])
