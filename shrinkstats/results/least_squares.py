"""The result of least squares, with classical or robust inference."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import degrees_of_freedom, geometry
from shrinkstats.analysis.robust import linear_spread, sandwich, saved_sandwich
from shrinkstats.analysis.units import has_groups
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.numbers import format_fixed, format_number, format_pvalue
from shrinkstats.inference.joint_tests import wald_test
from shrinkstats.inference.linear_spreads import LeastSquaresSpread, LinearSpread
from shrinkstats.inference.spread import t_statistics
from shrinkstats.methods.covariance import SERIAL
from shrinkstats.notes import Note, note
from shrinkstats.results import hypotheses as testing
from shrinkstats.results.base import Result
from shrinkstats.results.responses import per_response
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty
from shrinkstats.results.view import Entries, View, per_df


def least_squares_uncertainty(analysis: Analysis) -> Uncertainty:
    """Give least squares' standard errors and confidence intervals."""
    spread, whole = linear_spread(analysis), geometry(analysis)
    if isinstance(spread, Note):
        return no_uncertainty(spread)
    notes, pinned = sandwich_notes(analysis, spread), spread.law.pinned
    if len(whole.d) + (0 if pinned is None else pinned.shape[1]) < np.count_nonzero(
        whole.inverse_scale
    ):
        notes += (note("undetermined"),)
    kind = "nonrobust" if spread.sandwich is None else spread.sandwich.kind
    return Uncertainty(spread, kind, "std err", "confidence", notes)


def sandwich_notes(analysis: Analysis, spread: LinearSpread) -> tuple[Note, ...]:
    """Say what the errors allow for, or that they ignore the fit's groups."""
    found = spread.sandwich
    if found and found.kind == "refilled":
        return (note("refilled_errors"),)
    ignored = (note("groups_ignored"),) * (
        has_groups(analysis) and (not found or found.unit == "row")
    )
    if found is None:
        return ignored
    if found.unit == "row":
        allowed = note(
            "serial_errors" if found.kind in SERIAL else "uneven_errors", kind=found.kind
        )
    else:
        allowed = note("clustered_errors", unit=found.unit, number=found.number, kind=found.kind)
    return (allowed, *ignored) + (note("decided_alone", unit=found.unit),) * bool(
        len(found.decided)
    )


class LeastSquaresView(View):
    """Least squares, with its tests."""

    parts = (geometry, saved_sandwich)

    def uncertainty(self) -> Uncertainty:
        """Give the standard errors."""
        return least_squares_uncertainty(self.analysis)

    def tests(self, which: Ints) -> tuple[Floats, Floats]:
        """Give the t statistics and p-values."""
        spread = linear_spread(self.analysis)
        if isinstance(spread, Note):
            return super().tests(which)
        margins = spread.margins(which, 0.05)
        return t_statistics(self.coefficients[which], margins.sd), margins.pvalue

    def overall_test(self) -> tuple[float, float]:
        """Give the F statistic and its p-value."""
        if sandwich(self.analysis) is None:
            df_model, variance = degrees_of_freedom(self.analysis), per_df(self.ssr, self.df_resid)
            f = per_df(self.tss - self.ssr, df_model) / variance if variance != 0 else np.inf
            return f, float(scipy.special.fdtrc(df_model, self.df_resid, f))
        spread = linear_spread(self.analysis)
        if not isinstance(spread, LeastSquaresSpread):
            return super().overall_test()
        test = wald_test(spread, np.arange(1, len(self.coefficients)))
        return test.statistic, test.pvalue

    def header(self) -> tuple[Entries, Entries]:
        """Add the overall test and the information criteria."""
        f, p_value = self.overall_test()
        left = [
            (
                "Df, model / residual",
                f"{degrees_of_freedom(self.analysis):.0f} / {self.df_resid:.0f}",
            ),
            ("Residual sd", format_number(np.sqrt(per_df(self.ssr, self.df_resid)))),
            ("F (p-value)", f"{format_number(f)} ({format_pvalue(p_value)})" if f >= 0 else ""),
        ]
        right = [
            ("R², adjusted", format_fixed(self.rsquared_adj)),
            ("AIC / BIC", f"{format_fixed(self.aic, 1)} / {format_fixed(self.bic, 1)}"),
        ]
        return (left, right) if self.df_resid > 0 else (left[:1], [])

    def columns(self, which: Ints) -> dict[str, list[str]]:
        """Add the t tests."""
        t, p_values = self.tests(which)
        return {
            "t": [format_fixed(value, 2) for value in t],
            "P>|t|": list(map(format_pvalue, p_values)),
        }


class LeastSquaresResult(Result):
    """The result of `ols`."""

    _view_type = LeastSquaresView

    @per_response
    def t_test(self, hypotheses: Any) -> Any:
        """Test linear hypotheses one at a time, and return statsmodels' table of them.

        Parameters
        ----------
        hypotheses
            A string such as ``"Cu = Zn"``, a matrix R for Rβ = 0, or a pair (R, q). A Series or
            a frame goes by its labels, and those that it lacks have no weight.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> test = ss.ols("tox ~ pH + Cu + Zn", ss.datasets.wastewater()).t_test("Cu = Zn")
        >>> test.df_denom
        15.0
        """
        return testing.t_test(self._view, hypotheses)

    @per_response
    def f_test(self, hypotheses: Any) -> Any:
        """Test linear hypotheses jointly, and return statsmodels' result.

        Parameters
        ----------
        hypotheses
            As for `t_test`.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ols("tox ~ pH + Cu + Zn", ss.datasets.wastewater()).f_test("Cu = 0, Zn = 0").df_num
        2.0
        """
        return testing.f_test(self._view, hypotheses)

    @per_response
    def anova(self) -> pd.DataFrame:
        """Test each term after all the others that do not contain it: type II, as in R's car.

        The columns are statsmodels' ``sum_sq``, ``df``, ``F`` and ``PR(>F)``. The tests use the
        fit's `cov_type`; unless that is ``"nonrobust"``, sums of squares do not apply and are NaN.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.ols("tox ~ poly(pH, 2) + Cu", ss.datasets.wastewater()).anova()["df"].to_dict()
        {'poly(pH, 2)': 2.0, 'Cu': 1.0, 'Residual': 15.0}
        """
        return testing.anova(self._view)
