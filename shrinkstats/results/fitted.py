"""The base of every regression result: statsmodels' members, with statsmodels' meanings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import degrees_of_freedom, estimate, facts
from shrinkstats.analysis.options import check_alpha
from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import LimitError, OptionError, suggestion
from shrinkstats.results.responses import per_response
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty

_LARGEST_COVARIANCE = 20_000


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

    def __init__(self, analyses: Sequence[Analysis], only: str | None = None) -> None:
        self._places = {
            name: (analysis, column)
            for analysis in analyses
            for column, name in enumerate(analysis.response_names)
            if only in (None, name)
        }
        self._analysis, self._column = next(iter(self._places.values()))

    def __getitem__(self, response: str) -> Self:
        """Give the result for one response."""
        if response not in self._places:
            hint = suggestion(str(response), self._places)
            raise OptionError(f"The responses are {self.responses}, not {response!r}.{hint}")
        return type(self)([self._places[response][0]], response)

    # Indexing by name must not make a result look like a sequence.
    __iter__: Any = None

    @property
    def responses(self) -> list[str]:
        """The names of the responses."""
        return list(self._places)

    @property
    def model(self) -> ModelInfo:
        """The formula, and the names of the responses and the coefficients."""
        names = self.responses
        endog = names[0] if len(names) == 1 else names
        return ModelInfo(self._analysis.recipe.formula, endog, list(self._labels()))

    @property
    @per_response
    def params(self) -> pd.Series:
        """The coefficients in original units, ``Intercept`` first."""
        return pd.Series(self._coefficients[self._all], self._labels())

    @property
    @per_response
    def params_std(self) -> pd.Series:
        """The slopes on the scale on which they were fitted; see ``standardize``."""
        slopes = self._coefficients[1:] * estimate(self._analysis).divisors
        return pd.Series(slopes, self._analysis.recipe.names.copy())

    @property
    @per_response
    def bse(self) -> pd.Series:
        """Standard errors, or the analogue that `cov_type` names; NaN if there is none."""
        return pd.Series(self._uncertainty().spread.sd(self._all), self._labels())

    @property
    @per_response
    def tvalues(self) -> pd.Series:
        """The t statistics of least squares. NaN after shrinkage, where no test is valid."""
        return pd.Series(self._tests(self._all)[0], self._labels())

    @property
    @per_response
    def pvalues(self) -> pd.Series:
        """The p-values of least squares. NaN after shrinkage, where no test is valid."""
        return pd.Series(self._tests(self._all)[1], self._labels())

    @per_response
    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Give lower and upper limits for the coefficients, in columns 0 and 1.

        They are confidence intervals for least squares, credible intervals for ridge, and
        jackknife stability intervals for factor methods.
        """
        check_alpha(alpha)
        return pd.DataFrame(self._uncertainty().spread.interval(self._all, alpha), self._labels())

    @per_response
    def cov_params(self) -> pd.DataFrame:
        """Give the covariance matrix whose diagonal is the square of `bse`."""
        return self._square(self._uncertainty().spread.cov)

    @property
    def cov_type(self) -> str:
        """What `bse` is: ``"nonrobust"``, ``"posterior"``, ``"jackknife"`` or ``"none"``."""
        return self._uncertainty().cov_type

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
        left = self.nobs - self._analysis.recipe.intercept - degrees_of_freedom(self._analysis)
        return 0.0 if abs(left) < 1e-8 else left

    @property
    @per_response
    def ssr(self) -> float:
        """The weighted residual sum of squares."""
        return float(facts(self._analysis).rss[self._column])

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
        return float(facts(self._analysis).tss[self._column] - self.ssr)

    @property
    @per_response
    def rsquared(self) -> float:
        """In-sample R² = 1 - RSS/TSS; uncentred without an intercept."""
        return float(1.0 - self.ssr / facts(self._analysis).tss[self._column])

    @property
    @per_response
    def rsquared_adj(self) -> float:
        """R² adjusted for the effective degrees of freedom."""
        total_df = self.nobs - self._analysis.recipe.intercept
        return 1.0 - _per((1.0 - self.rsquared) * total_df, self.df_resid)

    @property
    @per_response
    def mse_resid(self) -> float:
        """`ssr` over `df_resid`."""
        return _per(self.ssr, self.df_resid)

    @property
    @per_response
    def mse_model(self) -> float:
        """`ess` over `df_model`."""
        return _per(self.ess, self.df_model)

    @property
    def scale(self) -> float:
        """The residual variance, `mse_resid`."""
        variance: float = self.mse_resid
        return variance

    @property
    @per_response
    def llf(self) -> float:
        """The Gaussian log-likelihood at the fitted coefficients."""
        if self.ssr == 0:
            return np.inf
        deviance = self.nobs * (np.log(2 * np.pi * self.ssr / self.nobs) + 1)
        return float(facts(self._analysis).log_weight - deviance) / 2

    @property
    @per_response
    def aic(self) -> float:
        """Akaike's criterion, with the effective degrees of freedom."""
        return float(-2 * self.llf + 2 * (self.nobs - self.df_resid))

    @property
    @per_response
    def bic(self) -> float:
        """Schwarz's criterion, with the effective degrees of freedom."""
        return float(-2 * self.llf + np.log(self.nobs) * (self.nobs - self.df_resid))

    @property
    @per_response
    def fvalue(self) -> float:
        """The F statistic of least squares. NaN after shrinkage."""
        return self._overall_test()[0]

    @property
    @per_response
    def f_pvalue(self) -> float:
        """The p-value of `fvalue`."""
        return self._overall_test()[1]

    def _uncertainty(self) -> Uncertainty:
        return no_uncertainty("This method has no valid standard errors; see bootstrap().")

    def _tests(self, which: Ints) -> tuple[Floats, Floats]:
        return np.full(len(which), np.nan), np.full(len(which), np.nan)

    def _overall_test(self) -> tuple[float, float]:
        return np.nan, np.nan

    @property
    def _coefficients(self) -> Floats:
        """The intercept, zero if there is none, and the slopes."""
        return estimate(self._analysis).coefficients[:, self._column]

    @property
    def _all(self) -> Ints:
        """The positions of `params` among `_coefficients`."""
        recipe = self._analysis.recipe
        return np.arange(int(not recipe.intercept), recipe.n_columns + 1)

    def _labels(self) -> pd.Index:
        recipe = self._analysis.recipe
        return recipe.names.insert(0, "Intercept") if recipe.intercept else recipe.names.copy()

    def _square(self, compute: Any) -> pd.DataFrame:
        """Label a matrix with a row and a column for each coefficient, if there is room for it."""
        if len(self._all) > _LARGEST_COVARIANCE:
            raise LimitError(
                f"A covariance matrix of {len(self._all):,} coefficients is above the limit of "
                f"{_LARGEST_COVARIANCE:,}. Use bse or conf_int()."
            )
        return pd.DataFrame(compute(self._all), self._labels(), self._labels())


def _per(amount: float, df: float) -> float:
    return amount / df if df > 0 else np.nan
