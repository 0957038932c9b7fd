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
    common_studies,
    in_memory,
)
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.order import order_notes
from shrinkstats.analysis.search import winner_of
from shrinkstats.analysis.tuning import validation
from shrinkstats.display.numbers import format_fixed, format_number
from shrinkstats.display.summary import Summary
from shrinkstats.errors import OptionError
from shrinkstats.notes import sentences
from shrinkstats.results import outlets
from shrinkstats.results.base import Result, like
from shrinkstats.results.ranking import ranking, verdict
from shrinkstats.results.responses import sharing_rows
from shrinkstats.results.summaries import count_rows
from shrinkstats.results.view import Place, View, view_of
from shrinkstats.validation.plan import Model


def on_common_folds(fits: Mapping[str, Result], changed: Mapping[str, Any]) -> dict[str, Result]:
    """Tune again the fits that are not on the strictest fit's folds, with ``changed`` options."""
    views = {label: view_of(fit) for label, fit in fits.items()}
    moved: dict[MemoryStudy, MemoryStudy] = {}
    groups: list[dict[str, View]] = [views]
    apart = any(len(sharing_rows(list(view.places.values()))) > 1 for view in views.values())
    if apart and len({frozenset(view.responses) for view in views.values()}) == 1:
        names = next(iter(views.values())).responses
        groups = [{k: view_of(fit[name]) for k, fit in fits.items()} for name in names]
    for group in groups:
        analyses = {label: view.analysis for label, view in group.items()}
        studies = common_studies(analyses, changed, {k: v.responses for k, v in group.items()})
        moved |= {in_memory(analyses[label]): study for label, study in studies.items()}

    def on_new_folds(old: Analysis) -> Analysis:
        if (study := moved[in_memory(old)]) is old.study:
            return old
        options = replace(study.options, select=old.options.select)
        return Analysis(study, old.recipe, options, old.model)

    again = {label: list(map(on_new_folds, view.analyses)) for label, view in views.items()}
    return {
        k: fit if again[k] == views[k].analyses else like(fit, again[k]) for k, fit in fits.items()
    }


class Comparison:
    """The result of `compare`: fits in order of nested error, the best first."""

    def __init__(self, fits: Mapping[str, Result], ranges: pd.DataFrame | None = None) -> None:
        self._responses = next(iter(fits.values())).responses
        errors = PairedErrors.of([self._places_of(fit) for fit in fits.values()])
        order, items = np.argsort(errors.rmse, kind="stable"), list(fits.items())
        self._fits: dict[str, Result] = dict(items[place] for place in order)
        self._errors = replace(errors, squares=errors.squares[order])
        self._winner, self._ranges = items[order[0]][1], ranges
        self._jointly: pd.Series | None = None
        self._best: Result | None = None

    @property
    def fits(self) -> dict[str, Result]:
        """The fits by label, best first, as tuned on the common folds."""
        return dict(self._fits)

    @property
    def best(self) -> Result:
        """The fit with the least nested error. Its nested R² is that of the whole search."""
        if self._best is None:
            n_ranges, n_fits = (0, len(self._fits)) if self._ranges is None else self._ranges.shape
            found = winner_of(
                [self._places_of(fit) for fit in self._fits.values()], n_fits, n_ranges
            )
            self._best = like(
                self._winner, [found[each] for each in view_of(self._winner).analyses]
            )
        return self._best

    @property
    def rsquared_nested(self) -> float:
        """Q² of the whole search, with the winner picked again in each outer fold.

        This is the figure to quote: the winner's own is flattered by having been picked. With
        several responses it is their mean.
        """
        return float(np.mean(self.best.rsquared_nested))

    @property
    def ranges(self) -> pd.DataFrame | None:
        """Each range's own cross-validated RMSE, with a column a fit; None without ranges."""
        return None if self._ranges is None else self._ranges.copy()

    @property
    def responses(self) -> list[str]:
        """The names of the responses."""
        return list(self._responses)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each fit, best first.

        ``difference`` is ``rmse_nested`` less the best's, and ``se`` its standard error from the
        paired folds; ``within_noise`` says that t tests, at 5% for the whole table, cannot tell it
        from zero. With several responses, errors are relative to their standard deviations, and
        R² is the mean.
        """
        errors, fits = self._errors, self._fits.values()
        differences = [errors.difference(k, 0, len(fits) - 1) for k in range(len(fits))]
        table = pd.DataFrame(differences, self._labels)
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
        table, view = self.table, view_of(self._winner)
        folds, several = validation(view.analysis), len(self._responses) > 1
        left = [("Observations", count_rows(view)), ("Folds", folds.description)]
        if len({view_of(fit).analysis.method.name for fit in self._fits.values()}) == 1:
            left.append(("Method", view.analysis.method.name))
        searched = format_fixed(self.rsquared_nested)
        if not several:
            searched += f" ± {format_fixed(view_of(self.best).rsquared_nested_se)}"
        right = [("Fits", str(len(table))), ("R², nested (allows for the search)", searched)]
        # Responses with rows of their own have notes of their own; only shared ones are shown.
        own = [[*validation(a).notes, *order_notes(a), *a.study.notes()] for a in view.analyses]
        notes = [
            *self._verdicts(table),
            "Each row's errors allow for its own tuning, but not for being picked from the table. "
            "Quote the R² above it, for which each outer fold picked its own winner.",
            *["Errors are relative to each response's standard deviation."] * several,
            *sentences(each for each in own[0] if all(each in other for other in own)),
        ]
        title = f"Comparison: {', '.join(self._responses)}"
        return Summary(title, left, right, [ranking(table, self.by_response)], notes)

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
        searched = f"Allowing for the search, R² is {format_fixed(self.rsquared_nested)}."
        notes = [verdict(table), searched]
        return Summary(title, tables=[ranking(table, self.by_response)], notes=notes)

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
        return pd.Series(sides | rmse | asdict(errors.difference(rival + 1, 0, len(rivals))))

    def _verdicts(self, table: pd.DataFrame) -> list[str]:
        verdicts = [verdict(table)]
        if self.rsquared_nested <= 0:
            verdicts.append(
                "Allowing for the search, the best fit predicts no better than the mean."
            )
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
