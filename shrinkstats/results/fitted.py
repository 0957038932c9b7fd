"""The base of every regression result: statsmodels' members, with statsmodels' meanings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import degrees_of_freedom, estimate, facts
from shrinkstats.analysis.options import check_alpha
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.results.responses import per_response
from shrinkstats.results.view import View, per_df


@dataclass(frozen=True)
class ModelInfo:
    """``fit.model``: the names that statsmodels' tables look for."""

    formula: str
    endog_names: str | list[str]
    exog_names: list[str]


class Fitted:
    """Coefficients and sums of squares, by their statsmodels names.

    With several responses, a number becomes a Series and a Series becomes a frame, with an entry
    or a column for each response; ``fit["y1"]`` is the result for one of them.
    """

    use_t = True
    _view_type: ClassVar[type[View]] = View

    def __init__(self, analyses: Sequence[Analysis], only: str | None = None) -> None:
        self._view = self._view_type.of(analyses, only)
        self._analysis, self._column = self._view.analysis, self._view.column

    def __getitem__(self, response: str) -> Self:
        """Give the result for one response."""
        if response not in self._view.places:
            hint = suggestion(str(response), self._view.places)
            raise OptionError(f"The responses are {self.responses}, not {response!r}.{hint}")
        return type(self)([self._view.places[response][0]], response)

    # Indexing by name must not make a result look like a sequence.
    __iter__: Any = None

    @property
    def responses(self) -> list[str]:
        """The names of the responses."""
        return list(self._view.places)

    @property
    def model(self) -> ModelInfo:
        """The formula, and the names of the responses and the coefficients."""
        names = self.responses
        endog = names[0] if len(names) == 1 else names
        return ModelInfo(self._analysis.recipe.formula, endog, list(self._view.labels()))

    @property
    @per_response
    def params(self) -> pd.Series:
        """The coefficients in original units, ``Intercept`` first."""
        return pd.Series(self._view.coefficients[self._view.positions], self._view.labels())

    @property
    @per_response
    def params_std(self) -> pd.Series:
        """The slopes on the scale on which they were fitted; see ``standardize``."""
        slopes = self._view.coefficients[1:] * estimate(self._analysis).divisors
        return pd.Series(slopes, self._analysis.recipe.names.copy())

    @property
    @per_response
    def bse(self) -> pd.Series:
        """Standard errors, or the analogue that `cov_type` names; NaN if there is none."""
        return pd.Series(
            self._view.uncertainty().spread.sd(self._view.positions), self._view.labels()
        )

    @property
    @per_response
    def tvalues(self) -> pd.Series:
        """The t statistics of least squares. NaN after shrinkage, where no test is valid."""
        return pd.Series(self._view.tests(self._view.positions)[0], self._view.labels())

    @property
    @per_response
    def pvalues(self) -> pd.Series:
        """The p-values of least squares. NaN after shrinkage, where no test is valid."""
        return pd.Series(self._view.tests(self._view.positions)[1], self._view.labels())

    @per_response
    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Give lower and upper limits for the coefficients, in columns 0 and 1.

        They are confidence intervals for least squares, credible intervals for ridge, and
        jackknife stability intervals for factor methods.
        """
        check_alpha(alpha)
        return pd.DataFrame(
            self._view.uncertainty().spread.interval(self._view.positions, alpha),
            self._view.labels(),
        )

    @per_response
    def cov_params(self) -> pd.DataFrame:
        """Give the covariance matrix whose diagonal is the square of `bse`."""
        return self._view.square(self._view.uncertainty().spread.cov)

    @property
    def cov_type(self) -> str:
        """What `bse` is: ``"nonrobust"``, ``"posterior"``, ``"jackknife"`` or ``"none"``."""
        return self._view.uncertainty().cov_type

    @property
    def nobs(self) -> float:
        """The number of rows used."""
        return float(facts(self._analysis).n)

    @property
    @per_response
    def df_model(self) -> float:
        """The effective degrees of freedom, without the intercept."""
        return degrees_of_freedom(self._analysis)

    @property
    @per_response
    def df_resid(self) -> float:
        """The rows less the effective degrees of freedom and the intercept."""
        return self._view.df_resid

    @property
    @per_response
    def ssr(self) -> float:
        """The weighted residual sum of squares."""
        return self._view.ssr

    @property
    @per_response
    def centered_tss(self) -> float:
        """The response's weighted sum of squares about its mean."""
        return float(facts(self._analysis).centered_tss[self._column])

    @property
    @per_response
    def uncentered_tss(self) -> float:
        """The response's weighted sum of squares about zero."""
        return float(facts(self._analysis).uncentered_tss[self._column])

    @property
    @per_response
    def ess(self) -> float:
        """The total sum of squares less `ssr`."""
        return self._view.tss - self.ssr

    @property
    @per_response
    def rsquared(self) -> float:
        """In-sample R² = 1 - RSS/TSS; uncentred without an intercept."""
        return self._view.rsquared

    @property
    @per_response
    def rsquared_adj(self) -> float:
        """R² adjusted for the effective degrees of freedom."""
        return self._view.rsquared_adj

    @property
    @per_response
    def mse_resid(self) -> float:
        """`ssr` over `df_resid`."""
        return per_df(self.ssr, self.df_resid)

    @property
    @per_response
    def mse_model(self) -> float:
        """`ess` over `df_model`."""
        return per_df(self.ess, self.df_model)

    @property
    def scale(self) -> float:
        """The residual variance, `mse_resid`."""
        variance: float = self.mse_resid
        return variance

    @property
    @per_response
    def llf(self) -> float:
        """The Gaussian log-likelihood at the fitted coefficients."""
        return self._view.llf

    @property
    @per_response
    def aic(self) -> float:
        """Akaike's criterion, with the effective degrees of freedom."""
        return self._view.aic

    @property
    @per_response
    def bic(self) -> float:
        """Schwarz's criterion, with the effective degrees of freedom."""
        return self._view.bic

    @property
    @per_response
    def fvalue(self) -> float:
        """The F statistic of least squares. NaN after shrinkage."""
        return self._view.overall_test()[0]

    @property
    @per_response
    def f_pvalue(self) -> float:
        """The p-value of `fvalue`."""
        return self._view.overall_test()[1]
