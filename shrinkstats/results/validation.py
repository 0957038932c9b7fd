"""The labelled results of cross-validation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.held_out import fold_fits, held_out
from shrinkstats.analysis.tuning import choice, plans_of, validation
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.display.console import printable
from shrinkstats.display.notebook import html_view
from shrinkstats.results.responses import combine, sharing_rows


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """``fit.cv``: every candidate's errors, the held-out predictions, and the folds."""

    _places: dict[str, tuple[Analysis, int]]

    @property
    def description(self) -> str:
        """The kind of folds, such as ``"leave-one-out"``."""
        return validation(self._first).description

    @property
    def best(self) -> int | pd.Series:
        """The chosen candidate's row in `table`; one for each response if they are tuned apart."""
        rows = {name: choice(analysis).index for name, (analysis, _) in self._places.items()}
        return pd.Series(rows) if self._tuned_apart else choice(self._first).index

    @property
    def table(self) -> pd.DataFrame:
        """A row for each candidate, from simple to complex.

        After the parameters come ``rmse`` with its standard error ``se``, ``rsquared_cv``, and
        ``mse`` with ``mse_se``, on which the one-standard-error rule works. For responses fitted
        jointly, each one's squared error is divided by its variance before averaging. Responses
        that are tuned apart have a table each, under their names.
        """
        if self._tuned_apart:
            tables = {name: _table(*place) for name, place in self._places.items()}
            return pd.concat(tables, names=["response", None])
        analysis, column = next(iter(self._places.values()))
        return _table(analysis, column if len(self._places) == 1 else -1)

    @property
    def predictions(self) -> pd.Series | pd.DataFrame:
        """Each row's prediction from the fit that left it out; a column a repeat if repeated."""
        each = {name: _predictions(*place) for name, place in self._places.items()}
        return combine(each, self._places.values()) if len(each) > 1 else next(iter(each.values()))

    @property
    def folds(self) -> pd.Series | pd.DataFrame:
        """The fold in which each row is tested, or -1 if never; a column a repeat if repeated."""
        places = list(self._places.values())
        if len(sharing_rows(places)) == 1:
            return _folds(self._first)
        each = {name: _folds(analysis) for name, (analysis, _) in self._places.items()}
        table: pd.DataFrame = combine(each, places).fillna(-1).astype(int)
        return table

    def __repr__(self) -> str:
        return printable("\n".join(map(str, self._excerpt())))

    def _repr_html_(self) -> str:
        return html_view(*self._excerpt())

    def _excerpt(self) -> tuple[str, pd.DataFrame]:
        table = self.table.drop(columns=["mse", "mse_se"])
        if self._tuned_apart:
            rows = table.loc[list(pd.Series(self.best).items())]
            heading = f"Cross-validation ({self.description}): the chosen rows of the table"
            return heading, rows
        first = max(min(self.best - 5, len(table) - 11), 0)
        heading = f"Cross-validation ({self.description}): row {self.best} of {len(table)} chosen"
        return heading, table.iloc[first : first + 11]

    @property
    def _first(self) -> Analysis:
        return next(iter(self._places.values()))[0]

    @property
    def _tuned_apart(self) -> bool:
        return len(self._places) > 1 and not self._first.method.joint


def _table(analysis: Analysis, column: int) -> pd.DataFrame:
    """Tabulate one response's errors, or with column -1 the loss over all of them."""
    errors = validation(analysis).errors
    mse, se = errors.mse[:, column], errors.se[:, column]
    measures = {
        "rmse": np.sqrt(mse),
        "se": ratio(se, 2 * np.sqrt(mse)),
        "rsquared_cv": errors.rsquared.mean(axis=1) if column < 0 else errors.rsquared[:, column],
        "mse": mse,
        "mse_se": se,
    }
    return pd.DataFrame(choice(analysis).grid.shown | measures)


def _folds(analysis: Analysis) -> pd.Series | pd.DataFrame:
    index, plans = analysis.study.design.index, plans_of(analysis)
    folds = np.full((len(index), len(plans)), -1)
    for number, plan in enumerate(plans):
        rows, splits = plan.tested_rows()
        folds[rows, number] = splits
    return _by_round(folds, index, "fold")


def _predictions(analysis: Analysis, column: int) -> pd.Series | pd.DataFrame:
    design, entries = analysis.study.design, held_out(analysis)
    y = design.y[:, analysis.model.responses][:, column]
    rounds = fold_fits(analysis).round[entries.split]
    # A splitter may test a row several times in a round, or never.
    sums, counts = np.zeros((2, len(y), rounds.max() + 1))
    np.add.at(sums, (entries.row, rounds), y[entries.row] - entries.residuals[:, column])
    np.add.at(counts, (entries.row, rounds), 1.0)
    return _by_round(ratio(sums, counts, np.nan), design.index, analysis.response_names[column])


def _by_round(values: Floats | Ints, index: pd.Index, name: str) -> pd.Series | pd.DataFrame:
    if values.shape[1] == 1:
        return pd.Series(values[:, 0], index.copy(), name=name)
    return pd.DataFrame(values, index.copy()).rename_axis(columns="repeat")
