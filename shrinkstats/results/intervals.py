"""Prediction intervals, and validation on an outside set."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.new_rows.assessment import KINDS, Assessment, RowsRequest
from shrinkstats.analysis.new_rows.intervals import METHODS, has_posterior
from shrinkstats.analysis.new_rows.windows import check_missing, windows
from shrinkstats.analysis.options import check_alpha
from shrinkstats.arrays import Floats, ratio
from shrinkstats.errors import DataError, OptionError
from shrinkstats.results import new_rows, prediction
from shrinkstats.results.responses import combine
from shrinkstats.results.view import Place


class Prediction:
    """Predictions of some rows, with intervals at any level. Made by ``get_prediction``.

    Attributes
    ----------
    predicted_mean
        What ``predict`` gives.
    """

    def __init__(
        self,
        places: list[Place],
        new: Any,
        weights: Any,
        method: str,
        missing: str,
        original_scale: bool,
    ) -> None:
        analysis = places[0][0]
        check_missing(missing)
        if method not in ("auto", "posterior"):
            raise OptionError(f"method must be 'auto' or 'posterior', not {method!r}.")
        if method == "posterior" and not has_posterior(analysis):
            raise OptionError(f"method='posterior' is for ridge, not {analysis.method.name}.")
        self._places, self._method, self._missing = places, method, missing
        self._original_scale = original_scale
        self._table = new_rows.table_of(analysis, new)
        pieces = [
            prediction.labelled(places, window.rows, original_scale)
            for window in windows(analysis, self._table, missing)
        ]
        self.predicted_mean = pd.concat(pieces)
        self._weights = new_rows.weights_of(analysis, new, self._table, weights)

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Tabulate the predictions with their 1 - alpha intervals.

        Returns
        -------
        DataFrame
            ``mean``; for least squares and the posterior, ``mean_se``, ``mean_ci_lower`` and
            ``mean_ci_upper``; ``obs_ci_lower`` and ``obs_ci_upper`` for a new observation;
            ``outlier`` as in ``outliers(new, alpha)``; and the ``method`` of the row's interval.
            With several responses the columns are (response, column).
        """
        frames = self._frames(alpha)
        return next(iter(frames.values())) if len(frames) == 1 else combine(frames)

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> pd.DataFrame:
        """Give the limits for the mean, or with ``obs`` for a new observation."""
        columns = [f"{'obs' if obs else 'mean'}_ci_{side}" for side in ("lower", "upper")]
        frames = self._frames(alpha)
        if any(columns[0] not in frame for frame in frames.values()):
            raise OptionError(
                "This fit has no valid interval for the mean; obs=True gives one for a new "
                "observation."
            )
        frames = {name: frame[columns] for name, frame in frames.items()}
        return next(iter(frames.values())) if len(frames) == 1 else combine(frames)

    def __repr__(self) -> str:
        return f"<Prediction of {len(self._table):,} rows; see .summary_frame(alpha)>"

    def _frames(self, alpha: float) -> dict[str, pd.DataFrame]:
        check_alpha(alpha)
        request = RowsRequest(self._table, self._missing, alpha, self._weights, self._method)
        analyses = dict.fromkeys(analysis for analysis, _ in self._places)
        assessed = {analysis: Assessment(analysis, request) for analysis in analyses}
        frames = {}
        for analysis, j in self._places:
            found, name = assessed[analysis], analysis.response_names[j]
            columns: dict[str, Any] = {"mean": found.mean[:, j]}
            if found.of_mean is not None:
                names = ("mean_se", "mean_ci_lower", "mean_ci_upper")
                columns |= dict(zip(names, found.of_mean.T, strict=True))
            columns["obs_ci_lower"], columns["obs_ci_upper"] = found.limits[:, j].T
            if self._original_scale:
                name, undo = prediction.to_original_scale(analysis.recipe, name)
                columns = {k: undo(values) for k, values in columns.items() if k != "mean_se"}
            columns["outlier"] = pd.Categorical.from_codes(found.distances.kinds, pd.Index(KINDS))
            columns["method"] = pd.Categorical.from_codes(found.method, pd.Index(METHODS))
            frames[name] = pd.DataFrame(columns, self._table.index.copy())
        return frames


def validate(
    places: list[Place], test: Any, alpha: float, missing: str, weights: Any
) -> pd.Series | pd.DataFrame:
    """Compare the predictions of an outside set with its responses."""
    recipe = places[0][0].recipe
    if test is None or (y := recipe.response(test)) is None:
        raise DataError(
            f"validate needs a table with the columns of {', '.join(recipe.response_names)}. "
            "For rows whose response is unknown, use get_prediction()."
        )
    predicted = Prediction(places, test, weights, "auto", missing, original_scale=False)
    answers = {
        name: _statistics(name, y[:, recipe.response_names.index(name)], frame, predicted._weights)  # noqa: SLF001
        for name, frame in predicted._frames(alpha).items()  # noqa: SLF001
    }
    return next(iter(answers.values())) if len(answers) == 1 else combine(answers)


def _statistics(name: str, y: Floats, frame: pd.DataFrame, weights: Floats) -> pd.Series:
    used = np.isfinite(y) & np.isfinite(weights) & frame["mean"].notna().to_numpy()
    if not used.any():
        raise DataError(f"No test row has both {name!r} and all its predictors.")
    y, frame, shares = y[used], frame[used], weights[used] / weights[used].sum()
    mean, n = frame["mean"].to_numpy(), len(y)
    errors, about_y, about_mean = mean - y, y - shares @ y, mean - shares @ mean
    bias, mse = shares @ errors, shares @ errors**2
    # A constant must have no variance at all, whatever rounding does to its mean.
    variance = shares @ about_y**2 * (np.ptp(y) > 0)
    spread = shares @ about_mean**2 * (np.ptp(mean) > 0)
    unbiased = n / (n - 1) if n > 1 else np.nan
    statistics = {
        "n": n,
        "n_dropped": len(used) - n,
        "rmsep": np.sqrt(mse),
        "bias": bias,
        "sep": np.sqrt(unbiased * shares @ (errors - bias) ** 2),
        "slope": ratio(shares @ (about_y * about_mean), spread, otherwise=np.nan),
        "rsquared": 1 - ratio(mse, variance, otherwise=np.nan),
        "rpd": np.sqrt(ratio(unbiased * variance, mse, otherwise=np.inf)),
        "coverage": ((frame["obs_ci_lower"] <= y) & (y <= frame["obs_ci_upper"])).mean(),
        "outlying": (frame["outlier"] != "none").mean(),
    }
    return pd.Series({key: float(value) for key, value in statistics.items()}, name=name)
