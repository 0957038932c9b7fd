"""One training set in canonical coordinates, with the way there from the design's rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.problem.layout import Layout
from shrinkstats.problem.problem import Problem


class Projection(NamedTuple):
    """Linear functions of the coefficients, such as predictions, in canonical coordinates.

    Attributes
    ----------
    base
        Their values when every penalized coefficient is zero, (k, q).
    free_leverage
        Their variance through the free coefficients, in units of the error variance, (k,).
    inside
        Their coordinates along the principal directions, (k, m).
    outside
        The squared length of what those directions miss, (k,). Zero for an estimable function.
    """

    base: Floats
    free_leverage: Floats
    inside: Floats
    outside: Floats


@dataclass(frozen=True, eq=False)
class Geometry:
    """All that linear inference needs to know of a training set. It holds no rows.

    Attributes
    ----------
    x_regression, y_regression, free_inverse
        The regression of the penalized columns and the responses on the free columns, and the
        inverse of the free columns' cross-products.
    y_shift, inverse_scale
        The responses' shifts, and the multipliers of the penalized columns.
    d, directions, z, rss, dof
        The positive singular values, V, U'Y in the responses' own units, the least squares residual
        sums of squares, and the number of observations less the free columns.
    """

    layout: Layout
    x_regression: Floats
    y_regression: Floats
    free_inverse: Floats
    y_shift: Floats
    inverse_scale: Floats
    d: Floats
    directions: Floats
    z: Floats
    rss: Floats
    dof: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """Describe a problem of one set."""
        spectrum, layout = problem.spectrum(), problem.layout
        problem.require(spectrum.least_positive, spectrum.eigenvalues[:, 0])
        rank = int(spectrum.rank[0])
        regression = problem.moments.regression[0]
        shifted = cls(
            layout,
            regression[:, layout.x],
            regression[:, layout.y][:, problem.responses],
            problem.moments.free_inverse[0],
            layout.y_shift[problem.responses],
            problem.inverse_scale[0],
            spectrum.d[0, :rank],
            np.ascontiguousarray(spectrum.basis.leading(rank)[0]),
            spectrum.z[0, :rank] * problem.y_scale[0],
            spectrum.rss[0] * problem.y_scale[0] ** 2,
            float(spectrum.dof[0]),
        )
        return shifted.about(layout.x_shift + column_means(problem))

    def about(self, center: Floats) -> Self:
        """Move the origin to the means, ``center``. The layout's shifts would disclose rows."""
        layout = self.layout
        if not layout.intercept:
            return self
        of_free, of_penalized = np.split(
            (center - layout.x_shift)[layout.order], [layout.n_free - 1]
        )
        move = np.eye(layout.n_free)
        move[0, 1:] = of_free
        x_regression, y_regression = move @ self.x_regression, move @ self.y_regression
        y_shift = self.y_shift + y_regression[0]
        x_regression[0] -= of_penalized
        y_regression[0] -= y_shift - self.y_shift
        return replace(
            self,
            layout=replace(layout, x_shift=center, y_shift=np.zeros_like(layout.y_shift)),
            x_regression=x_regression,
            y_regression=y_regression,
            free_inverse=move @ self.free_inverse @ move.T,
            y_shift=y_shift,
        )

    def scaled(self, x: Floats) -> Floats:
        """Centre and scale rows of the design as the training rows were."""
        return self._split(self.layout.predictors(x))[1]

    def project_rows(self, x: Floats) -> Projection:
        """Describe the predictions at rows of the design."""
        return self._project(self.layout.predictors(x), np.ones(len(x)))

    def project_coefficients(self, which: Ints) -> Projection:
        """Describe some coefficients: 0 is the intercept, and j the design's j-th predictor."""
        layout = self.layout
        is_free = np.concatenate([[True], layout.unpenalized])[which]
        out = Projection(
            np.zeros((len(which), len(self.y_shift))),
            np.zeros(len(which)),
            np.zeros((len(which), len(self.d))),
            np.zeros(len(which)),
        )
        for whole, part in zip(out, self._project_free(which[is_free]), strict=True):
            whole[is_free] = part
        # A penalized coefficient is a row of V, which spares wide data a p x p identity matrix.
        columns = (np.cumsum(~layout.unpenalized) - 1)[which[~is_free] - 1]
        scale, rows = self.inverse_scale[columns], self.directions[columns]
        out.inside[~is_free] = scale[:, None] * rows
        missed = 1.0 - (rows**2).sum(axis=1)
        out.outside[~is_free] = scale**2 * np.where(missed > 1e-9, missed, 0.0)
        return out

    def to_design(self, penalized: Floats, free: Floats | float = 0.0) -> Floats:
        """Turn changes in the scaled (p, k) and free (free, k) coefficients into the design's."""
        slopes = penalized * self.inverse_scale[:, None]
        return self.layout.to_design(np.vstack([free - self.x_regression @ slopes, slopes]))

    def _project_free(self, which: Ints) -> Projection:
        is_intercept = (which == 0).astype(float)
        x = np.zeros((len(which), len(self.layout.x_shift)))
        x[which > 0, which[which > 0] - 1] = 1.0
        x = (x - is_intercept[:, None] * self.layout.x_shift)[:, self.layout.order]
        working = np.hstack([is_intercept[:, None], x]) if self.layout.intercept else x
        return self._project(working, is_intercept)

    def _split(self, working: Floats) -> tuple[Floats, Floats]:
        free, x = working[:, : self.layout.n_free], working[:, self.layout.n_free :]
        return free, (x - free @ self.x_regression) * self.inverse_scale

    def _project(self, working: Floats, constant: Floats) -> Projection:
        free, x = self._split(working)
        inside = x @ self.directions
        outside = np.zeros(len(x))
        if len(self.d) < np.count_nonzero(self.inverse_scale):
            outside = ((x - inside @ self.directions.T) ** 2).sum(axis=1)
            outside[outside <= EPS * ((x**2).sum(axis=1) + self.d[-1:].sum() ** 2)] = 0.0
        base = free @ self.y_regression + constant[:, None] * self.y_shift
        return Projection(base, ((free @ self.free_inverse) * free).sum(axis=1), inside, outside)


def column_means(problem: Problem, index: int = 0) -> Floats:
    """Give one set's means less the shifts, in the design's order; zero without an intercept."""
    layout, raw = problem.layout, problem.raw
    means = np.zeros(len(layout.x_shift))
    if layout.intercept:
        means[layout.order] = raw.free_products[index, 0, 1 : layout.x.stop] / raw.weights[index]
    return means
