"""What a result says about rows: predictions, and how far to trust them."""

from typing import Any, Literal

import pandas as pd

from shrinkstats.results import influence, intervals, outliers, outside, prediction
from shrinkstats.results.fitted import Fitted
from shrinkstats.results.lazy import lazy_on_dask
from shrinkstats.results.responses import per_analysis, per_response


class Predictor(Fitted):
    """Predictions of the rows used, and of new ones."""

    @property
    @per_response
    def fittedvalues(self) -> pd.Series:
        """The predictions of the rows used."""
        return prediction.fitted(self._analysis, self._column)

    @property
    @per_response
    def resid(self) -> pd.Series:
        """The response less `fittedvalues`."""
        return prediction.residuals(self._analysis, self._column)

    @lazy_on_dask
    def predict(
        self,
        new: Any = None,
        *,
        missing: Literal["nan", "impute", "raise"] = "nan",
        original_scale: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Predict new rows: a row out for each row in, on its index.

        Parameters
        ----------
        new
            A table with the predictors' columns, matched by name. By default, the rows used.
        missing
            What an incomplete row gets: NaN, a prediction from imputed values, or an error.
            Imputing fills numeric columns with their regularised conditional mean.
        original_scale
            Undo a ``log`` or ``sqrt`` on the left of the formula. That estimates the median.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.ridge("tox ~ .", data[:16]).predict(data[16:]).shape
        (3,)
        """
        return prediction.predict(list(self._view.places.values()), new, missing, original_scale)

    @lazy_on_dask
    def get_prediction(
        self,
        new: Any = None,
        *,
        weights: Any = None,
        method: Literal["auto", "exact", "held-out", "jackknife+", "posterior"] = "auto",
        missing: Literal["nan", "impute", "raise"] = "nan",
        original_scale: bool = False,
    ) -> intervals.Prediction:
        """Predict new rows with intervals, and flag those that are unlike the calibration.

        Parameters
        ----------
        new
            A table with the predictors' columns. By default, the rows used.
        weights
            The new rows' precision weights: a number, an array or a column's name. By default,
            the column that the fit took its weights from, or else 1.
        method
            ``"held-out"`` scales the held-out errors to each prediction. ``"auto"`` does too, but
            gives least squares its ``"exact"`` t interval unless rows are tied or errors plainly
            uneven. ``"jackknife+"`` uses each fold's fit.
            ``"posterior"`` is ridge's posterior predictive.
        missing
            As for `predict`. Intervals and flags of imputed rows allow for what is missing.
        original_scale
            Undo a ``log`` or ``sqrt`` on the left of the formula, giving a mean and a median.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> frame = ss.pls("tox ~ .", data[:16]).get_prediction(data[16:]).summary_frame(0.1)
        >>> list(frame)
        ['mean', 'obs_ci_lower', 'obs_ci_upper', 'outlier', 'method', 'extrapolated']
        """
        places = list(self._view.places.values())
        return intervals.Prediction(places, new, weights, method, missing, original_scale)

    @lazy_on_dask
    @per_analysis
    def outliers(
        self,
        new: Any = None,
        alpha: float = 0.05,
        *,
        missing: Literal["nan", "impute", "raise"] = "nan",
        weights: Any = None,
    ) -> pd.DataFrame:
        """Measure how unusual rows are within the latent space (T²) and orthogonal to it (Q).

        Parameters
        ----------
        new
            A table with the predictors' columns. By default, the rows used.
        alpha
            The share of good rows to flag. Each distance gets half.
        missing, weights
            As for `get_prediction`. Weights matter only to the residuals.

        Returns
        -------
        DataFrame
            ``t2`` and ``q``, each with ``_limit`` and ``_pvalue``, and ``outlier``: ``"none"``,
            ``"within"``, ``"orthogonal"`` or ``"both"``. If the response is known, also the
            held-out ``resid``, with ``resid_pvalue`` and ``resid_outlier``.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> odd = data[:1].assign(Cu=100 * data["Cu"].max())
        >>> ss.pls("tox ~ .", data, ncomp=2).outliers(odd)["outlier"].tolist()
        ['both']
        """
        return outliers.outliers(self._analysis, self.responses, new, alpha, missing, weights)

    @per_analysis
    def contributions(
        self, row: Any, *, missing: Literal["impute", "raise"] = "raise"
    ) -> pd.DataFrame:
        """Share a row's ``t2`` and ``q`` among the predictors, to see which are responsible.

        Parameters
        ----------
        row
            The index label of a row used, or a new row as a Series, dict or one-row table.
        missing
            Whether to fill a new row's gaps.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> odd = data[:1].assign(Cu=100 * data["Cu"].max())
        >>> ss.pls("tox ~ .", data, ncomp=2).contributions(odd)["q"].idxmax()
        'Cu'
        """
        return outliers.contributions(self._analysis, row, missing)

    @per_response
    def get_influence(self) -> influence.Influence:
        """Give the leverage, studentised residuals and Cook's distance of the rows used.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> fit = ss.ols("tox ~ pH + Cu", ss.datasets.wastewater())
        >>> round(float(fit.get_influence().hat_matrix_diag.sum()), 8)
        3.0
        """
        return influence.Influence(self._analysis, self._column, self._view.labels())

    def validate(
        self,
        test: Any,
        alpha: float = 0.05,
        *,
        missing: Literal["nan", "impute", "raise"] = "nan",
        weights: Any = None,
        original_scale: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Measure the fit on an outside set whose responses are known.

        Parameters
        ----------
        test
            A table with the predictors' and the responses' columns.
        alpha
            One less the intervals' level, and the share of good rows flagged as outlying.
        missing, weights
            As for `get_prediction`.
        original_scale
            Undo a ``log`` or ``sqrt`` of the response, and compare it with the predicted mean.

        Returns
        -------
        Series
            ``n`` and ``n_dropped``; ``rmsep``; ``bias``, the mean of predicted less observed;
            ``sep``, the errors' standard deviation; ``slope`` of observed on predicted;
            ``rsquared``; ``rpd``, the response's standard deviation over ``rmsep``; the intervals'
            ``coverage``; the share of rows that are ``outlying``; and ``bias_pvalue`` and
            ``slope_pvalue``, which test that the bias is 0 and the slope 1.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> int(ss.ridge("tox ~ .", data[:14]).validate(data[14:])["n"])
        5
        """
        places = list(self._view.places.values())
        return outside.validate(places, test, alpha, missing, weights, original_scale)
