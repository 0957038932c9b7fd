"""Classifiers ranked by nested balanced error on the same rows and folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.comparison import (
    PairedErrors,
    common_studies,
)
from shrinkstats.analysis.tuning import plans_of
from shrinkstats.classification.classes import class_facts, observed, sum_by_class
from shrinkstats.classification.fitting import analyses_again
from shrinkstats.classification.result import Classifier, fitted, nested_classes
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import DataError
from shrinkstats.notes import note, sentences
from shrinkstats.results import outlets
from shrinkstats.results.view import view_of


def classifiers_on_common_folds(
    fits: Mapping[str, Classifier], changed: Mapping[str, Any]
) -> dict[str, Classifier]:
    """Fit again those that are not on the strictest fit's folds, with ``changed`` options."""
    aligned, analyses = dict(fits), {label: view_of(fit).analysis for label, fit in fits.items()}
    for label, study in common_studies(analyses, changed).items():
        if study is not analyses[label].study:
            again = analyses_again(view_of(fits[label]).analyses, study, {})
            aligned[label] = fitted(type(fits[label]), again)
    return aligned


class ClassifierComparison:
    """The result of `compare` for classifiers, in order of nested balanced error."""

    def __init__(self, fits: Mapping[str, Classifier]) -> None:
        if len(next(iter(fits.values())).classes) < 2:
            raise DataError(
                "Models of one class all reject about alpha of it, so they cannot be ranked. "
                "Measure each on a test set with strangers, by validate(test)."
            )
        errors, items = _paired(list(fits.values())), list(fits.items())
        order = np.argsort(errors.rmse, kind="stable")
        self._fits: dict[str, Classifier] = dict(items[place] for place in order)
        self._errors = replace(errors, squares=errors.squares[order])

    @property
    def fits(self) -> dict[str, Classifier]:
        """The fits by label, best first, as tuned on the common folds."""
        return dict(self._fits)

    @property
    def best(self) -> Classifier:
        """The fit with the least nested balanced error."""
        return next(iter(self._fits.values()))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each fit, best first.

        ``difference`` is ``balanced_error_nested`` less the best's, and ``se`` its standard error
        from the paired folds; ``within_noise`` says that tests, at 5% for the whole table, cannot
        tell it from zero.
        """
        table = self._errors.losses_above_best(pd.Index(list(self._fits), name="fit"))
        table.insert(0, "balanced_error_nested", self._errors.rmse**2)
        table.insert(1, "balanced_error_cv", [one.balanced_error_cv for one in self._fits.values()])
        table["tuning"] = [_tuning(fit) for fit in self._fits.values()]
        return table

    def summary(self) -> Summary:
        """Give the ranking, and say which differences can be trusted."""
        table, facts = self.table, class_facts(view_of(self.best).analysis)
        rows = [
            [str(label), *map(format_fixed, numbers), "unclear" if is_close else "worse", tuning]
            for label, *numbers, is_close, tuning in table.drop(
                columns="balanced_error_cv"
            ).itertuples()
        ]
        rows[0][2:5] = "", "", "best"
        header = ["", "balanced error", "above best", "SE", "verdict", "tuning"]
        return Summary(
            f"Comparison by nested error: {self.best.classes.name}",
            [("Observations", str(facts.n)), ("Folds", facts.folds)],
            [("Fits", str(len(table))), ("Outer folds", str(len(self._errors.weights)))],
            [Table(header, rows, optional=["tuning"])],
            sentences([note("classifiers_compared"), *facts.notes]),
        )

    @property
    def plot(self) -> "outlets.ClassifierComparisonPlots":
        """The plots: ``comparison.plot()`` draws the ranking."""
        gallery: outlets.ClassifierComparisonPlots = outlets.plots(self)
        return gallery

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page: ranking, figures, methods, and how to repeat it."""
        outlets.report(self, path)

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def _paired(fits: Sequence[Classifier]) -> PairedErrors:
    """Sum each outer fold's errors over the rows that all could test, with classes made equal."""
    analysis, each = view_of(fits[0]).analysis, list(map(nested_classes, fits))
    n, n_rounds = analysis.study.n, len(plans_of(analysis))
    keys = [tested.split.astype(np.int64) * n + tested.row for tested in each]
    common = reduce(np.intersect1d, keys)
    splits, rows = np.divmod(common, n)
    folds = np.unique(splits, return_inverse=True)[1]
    if folds.max(initial=0) + 1 < 2 * n_rounds:
        raise DataError("Comparing needs more folds, to tune on some and test on two others.")
    classes, weights = observed(analysis)
    classes, weights = classes[rows], weights[rows]
    weights = weights / sum_by_class(classes, weights, len(fits[0].classes))[classes]
    wrong = [
        tested.values[np.intersect1d(key, common, return_indices=True)[1]] != classes
        for tested, key in zip(each, keys, strict=True)
    ]
    losses = np.array([np.bincount(folds, weights * errs) for errs in wrong], dtype=float)
    totals = np.bincount(folds, weights).astype(float)
    return PairedErrors(losses[..., None], np.ones(1), totals, len(totals) / n_rounds - 1)


def _tuning(fit: Classifier) -> str:
    counts = fit.tuning["ncomp"]
    return "ncomp=" + "/".join(map(str, counts.values() if isinstance(counts, dict) else [counts]))
