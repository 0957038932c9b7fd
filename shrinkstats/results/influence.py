"""Leverage and deletion diagnostics, by statsmodels' names."""

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate, facts, geometry
from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.new_rows.intervals import is_least_squares
from shrinkstats.analysis.priors import (
    fitted_smoother,
)
from shrinkstats.arrays import Floats, ratio
from shrinkstats.display.notebook import html_view
from shrinkstats.errors import OptionError
from shrinkstats.inference.influence import Deletion, coefficient_responses, ridge_leverage
from shrinkstats.methods.base import FactorMethod
from shrinkstats.results import prediction


class Influence:
    """How much each row used weighs on the fit. Made by ``get_influence``.

    The leverage is that of ridge's hat matrix, or of the regression on the factors or the selected
    columns, taken as given. Everything is exact for least squares.
    """

    def __init__(self, analysis: Analysis, column: int, terms: pd.Index) -> None:
        design = analysis.study.design
        self._analysis, self._terms = analysis, terms
        self._weights = design.weights
        self._deletion = deletion_of(analysis, column)

    @property
    def hat_matrix_diag(self) -> Floats:
        """The leverages."""
        return self._deletion.leverage.copy()

    @property
    def resid_studentized_internal(self) -> Floats:
        """The residuals over their standard errors."""
        return self._deletion.internal

    @property
    def resid_studentized_external(self) -> Floats:
        """The same, with the error variance estimated without the row."""
        return self._deletion.external

    @property
    def cooks_distance(self) -> tuple[Floats, Floats]:
        """Cook's distances, and their upper tail in the F law (NaN after shrinkage)."""
        deletion = self._deletion
        k = deletion.leverage.sum() if is_least_squares(self._analysis) else np.nan
        distances = deletion.cooks_distance
        return distances, scipy.special.fdtrc(k, deletion.dof, distances)

    @property
    def dffits(self) -> tuple[Floats, float]:
        """Each row's studentised shift of its own fitted value, and the customary threshold."""
        deletion = self._deletion
        threshold = 2 * float(np.sqrt(deletion.leverage.mean()))
        return deletion.external * np.sqrt(deletion.odds), threshold

    @property
    def dfbetas(self) -> Floats:
        """Each row's shift of each least squares coefficient, in standard errors."""
        analysis, deletion = self._analysis, self._deletion
        if not is_least_squares(analysis):
            raise OptionError(
                "dfbetas are defined for least squares. refit(drop=label) shows what a row does "
                "to other fits."
            )
        responses = coefficient_responses(geometry(analysis), analysis.study.design.x)
        responses = responses[:, -len(self._terms) :] * np.sqrt(self._weights)[:, None]
        shifts = responses * (deletion.external / np.sqrt(deletion.room))[:, None]
        return ratio(shifts, np.linalg.norm(responses, axis=0), otherwise=np.nan)

    def summary_frame(self) -> pd.DataFrame:
        """Tabulate the diagnostics, with ``dfb_`` columns for least squares."""
        deletion, columns = self._deletion, {}
        if is_least_squares(self._analysis):
            columns = {f"dfb_{t}": v for t, v in zip(self._terms, self.dfbetas.T, strict=True)}
        columns |= {
            "cooks_d": deletion.cooks_distance,
            "standard_resid": deletion.internal,
            "hat_diag": deletion.leverage,
            "dffits_internal": deletion.internal * np.sqrt(deletion.odds),
            "student_resid": deletion.external,
            "dffits": self.dffits[0],
        }
        return pd.DataFrame(columns, self._analysis.study.design.index.copy())

    def __repr__(self) -> str:
        return repr(self.summary_frame())

    def _repr_html_(self) -> str:
        return html_view("Influence of each row", self.summary_frame())


def deletion_of(analysis: Analysis, column: int) -> Deletion:
    """Gather one response's leverages and weighted residuals."""
    design, residuals = analysis.study.design, prediction.residuals(analysis, column).to_numpy()
    leverage = design.weights * _leverage(analysis, design.x)
    return Deletion(leverage, np.sqrt(design.weights) * residuals)


def _leverage(analysis: Analysis, x: Floats) -> Floats:
    """Give the leverages that the rows would have at weight 1."""
    if isinstance(analysis.method, FactorMethod):
        of_slopes = factor_model(analysis).leverage(x)
        return of_slopes + analysis.recipe.intercept / facts(analysis).total_weight
    fit, (whole, delta) = estimate(analysis), fitted_smoother(analysis)
    nonzero = np.count_nonzero(fit.coefficients[1:][whole.layout.penalized], axis=1) > 0
    used = nonzero | is_least_squares(analysis)
    return ridge_leverage(whole, x, delta, used)
