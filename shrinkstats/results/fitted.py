"""The base of every regression result: statsmodels' members, with statsmodels' meanings."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import degrees_of_freedom, estimate, facts
from shrinkstats.analysis.options import check_alpha
from shrinkstats.analysis.own_rows import is_apart
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.results import questions
from shrinkstats.results.model_info import ModelInfo
from shrinkstats.results.responses import per_response
from shrinkstats.results.view import View, per_df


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
        """The formula, names and design, as statsmodels has them: ``exog``, ``endog``, ``data``."""
        names = self.responses
        endog = names[0] if len(names) == 1 else names
        return ModelInfo(
            self._analysis.recipe.formula, endog, list(self._view.labels()), self._view
        )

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

    @per_response
    def contrast(self, functions: Any, alpha: float = 0.05) -> pd.DataFrame:
        """Estimate linear functions of the coefficients, such as a difference or a sum.

        Parameters
        ----------
        functions
            Text over the labels of `params`, such as ``"Cu - Zn"`` or ``"(Cu + Zn) / 2"``; a
            mapping or Series of weights by label; a list of those; or a mapping that names them.
        alpha
            One less the intervals' level.

        Returns
        -------
        DataFrame
            A row a function, with ``estimate``, ``se``, ``lower``, ``upper``, ``pvalue``, and
            ``interval``, which names the limits' kind as for `conf_int`. Only least squares has
            p-values, and methods that select have only the estimate.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.ols("tox ~ pH + Cu + Zn", ss.datasets.wastewater())
        >>> fit.contrast(["Cu - Zn", "Cu + Zn"]).round(3)
                 estimate     se  lower  upper  pvalue    interval
        Cu - Zn    -0.238  0.310 -0.898  0.423   0.455  confidence
        Cu + Zn     0.143  0.146 -0.167  0.453   0.341  confidence
        """
        return questions.contrast(self._view, functions, alpha)

    @per_response
    def effect(
        self, columns: Any, by: Any = "iqr", alpha: float = 0.05, *, data: Any = None
    ) -> pd.DataFrame:
        """Estimate the mean change in prediction when columns of the table move together.

        The move goes through any transforms, splines and interactions, while the other columns
        keep their values. It is on the scale of the formula's left side.

        Parameters
        ----------
        columns
            A column's name, a selector such as ``"starts_with('pcb')"``, or a list of those. A
            factor gives a row for each level, compared with the first.
        by
            ``"iqr"`` sets each column to its lower and then its upper quartile (or to its two
            values, if it has only two), and a tuple ``(from, to)`` to those values. ``"sd"`` adds
            one standard deviation to every row, and a number adds that step. A mapping gives each
            column its own.
        alpha
            One less the intervals' level.
        data
            The rows to average over, and to take quartiles from. By default, the rows used.

        Returns
        -------
        DataFrame
            As for `contrast`. Its ``attrs["change"]`` says how far each column moved.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.ridge("tox ~ pH + log(Cu) + log(Zn)", ss.datasets.wastewater())
        >>> fit.effect(["Cu", "Zn"]).round(1)
                 estimate   se  lower  upper  pvalue  interval
        Cu + Zn      18.0  3.4   11.2   24.8     NaN  credible
        """
        return questions.effect(self._view, columns, by, data, alpha)

    @property
    def cov_type(self) -> str:
        """What `bse` is: one of `ols`'s kinds, ``"posterior"``, ``"jackknife"`` or ``"none"``."""
        return self._view.uncertainty().cov_type

    @property
    def nobs(self) -> float:
        """The number of rows used; a Series if the responses have rows of their own."""
        counts: Any = pd.Series({k: float(facts(a).n) for k, (a, _) in self._view.places.items()})
        return counts if len(counts) > 1 and is_apart(self._analysis) else float(counts.iloc[0])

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
