"""Fits ranked by nested error on the same rows and folds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.comparison import (
    PairedErrors,
    check_comparable,
    in_memory,
    on_folds_of,
    strictest,
)
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.tuning import validation
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import OptionError
from shrinkstats.notes import sentences
from shrinkstats.results import outlets
from shrinkstats.results.base import Result, like
from shrinkstats.results.view import Place, view_of
from shrinkstats.validation.plan import Model

_MOST_NAMED = 4


def on_common_folds(fits: Mapping[str, Result], changed: Mapping[str, Any]) -> dict[str, Result]:
    """Tune again the fits that are not on the strictest fit's folds, with ``changed`` options."""
    studies = {label: in_memory(view_of(fit).analysis) for label, fit in fits.items()}
    check_comparable([(k, studies[k].design, fit.responses) for k, fit in fits.items()])
    model = strictest(list(studies.values()))
    if changed or model.options.cv is False:
        default = {"cv": None} if model.options.cv is False else {}
        options = Options.of(vars(model.options) | default | dict(changed))
        if options.cv is False or (options.folds_from == "labels" and "cv" in changed):
            raise OptionError(
                "With fits, cv must be a number of folds, 'loo' or a splitter. Give fold labels "
                "to one of the fitting functions, and the other fits will be put on them."
            )
        model = MemoryStudy(model.design, options)
    aligned = {}
    for label, fit in fits.items():
        study = on_folds_of(studies[label], model)
        again = [
            Analysis(
                study, old.recipe, replace(study.options, select=old.options.select), old.model
            )
            for old in view_of(fit).analyses
        ]
        aligned[label] = fit if study is studies[label] else like(fit, again)
    return aligned


