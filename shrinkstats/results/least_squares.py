"""The result of least squares, with classical inference."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import degrees_of_freedom, geometry
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.display.numbers import format_fixed, format_number, format_pvalue
from shrinkstats.errors import OptionError
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.notes import note
from shrinkstats.results.base import Result
from shrinkstats.results.responses import per_response
from shrinkstats.results.uncertainty import Uncertainty
from shrinkstats.results.view import Entries, View, per_df


def classical_uncertainty(analysis: Analysis) -> Uncertainty:
    """Give least squares' standard errors and confidence intervals."""
    law, notes = RidgePosterior.at(geometry(analysis), 0.0), []
    if len(law.geometry.d) < np.count_nonzero(law.geometry.inverse_scale):
        notes.append(note("undetermined"))
    return Uncertainty(law, "nonrobust", "std err", "confidence", tuple(notes))


class LeastSquaresView(View):
    """Least squares, with its classical tests."""

    parts = (geometry,)

    def uncertainty(self) -> Uncertainty:
        """Give the standard errors."""
        return classical_uncertainty(self.analysis)

    def tests(self, which: Ints) -> tuple[Floats, Floats]:
        """Give the t statistics and p-values."""
        coefficients, se = self.coefficients[which], self.uncertainty().spread.sd(which)
        t = np.where(se == 0, np.copysign(np.inf, coefficients), ratio(coefficients, se))
        return t, 2 * scipy.special.stdtr(self.df_resid, -np.abs(t))

    def overall_test(self) -> tuple[float, float]:
        """Give the F statistic and its p-value."""
        df_model, variance = degrees_of_freedom(self.analysis), per_df(self.ssr, self.df_resid)
        f = per_df(self.tss - self.ssr, df_model) / variance if variance != 0 else np.inf
        return f, float(scipy.special.fdtrc(df_model, self.df_resid, f))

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
        """Test linear hypotheses one at a time, as statsmodels does.

        Parameters
        ----------
        hypotheses
            A string such as ``"Cu = Zn"``, a matrix R for Rβ = 0, or a pair (R, q).

        Examples
        --------
        >>> import shrinkstats as ss
        >>> test = ss.ols("tox ~ pH + Cu + Zn", ss.datasets.wastewater()).t_test("Cu = Zn")
        >>> test.df_denom
        15.0
        """
        return self._for_statsmodels().t_test(hypotheses, use_t=True)

    @per_response
    def f_test(self, hypotheses: Any) -> Any:
        """Test linear hypotheses jointly, as statsmodels does.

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
        return self._for_statsmodels().f_test(hypotheses)

    def _for_statsmodels(self) -> Any:
        from statsmodels.base.model import LikelihoodModelResults

        cov, names = self.cov_params(), self.model.exog_names
        if cov.isna().any(axis=None):
            raise OptionError(
                "Tests need coefficients that the data determine. Drop the constant or dependent "
                "columns that collinearity() names."
            )
        data = SimpleNamespace(cov_names=names, param_names=names, xnames=names)
        model = SimpleNamespace(data=data, df_resid=self.df_resid)
        results = LikelihoodModelResults(model, self.params.to_numpy(), cov.to_numpy())
        results.df_resid = self.df_resid
        return results
