"""The result of continuum regression."""

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.factors import factor_model
from shrinkstats.arrays import Floats
from shrinkstats.display.numbers import format_number
from shrinkstats.display.summary import Table
from shrinkstats.methods.continuum import ridge_constants
from shrinkstats.notes import Note
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.results.factors import FactorResult, FactorView


class ContinuumView(FactorView):
    """Continuum regression, whose factors each stand for a ridge constant."""

    def ridge_constants(self) -> Floats:
        """Give each factor's equivalent δ."""
        variances = 1 / np.sum(factor_model(self.analysis).rotation ** 2, axis=0)
        return ridge_constants(estimate(self.analysis).tuning["gamma"], variances)

    def component_columns(self) -> dict[str, Floats]:
        """Give the columns of ``components``."""
        return super().component_columns() | {"delta": self.ridge_constants()}

    def extras(self) -> tuple[list[Table], list[Note]]:
        """Add the ridge constants to the factors' table."""
        tables, notes = super().extras()
        for table in tables[:1]:
            cells = map(format_number, self.ridge_constants())
            rows = [[*row, cell] for row, cell in zip(table.rows, cells, strict=True)]
            tables[0] = Table([*table.header, "ridge delta"], rows, table.title)
        return tables, notes


class ContinuumResult(FactorResult):
    """The result of `continuum`. Its `components` also list `ridge_constants`, as ``delta``."""

    _view_type = ContinuumView
    _view: ContinuumView

    @property
    def gamma(self) -> float:
        """The γ of this fit."""
        return float(estimate(self._analysis).tuning["gamma"])

    @property
    def ridge_constants(self) -> pd.Series:
        """Each factor's equivalent ridge constant, δ = γv/(1 − γ) for scores with t't = v.

        The first factor alone is `lsrr` at its δ. With one response, the coefficients are a
        combination of the ridge estimates at all of them.
        """
        deltas = self._view.ridge_constants()
        return pd.Series(deltas, factor_labels(len(deltas)), name="delta")