class Comparison:
    """The result of `compare`: fits in order of nested error, the best first."""

    def __init__(self, fits: Mapping[str, Result]) -> None:
        self._responses = next(iter(fits.values())).responses
        errors = PairedErrors.of([self._places_of(fit) for fit in fits.values()])
        order, items = np.argsort(errors.rmse, kind="stable"), list(fits.items())
        self._fits: dict[str, Result] = dict(items[place] for place in order)
        self._errors = replace(errors, squares=errors.squares[order])
        self._jointly: pd.Series | None = None

    @property
    def fits(self) -> dict[str, Result]:
        """The fits by label, best first, as tuned on the common folds."""
        return dict(self._fits)

    @property
    def best(self) -> Result:
        """The fit with the least nested error."""
        return next(iter(self._fits.values()))

    @property
    def responses(self) -> list[str]:
        """The names of the responses."""
        return list(self._responses)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each fit, best first.

        ``difference`` is ``rmse_nested`` less the best's, and ``se`` its standard error from the
        paired folds; ``within_noise`` says that a t test at 5% cannot tell it from zero. With
        several responses, errors are relative to their standard deviations, and R² is the mean.
        """
        errors, fits = self._errors, self._fits.values()
        table = pd.DataFrame([errors.difference(k, 0) for k in range(len(fits))], self._labels)
        table.insert(0, "rmse_nested", errors.rmse)
        table.insert(1, "rsquared_nested", errors.rsquared.mean(axis=1))
        table.insert(2, "rsquared_cv", [np.mean(fit.rsquared_cv) for fit in fits])
        return table.assign(tuning=[_tuning(fit) for fit in fits])

    @property
    def by_response(self) -> pd.DataFrame:
        """Each fit's nested R² for each response."""
        return pd.DataFrame(self._errors.rsquared, self._labels, self.responses)

    @property
    def fold_errors(self) -> pd.DataFrame:
        """Each fit's RMSE in each outer fold."""
        errors = pd.DataFrame(np.sqrt(self._errors.losses.T), columns=self._labels)
        return errors.rename_axis("fold")

    @property
    def jointly(self) -> pd.Series | None:
        """The best joint fit of several responses against the best separate one, if there are any.

        The joint fit's own method, tuned on each response alone, counts among the separate ones.
        ``difference`` is the separate RMSE less the joint, so a positive one favours joint fitting.
        """
        joint = [label for label, fit in self._fits.items() if view_of(fit).analysis.method.joint]
        if self._jointly is None and joint and len(self._responses) > 1:
            self._jointly = self._against_separate(joint)
        return None if self._jointly is None else self._jointly.copy()

    def summary(self) -> Summary:
        """Give the ranking, and say in words which differences can be trusted."""
        table, analysis = self.table, view_of(self.best).analysis
        folds = validation(analysis)
        left = [("Observations", f"{self.best.nobs:.0f}"), ("Folds", folds.description)]
        right = [("Fits", str(len(table))), ("Outer folds", str(len(self._errors.weights)))]
        tunings = table["tuning"][table["tuning"] != ""]
        tables = [_ranking(table), _table({"tuning": list(tunings)}, tunings.index)]
        tables = [shown for shown in tables if shown.rows]
        notes = [*self._verdicts(table), "The RMSE is nested: each outer fold repeats the tuning."]
        if len(self._responses) > 1:
            cells = {
                str(k): list(map(format_fixed, values)) for k, values in self.by_response.items()
            }
            tables.insert(1, replace(_table(cells, table.index), title="Nested R² by response"))
            notes.append("Errors are relative to each response's standard deviation.")
        notes.append("Picking the least of several errors makes the winner's a little optimistic.")
        notes += [*sentences(folds.notes), *sentences(analysis.study.notes())]
        return Summary(f"Comparison: {', '.join(self._responses)}", left, right, tables, notes)

    @property
    def plot(self) -> "outlets.ComparisonPlots":
        """The plots: ``comparison.plot()`` draws the ranking."""
        gallery: outlets.ComparisonPlots = outlets.plots(self)
        return gallery

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page: ranking, figures, methods, and how to repeat it."""
        outlets.report(self, path)

    def __repr__(self) -> str:
        return repr(self._brief())

    def _repr_html_(self) -> str:
        return self._brief().as_html()

    def _brief(self) -> Summary:
        table, title = self.table, f"Comparison by nested error: {', '.join(self._responses)}"
        return Summary(title, tables=[_ranking(table)], notes=[_verdict(table)])

    @property
    def _labels(self) -> pd.Index:
        return pd.Index(list(self._fits), name="fit")

    def _places_of(self, fit: Result) -> list[Place]:
        return [view_of(fit).places[name] for name in self._responses]

    def _against_separate(self, joint: list[str]) -> pd.Series | None:
        together = self._places_of(self._fits[joint[0]])
        rivals = {k: self._places_of(fit) for k, fit in self._fits.items() if k not in joint}
        # Fixed tuning, such as a rank of 2, may mean nothing for one response.
        with suppress(OptionError):
            rivals[f"{joint[0]} on each response"] = [(_alone(*place), 0) for place in together]
        if not rivals:
            return None
        errors = PairedErrors.of([together, *rivals.values()])
        rival = int(errors.rmse[1:].argmin())
        sides = {"joint": joint[0], "separate": list(rivals)[rival]}
        rmse = {"rmse_joint": errors.rmse[0], "rmse_separate": errors.rmse[rival + 1]}
        return pd.Series(sides | rmse | asdict(errors.difference(rival + 1, 0)))

    def _verdicts(self, table: pd.DataFrame) -> list[str]:
        verdicts = [_verdict(table)]
        if table["rsquared_nested"].iloc[0] <= 0:
            verdicts.append("Even the best fit predicts no better than the mean.")
        if (found := self.jointly) is not None:
            winner = "jointly" if found["difference"] > 0 else "separately"
            answer = "about as well jointly as separately" if found["within_noise"] else None
            verdicts.append(
                f"The responses are predicted {answer or f'better {winner}'}: RMSE "
                f"{format_number(found['rmse_joint'], 3)} for {found['joint']}, against "
                f"{format_number(found['rmse_separate'], 3)} for {found['separate']} "
                f"(SE of the difference {format_number(found['se'], 2)})."
            )
        return verdicts


def _alone(analysis: Analysis, column: int) -> Analysis:
    """Fit a joint method to one of its responses."""
    model = Model(analysis.method, slice(column, column + 1), standardize_y=False)
    alone = Analysis(analysis.study, analysis.recipe, analysis.options, model)
    estimate(alone)
    return alone


def _tuning(fit: Result) -> str:
    tunings = [estimate(analysis).tuning for analysis in view_of(fit).analyses]
    return ", ".join(
        f"{name}={'/'.join(format_number(tuning[name], 3) or 'none' for tuning in tunings)}"
        for name in tunings[0]
    )


def _table(columns: Mapping[str, list[str]], labels: pd.Index) -> Table:
    rows = zip(labels, *columns.values(), strict=True)
    return Table(["", *columns], [list(row) for row in rows])


def _ranking(table: pd.DataFrame) -> Table:
    rest = table.iloc[1:]
    columns = {
        "RMSE": format_column(table["rmse_nested"]),
        "R²": [format_fixed(value) for value in table["rsquared_nested"]],
        "above best": ["", *format_column(rest["difference"])],
        "SE": ["", *format_column(rest["se"])],
        "verdict": ["best", *("unclear" if close else "worse" for close in rest["within_noise"])],
    }
    return _table(columns, table.index)


def _verdict(table: pd.DataFrame) -> str:
    best, *close = table.index[table["within_noise"]]
    if not close:
        return f"{best} has the least error, and beats every other fit by more than noise."
    if len(close) == len(table) - 1:
        return f"{best} has the least error, but all the differences from it could be noise."
    names = "; ".join(close) if len(close) <= _MOST_NAMED else f"{len(close)} marked unclear"
    return f"{best} has the least error, but its lead over these could be noise: {names}."
