"""The result of a cointegration analysis."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats
from shrinkstats.cointegration import limits
from shrinkstats.cointegration.bootstrap import Bootstrap
from shrinkstats.cointegration.solution import DETERMINISTIC, Cointegration, complement
from shrinkstats.display.numbers import format_column, format_fixed, format_pvalue
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import UnavailableError
from shrinkstats.methods.canonical import first_accepted
from shrinkstats.notes import Note, note, sentences
from shrinkstats.results import outlets
from shrinkstats.tagged import fields_of

_TESTS = ("trace", "max_eigen")
_STATISTICS = pd.Index(["eigenvalue", *_TESTS])
# With fewer rows than this for each coefficient of an equation, asymptotic tests reject too often.
_ROWS_PER_COEFFICIENT = 10


@dataclass(frozen=True, eq=False, repr=False)
class JohansenResult:
    """The result of `johansen`.

    Attributes
    ----------
    formula, deterministic, lags
        The model.
    level
        The level of the tests.
    """

    formula: str
    deterministic: str
    lags: int
    level: float
    _names: pd.Index
    _rows: pd.DataFrame | None
    _solution: Cointegration
    _given_rank: int | None
    _lag_rule: str | None
    _lag_criteria: pd.DataFrame | None
    _notes: tuple[Note, ...]
    _bootstrap: Bootstrap | None

    @property
    def statistics(self) -> pd.DataFrame:
        """The ``eigenvalue``, ``trace`` and ``max_eigen`` of each rank, without the bootstrap."""
        found = self._solution
        values = np.column_stack([found.eigenvalues, found.trace, found.max_eigen])
        return pd.DataFrame(values, pd.RangeIndex(len(values), name="rank"), _STATISTICS.copy())

    @property
    def tests(self) -> pd.DataFrame:
        """A row for each hypothesis that the rank is at most that of the row.

        After ``eigenvalue`` come ``trace`` and ``max_eigen``, each followed by its ``_critical``
        value at `level` and its ``_pvalue``.
        """
        ranks = pd.RangeIndex(len(self._names), name="rank")
        columns = {"eigenvalue": self._solution.eigenvalues}
        for test, (critical, pvalues) in zip(_TESTS, self._verdicts().T, strict=True):
            columns[test], columns[f"{test}_critical"] = getattr(self._solution, test), critical
            columns[f"{test}_pvalue"] = pvalues
        return pd.DataFrame(np.column_stack([*columns.values()]), ranks, [*columns])

    @property
    def rank(self) -> int:
        """The number of cointegrating relations: as given, or the first that `tests` accepts."""
        if self._given_rank is not None:
            return int(self._given_rank)
        q = len(self._names)
        return next((rank for rank in range(q) if self._verdict(rank)[1, 0] >= self.level), q)

    @property
    def nobs(self) -> int:
        """The rows of the regression: those used, less `lags` + 1."""
        return self._solution.n

    @property
    def llf(self) -> float:
        """The Gaussian log likelihood at `rank`."""
        return self._solution.log_likelihood(self.rank)

    @property
    def lag_criteria(self) -> pd.DataFrame | None:
        """AIC, BIC and HQIC by number of lags, on common rows; None if `lags` was given."""
        return None if self._lag_criteria is None else self._lag_criteria.copy()

    @property
    def cointegrating_vectors(self) -> pd.DataFrame:
        """β, a column a relation, scaled so that its first `rank` rows are the identity.

        A restricted constant or trend is its last row. The trend counts the rows from 1.
        """
        return _numbered(self._normalized()[1], self._level_names(), "relation")

    @property
    def loadings(self) -> pd.DataFrame:
        """α: how each series changes when a relation is one unit above its equilibrium."""
        return _numbered(self._normalized()[0], self._names, "relation")

    beta = cointegrating_vectors
    alpha = loadings

    @property
    def impact(self) -> pd.DataFrame:
        """Π = αβ', with a row for each equation. Unlike α and β, it needs no normalisation."""
        alpha, beta = self._normalized()
        return pd.DataFrame(alpha @ beta.T, self._names.copy(), self._level_names())

    @property
    def gamma(self) -> pd.DataFrame:
        """The short-run coefficients Γ: a row an equation, and a column a lag and series."""
        names = self._names.copy()
        columns = pd.MultiIndex.from_product([range(1, self.lags + 1), names], names=["lag", None])
        return pd.DataFrame(self._solution.gamma(self.rank), names, columns)

    @property
    def relations(self) -> pd.DataFrame:
        """The stationary combinations β'y over time, with any restricted term."""
        times = np.arange(1.0, len(self._series) + 1)
        terms = {"const": np.ones_like(times), "trend": times}
        restricted = [terms[name] for name in DETERMINISTIC[self.deterministic].restricted]
        levels = np.column_stack([self._series.to_numpy(), *restricted])
        return _numbered(levels @ self._normalized()[1], self._series.index, "relation")

    @property
    def trend_weights(self) -> pd.DataFrame:
        """α⊥, orthonormal: the combinations of the series that no relation pulls back."""
        weights = complement(self._solution.alpha[:, : self.rank])
        return _numbered(weights, self._names, "trend")

    @property
    def common_trends(self) -> pd.DataFrame:
        """The series combined by `trend_weights`, over time (Gonzalo and Granger 1995)."""
        return self._series @ self.trend_weights

    @property
    def plot(self) -> "outlets.JohansenPlots":
        """Plots of the series, the relations and the tests."""
        gallery: outlets.JohansenPlots = outlets.plots(self)
        return gallery

    def summary(self) -> Summary:
        """Summarize the tests, the cointegrating vectors and the loadings."""
        lags = f"{self.lags} ({self._lag_rule.upper()})" if self._lag_rule else str(self.lags)
        how = "given" if self._given_rank is not None else f"trace test, {100 * self.level:g}%"
        left = [
            ("Observations", f"{self.nobs} of {self.nobs + self.lags + 1} rows"),
            ("Lagged differences", lags),
            ("Deterministic", self.deterministic),
            (
                "P-values",
                f"{self._bootstrap.samples} bootstraps" if self._bootstrap else "asymptotic",
            ),
        ]
        right = [
            (f"Rank ({how})", str(self.rank)),
            ("Common trends", str(len(self._names) - self.rank)),
            ("Log likelihood", format_fixed(self.llf, 2)),
        ]
        tables = [self._test_table()]
        if self.rank:
            tables.append(_table(self.cointegrating_vectors, "Cointegrating vectors (β)"))
            tables.append(_table(self.loadings, "Loadings (α)"))
        title = f"Johansen cointegration: {self.formula}"
        return Summary(title, left, right, tables, sentences([*self._cautions(), *self._notes]))

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page: summary, figures, methods, and how to repeat it."""
        outlets.report(self, path)

    def save(self, path: str | PathLike[str], *, data: bool = False) -> None:
        """Save the model for `shrinkstats.load`, with its series only if ``data``."""
        outlets.save(self, path, data)

    @property
    def _series(self) -> pd.DataFrame:
        if self._rows is None:
            raise UnavailableError(
                "This needs the series, and the model was saved without them. "
                "Save it with data=True."
            )
        return self._rows

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def _verdicts(self) -> Floats:
        return np.array([self._verdict(rank) for rank in range(len(self._names))])

    def _verdict(self, rank: int) -> Floats:
        """Give the critical values and the p-values (rows) of both tests (columns) of a rank."""
        solution, bootstrap, trends = self._solution, self._bootstrap, len(self._names) - rank
        if trends > limits.MOST_TRENDS:
            return np.full((2, 2), np.nan)
        if bootstrap is None:
            case = self.deterministic
            critical = [limits.critical_values(self.level, trends, case, t)[0] for t in _TESTS]
            pvalues = [limits.pvalues(getattr(solution, t)[rank:], case, t)[0] for t in _TESTS]
            return np.array([critical, pvalues])
        if rank not in bootstrap.found:
            series, terms = self._series.to_numpy(), DETERMINISTIC[self.deterministic]
            bootstrap.found[rank] = bootstrap.test(series, solution, terms, rank, self.level)
        return bootstrap.found[rank]

    def _level_names(self) -> pd.Index:
        return pd.Index([*self._names, *DETERMINISTIC[self.deterministic].restricted])

    def _normalized(self) -> tuple[Floats, Floats]:
        rank = self.rank
        alpha, beta = self._solution.alpha[:, :rank], self._solution.beta[:, :rank]
        rest = np.linalg.solve(beta[:rank].T, beta[rank:].T).T
        return alpha @ beta[:rank].T, np.vstack([np.eye(rank), rest])

    def _test_table(self) -> Table:
        rows = []
        for rank, eigenvalue, *by_test in self.tests.itertuples():
            rows.append([str(rank), format_fixed(eigenvalue, 4)])
            for statistic, critical, pvalue in (by_test[:3], by_test[3:]):
                rows[-1] += [format_fixed(statistic, 2), format_fixed(critical, 2)]
                rows[-1].append(format_pvalue(pvalue))
        verdict = [f"{100 * self.level:g}% point", "p-value"]
        return Table(["Rank ≤", "eigenvalue", "trace", *verdict, "max eigen", *verdict], rows)

    def _cautions(self) -> list[Note]:
        q, notes = len(self._names), []
        if self._bootstrap is None:
            short = self.nobs < _ROWS_PER_COEFFICIENT * q * (self.lags + 1)
            notes.append(note("asymptotic", short=short))
            if self.deterministic == "constant":
                notes.append(note("assumes_drift"))
        if q > limits.MOST_TRENDS:
            notes.append(note("too_many_trends", most=limits.MOST_TRENDS))
        elif (other := first_accepted(self._verdicts()[:, 1, 1], self.level)) != self.rank:
            notes.append(note("other_rank", rank=other))
        if self.rank == q:
            notes.append(note("full_rank"))
        return notes


def _numbered(values: Floats, index: pd.Index, kind: str) -> pd.DataFrame:
    return pd.DataFrame(values, index.copy(), pd.RangeIndex(1, values.shape[1] + 1, name=kind))


def _table(frame: pd.DataFrame, title: str) -> Table:
    columns = [format_column(frame[number]) for number in frame.columns]
    rows = [list(row) for row in zip(frame.index, *columns, strict=True)]
    return Table(["", *(f"relation {number}" for number in frame.columns)], rows, title)


def series_of(result: JohansenResult) -> pd.DataFrame:
    """Give the series, for plots and files."""
    return result._series  # noqa: SLF001


def arguments_of(result: JohansenResult) -> dict[str, Any]:
    """Give arguments of `johansen` that repeat the analysis."""
    fields, criteria = fields_of(result), result.lag_criteria
    given = {"lags": fields["_lag_rule"] or result.lags, "deterministic": result.deterministic}
    if criteria is not None:
        # A floor that did not bind makes no difference, and one that did is the number chosen.
        best = int(criteria[given["lags"]].argmin())
        given |= {"min_lags": result.lags * (best < result.lags), "max_lags": len(criteria) - 1}
    if fields["_given_rank"] is not None:
        given["rank"] = result.rank
    if (bootstrap := fields["_bootstrap"]) is None:
        return given | {"alpha": result.level, "bootstrap": False}
    return given | {"alpha": result.level, "bootstrap": bootstrap.samples, "seed": bootstrap.seed}
