"""The result of ``adjust`` and ``transfer``: a fit for a second instrument."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.new_rows.transfer import Transferred, correction, transferred
from shrinkstats.arrays import Ints
from shrinkstats.display.numbers import format_column
from shrinkstats.display.summary import Summary, Table
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.notes import note, sentences
from shrinkstats.results import header, standards
from shrinkstats.results.base import Result
from shrinkstats.results.responses import per_analysis
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty
from shrinkstats.results.view import View

_TRANSFERS, _ADJUSTMENTS = ("bias", "epo", "pds"), ("bias", "slope")


class TransferredView(View):
    """Corrected coefficients, which always have an intercept and never an error."""

    @property
    def positions(self) -> Ints:
        """All the coefficients."""
        return np.arange(self.analysis.recipe.n_columns + 1)

    def labels(self) -> pd.Index:
        """Name the coefficients."""
        return self.analysis.recipe.names.insert(0, "Intercept")

    def uncertainty(self) -> Uncertainty:
        """Say that nothing is known of the coefficients' errors."""
        return no_uncertainty(note("no_errors"))


class TransferredResult(Result):
    """A fit for a second instrument, made by ``adjust`` or ``transfer``.

    It predicts, gives intervals, flags outliers, validates and can be saved. What describes the
    calibration rows, such as ``rsquared_cv`` or ``scores``, stays with the original fit.
    """

    _view_type = TransferredView

    def __init__(self, analyses: Sequence[Analysis], only: str | None = None) -> None:
        super().__init__([Transferred(**vars(analysis)) for analysis in analyses], only)

    @property
    @per_analysis
    def corrections(self) -> pd.DataFrame:
        """Each correction that was tried, with its ``rmse`` on held-out standards.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> adjusted = ss.ridge("tox ~ .", data[:12]).adjust(data[12:])
        >>> adjusted.corrections.query("chosen")["method"].item()
        'bias'
        """
        found, frame = correction(self._analysis), pd.DataFrame(correction(self._analysis).ways)
        for name, (_, column) in self._view.places.items():
            frame["rmse" + f"[{name}]" * (len(self.responses) > 1)] = found.rmse[:, column]
        return frame.assign(chosen=frame.index == found.chosen)

    def summary(self, *args: Any, **keywords: Any) -> Summary:
        """Summarize the correction, beside the best of each other method that was tried.

        The arguments of a fit's summary are accepted, and have no effect.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.ridge("tox ~ .", data[:12]).adjust(data[12:]).summary().title
        'Ridge regression, adjusted: tox ~ .'
        """
        analysis, found = self._analysis, correction(self._analysis)
        how = "transferred" if found.is_paired else "adjusted"
        left = [("Standards", str(found.n_standards))]
        if len(self._view.analyses) == 1:
            left += header.tuning_entries(analysis)
        return Summary(
            f"{analysis.method.title}, {how}: {analysis.recipe.formula}",
            left,
            [("Predictors", header.describe_predictors(analysis))],
            [_table(one) for one in self._view.each()],
            sentences([note("corrected", is_paired=found.is_paired)]),
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def adjust(view: View, table: Any, method: str, weights: Any) -> TransferredResult:
    """Correct a fit's predictions by standards with known responses."""
    _check(method, _ADJUSTMENTS, "adjust")
    analyses = [
        transferred(analysis, standards.with_references(analysis, table, weights), [method])
        for analysis in view.analyses
    ]
    return TransferredResult(analyses, view.only)


def transfer(view: View, source: Any, target: Any, method: str | None) -> TransferredResult:
    """Correct a fit by standards that were measured on both instruments."""
    can_refit = isinstance(view.analysis.source, MemoryStudy)
    methods = [name for name in _TRANSFERS if can_refit or name != "epo"]
    if method is not None:
        _check(method, _TRANSFERS, "transfer")
        if method not in methods:
            raise UnavailableError(
                "method='epo' fits the calibration rows again, and this fit does not hold them. "
                "Use 'pds' or 'bias', or a fit in memory that was saved with data=True."
            )
        methods = [method]
    analyses = [
        transferred(analysis, standards.paired(analysis, source, target), methods)
        for analysis in view.analyses
    ]
    return TransferredResult(analyses, view.only)


def _check(method: str, known: tuple[str, ...], member: str) -> None:
    if method not in known:
        listed = " or ".join(map(repr, known))
        raise OptionError(f"method for {member} must be {listed}, not {method!r}.")


def _table(one: View) -> Table:
    found = correction(one.analysis)
    rmse, best = found.rmse[:, one.column], dict[str, int]()
    for index in [found.chosen, *np.argsort(rmse, kind="stable")]:
        best.setdefault(found.ways[index].method, int(index))
    shown = sorted(best.values())
    rows = [
        [way.method + " (chosen)" * (k == found.chosen), *(str(n or "") for n in way[1:]), cell]
        for k, cell in zip(shown, format_column(rmse[shown]), strict=True)
        for way in [found.ways[k]]
    ]
    headings = ["Correction", "components", "window", "RMSE"]
    return Table(headings, rows, f"{one.responses[0]}, on held-out standards")
