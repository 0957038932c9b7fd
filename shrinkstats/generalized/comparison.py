"""Generalised fits ranked by nested deviance on the same rows and folds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from shrinkstats.analysis.comparison import PairedErrors, common_studies
from shrinkstats.analysis.order import order_notes
from shrinkstats.analysis.tuning import validation
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import OptionError
from shrinkstats.generalized.fitting import generalized_analysis
from shrinkstats.generalized.methods import Generalized
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.notes import note, sentences
from shrinkstats.results.view import view_of


class GeneralizedComparison:
    """The result of `compare` for fits of one family, in order of nested deviance."""

    def __init__(self, fits: Mapping[str, Any], changed: Mapping[str, Any]) -> None:
        if len({getattr(fit, "family", None) for fit in fits.values()}) > 1:
            raise OptionError("compare ranks by deviance, so the fits must have the same family.")
        analyses = {label: view_of(fit).analysis for label, fit in fits.items()}
        for label, study in common_studies(analyses, changed).items():
            if study is not analyses[label].study:
                method = cast(Generalized, analyses[label].method)
                analyses[label] = generalized_analysis(study, method)
        errors = PairedErrors.of([[(analysis, 0)] for analysis in analyses.values()])
        order, labels = np.argsort(errors.rmse, kind="stable"), list(analyses)
        self._fits = {labels[k]: GeneralizedResult([analyses[labels[k]]]) for k in order}
        self._errors = replace(errors, squares=errors.squares[order])

    @property
    def fits(self) -> dict[str, GeneralizedResult]:
        """The fits by label, best first, as tuned on the common folds."""
        return dict(self._fits)

    @property
    def best(self) -> GeneralizedResult:
        """The fit with the least nested deviance."""
        return next(iter(self._fits.values()))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each fit, best first, with its mean ``deviance_nested``.

        ``difference`` is that less the best's, and ``se`` its standard error from the paired
        folds; ``within_noise`` says that tests, at 5% for the whole table, cannot tell it from 0.
        """
        table = self._errors.losses_above_best(pd.Index(list(self._fits), name="fit"))
        table.insert(0, "deviance_nested", self._errors.rmse**2)
        table.insert(1, "rsquared_nested", self._errors.rsquared[:, 0])
        tunings = (fit.tuning.items() for fit in self._fits.values())
        words = [", ".join(f"{k}={format_number(v, 3)}" for k, v in each) for each in tunings]
        return table.assign(tuning=words)

    def summary(self) -> Summary:
        """Give the ranking, and say which differences can be trusted."""
        table, folds = self.table, validation(view_of(self.best).analysis)
        rest = table.iloc[1:]
        columns = {
            "": list(table.index),
            "deviance": format_column(table["deviance_nested"]),
            "R²": list(map(format_fixed, table["rsquared_nested"])),
            "above best": ["", *format_column(rest["difference"])],
            "SE": ["", *format_column(rest["se"])],
            "verdict": [
                "best",
                *("unclear" if close else "worse" for close in rest["within_noise"]),
            ],
            "tuning": list(table["tuning"]),
        }
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        return Summary(
            f"Comparison by nested deviance: {self.best.responses[0]}",
            [("Observations", f"{self.best.nobs:.0f}")],
            [("Folds", folds.description)],
            [Table(list(columns), rows, optional=["tuning"])],
            sentences(
                [
                    note("deviance_explained"),
                    *folds.notes,
                    *order_notes(view_of(self.best).analysis),
                ]
            ),
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()
