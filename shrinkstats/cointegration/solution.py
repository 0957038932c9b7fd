"""Johansen's (1988, 1995) maximum likelihood analysis of cointegration.

    Δy_t = αβ'y_{t−1} + Σ_j Γ_j Δy_{t−j} + deterministic terms + error

Once the lagged differences and unrestricted terms are partialled out of Δy_t and y_{t−1}, this is
a reduced-rank regression, and the eigenvalues are its squared canonical correlations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shrinkstats.arrays import Floats, slices
from shrinkstats.errors import DataError
from shrinkstats.methods.canonical import canonical_analysis

# A column is redundant if those before it leave less than this share of its length.
_DEPENDENT = 1e-9


class Terms(NamedTuple):
    """The deterministic terms outside the cointegrating relations, and inside them."""

    free: tuple[str, ...]
    restricted: tuple[str, ...]


DETERMINISTIC = {
    "none": Terms((), ()),
    "restricted constant": Terms((), ("const",)),
    "constant": Terms(("const",), ()),
    "restricted trend": Terms(("const",), ("trend",)),
    "trend": Terms(("const", "trend"), ()),
}
CRITERIA = ("aic", "bic", "hqic")


@dataclass(frozen=True, eq=False)
class Cointegration:
    """The solution for every rank at once; rank r keeps the first r columns of α and β.

    Attributes
    ----------
    n
        The rows of the regression.
    eigenvalues, max_eigen
        ρ², and the statistics −n log(1 − ρ²).
    beta, alpha
        β has the restricted terms as its last rows, and makes relations of unit residual variance.
    short_run, levels_short_run
        The coefficients of the lagged differences in the regressions of Δy_t and of y_{t−1}.
    log_det
        The log determinant of the error covariance at rank zero.
    """

    n: int
    eigenvalues: Floats
    max_eigen: Floats
    beta: Floats
    alpha: Floats
    short_run: Floats
    levels_short_run: Floats
    log_det: float

    @property
    def lags(self) -> int:
        """The number of lagged differences."""
        return int(self.short_run.shape[1]) // len(self.alpha)

    @property
    def trace(self) -> Floats:
        """The trace statistics."""
        return np.cumsum(self.max_eigen[::-1])[::-1]

    def log_likelihood(self, rank: int) -> float:
        """Give the Gaussian log likelihood, conditional on the first rows."""
        at_zero = -self.n * (len(self.alpha) * (1 + np.log(2 * np.pi)) + self.log_det)
        return float(at_zero + self.max_eigen[:rank].sum()) / 2

    def gamma(self, rank: int) -> Floats:
        """Give Γ₁, Γ₂, ... side by side, with a row for each equation."""
        impact = self.alpha[:, :rank] @ self.beta[:, :rank].T
        return self.short_run - impact @ self.levels_short_run


def rows_needed(q: int, lags: int, terms: Terms) -> int:
    """Count the rows below which some eigenvalue is 1 whatever the data."""
    return lags + 1 + q * (lags + 2) + len(terms.free) + len(terms.restricted)


def cointegrate(series: Floats, names: list[str], lags: int, terms: Terms) -> Cointegration:
    """Analyse (time, q) series, which must have at least `rows_needed` rows."""
    q, n = len(names), len(series) - lags - 1
    origin = _origin(series, terms)
    root = _triangle(series - origin, names, lags, terms)
    free = slice(0, len(terms.free) + q * lags)
    levels = slice(free.stop, free.stop + len(terms.restricted) + q)
    z, remainder = root[levels, -q:], root[-q:, -q:]
    canonical = canonical_analysis(z[None], remainder[None])
    if canonical.y_rank[0] < q:
        raise DataError(
            "The changes of the series are almost exactly collinear, as when one series is the "
            "rounded total of others. Leave that one out."
        )
    directions = canonical.x_directions[0]
    # The triangle has the restricted terms first; β has them last.
    order = np.roll(np.arange(len(z)), -len(terms.restricted))
    beta = np.sqrt(n) * np.linalg.solve(root[levels, levels], directions)[order]
    partial = np.linalg.solve(root[free, free], root[free, free.stop :])[len(terms.free) :].T
    on_levels = partial[order]
    if "const" in terms.restricted:
        beta[q] -= origin @ beta[:q]
        on_levels[:q] += np.outer(origin, on_levels[q])
    return Cointegration(
        n=n,
        eigenvalues=canonical.correlations[0] ** 2,
        max_eigen=n * canonical.log_unexplained()[0],
        beta=beta,
        alpha=z.T @ directions / np.sqrt(n),
        short_run=partial[-q:],
        levels_short_run=on_levels,
        log_det=2 * float(np.linalg.slogdet(canonical.y_loadings[0])[1]) - q * np.log(n),
    )


def max_eigen_of_each(series: Floats, lags: int, terms: Terms) -> Floats:
    """Give only the maximum-eigenvalue statistics, (samples, q), of (samples, time, q) series."""
    _, length, q = series.shape
    root = _root(_side_by_side(_blocks(series - _origin(series[0], terms), lags, terms)))
    levels = slice(len(terms.free) + q * lags, -q)
    canonical = canonical_analysis(root[:, levels, -q:], root[:, -q:, -q:])
    return np.asarray((length - lags - 1) * canonical.log_unexplained())


def unexplained_changes(
    series: Floats, solution: Cointegration, terms: Terms, rank: int
) -> tuple[Floats, Floats]:
    """Give Δy_t less what the model of this rank takes from the past, and also its residuals.

    The two differ by the unrestricted deterministic terms.
    """
    q, lags, n_free = series.shape[1], solution.lags, len(terms.free)
    columns = _side_by_side(_blocks(series, lags, terms))
    free, lagged, levels, changes = np.split(columns, [n_free, n_free + q * lags, -q], axis=1)
    relations = np.roll(levels, -len(terms.restricted), axis=1) @ solution.beta[:, :rank]
    steps = changes - relations @ solution.alpha[:, :rank].T - lagged @ solution.gamma(rank).T
    basis = np.linalg.qr(free)[0]
    return steps, steps - basis @ (basis.T @ steps)


def lag_criteria(series: Floats, names: list[str], most: int, terms: Terms) -> Floats:
    """Give AIC, BIC and HQIC (most + 1, 3) of the full-rank model, all on the same rows."""
    q, n = len(names), len(series) - most - 1
    origin = _origin(series, terms)
    root = _triangle(series - origin, names, most, terms)
    n_free = len(terms.free)
    lagged = np.arange(n_free, n_free + q * most)
    # With the lagged differences moved after the levels, each model is a leading block.
    always = np.setdiff1d(np.arange(len(root) - q), lagged)
    root = _root(root[:, np.r_[always, lagged, -q:0]])
    sizes = len(always) + q * np.arange(most + 1)
    diagonals = [np.diag(_root(root[size:, -q:])) for size in sizes]
    log_det = np.log(np.square(diagonals) / n).sum(axis=1)
    return np.asarray(
        log_det[:, None] + np.outer(q * sizes / n, [2, np.log(n), 2 * np.log(np.log(n))])
    )


def complement(columns: Floats) -> Floats:
    """Give an orthonormal basis of what the columns do not span, with largest entries positive."""
    basis = np.linalg.qr(columns, mode="complete")[0][:, columns.shape[1] :]
    return np.asarray(basis * np.sign(np.take_along_axis(basis, np.abs(basis).argmax(0)[None], 0)))


def _root(columns: Floats) -> Floats:
    return np.asarray(np.linalg.qr(columns, mode="r"))


def _origin(series: Floats, terms: Terms) -> Floats:
    """With a constant in the model the origin is arbitrary, and a distant one would cost digits."""
    return np.asarray(series.mean(axis=0) * ("const" in terms.free + terms.restricted))


def _blocks(series: Floats, lags: int, terms: Terms) -> list[Floats]:
    """Give [free terms, lagged differences, restricted terms, y_{t−1}, Δy_t] of (..., time, q)."""
    changes, length = np.diff(series, axis=-2), series.shape[-2]
    ones = np.ones((*series.shape[:-2], length - lags - 1, 1))
    # The trend counts the rows from 1, and is dated like y_{t−1}.
    columns = {"const": ones, "trend": ones * np.arange(lags + 1.0, length)[:, None]}
    return [
        *(columns[term] for term in terms.free),
        *(changes[..., lags - lag : -lag, :] for lag in range(1, lags + 1)),
        *(columns[term] for term in terms.restricted),
        series[..., lags:-1, :],
        changes[..., lags:, :],
    ]


def _side_by_side(blocks: list[Floats], rows: slice = slice(None)) -> Floats:
    return np.concatenate([block[..., rows, :] for block in blocks], axis=-1)


def _triangle(series: Floats, names: list[str], lags: int, terms: Terms) -> Floats:
    """Give R of the `_blocks` = QR."""
    blocks = _blocks(series, lags, terms)
    # A few thousand rows at a time stay in the cache, and the whole matrix is never formed.
    parts = [_root(_side_by_side(blocks, rows)) for rows in slices(len(blocks[0]), 2048)]
    root = _root(np.vstack(parts)) if len(parts) > 1 else parts[0]
    redundant = np.abs(np.diag(root)) <= _DEPENDENT * np.linalg.norm(root, axis=0)
    if redundant.any():
        name = [*terms.free, *names * lags, *terms.restricted, *names * 2][int(redundant.argmax())]
        raise DataError(
            f"{name!r} follows exactly from the other series, their past and the deterministic "
            "terms, as a constant, a date, a counter or a total does. Leave that series out."
        )
    return root
