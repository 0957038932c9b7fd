"""Predictions with their intervals, labelled."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.new_rows.assessment import KINDS, Assessment, RowsRequest
from shrinkstats.analysis.new_rows.intervals import (
    METHODS,
    error_laws,
    fold_errors,
    has_posterior,
    is_least_squares,
)
from shrinkstats.analysis.new_rows.windows import check_missing, windows
from shrinkstats.analysis.options import check_alpha
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.notebook import html_view
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.inference.error_laws import ErrorLaw
from shrinkstats.results import new_rows, prediction
from shrinkstats.results.responses import combine, sharing_rows
from shrinkstats.results.view import Place

_REQUESTS = ("auto", "exact", "held-out", "jackknife+", "posterior")
_OF_MEAN = ("mean_se", "mean_ci_lower", "mean_ci_upper")


class Prediction:
    """Predictions of some rows, with intervals at any level. Made by ``get_prediction``."""

    def __init__(
        self,
        places: list[Place],
        new: Any,
        weights: Any,
        method: str,
        missing: str,
        original_scale: bool,
    ) -> None:
        check_missing(missing)
        _check_method(places[0][0], method)
        self._original_scale = original_scale
        self._requests: list[tuple[list[Place], RowsRequest]] = []
        # Without new rows, responses with different gaps each keep to their own.
        self._own = places if new is None else []
        means: dict[Any, pd.Series] = {}
        for group in sharing_rows(places):
            analysis = group[0][0]
            if new is None or not self._requests:
                table = new_rows.table_of(analysis, new)
                its_weights = new_rows.weights_of(analysis, new, table, weights)
            self._requests.append((group, RowsRequest(table, missing, 0.05, its_weights, method)))
            labelled = pd.concat(
                prediction.labelled(group, window.rows, original_scale)
                for window in windows(analysis, table, missing)
            )
            means |= dict(pd.DataFrame(labelled).items())
        self._predictions = self._joined(means)

    @property
    def predicted_mean(self) -> Any:
        """The column ``mean``: what ``predict`` gives, unless on the original scale."""
        if not self._original_scale:
            return self._predictions
        frames = self._frames(0.05)
        return self._joined({name: frame["mean"].rename(name) for name, frame in frames.items()})

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Tabulate the predictions with their 1 - alpha intervals.

        Returns
        -------
        DataFrame
            ``mean``, and on the original scale ``median``; for least squares and the posterior,
            ``mean_se``, ``mean_ci_lower`` and ``mean_ci_upper``; ``obs_ci_lower`` and
            ``obs_ci_upper`` for a new observation; ``outlier`` as in ``outliers(new, alpha)``;
            the ``method`` of the row's interval; and ``extrapolated``, whether the prediction lies
            outside the calibration's fitted values. With several responses the columns are
            (response, column).
        """
        table: pd.DataFrame = self._joined(self._frames(alpha))
        return table

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> pd.DataFrame:
        """Give the limits for the mean, or with ``obs`` for a new observation."""
        columns = [f"{'obs' if obs else 'mean'}_ci_{side}" for side in ("lower", "upper")]
        frames = self._frames(alpha)
        if any(columns[0] not in frame for frame in frames.values()):
            raise OptionError(
                "This fit has no valid interval for the mean; obs=True gives one for a new "
                "observation."
            )
        limits: pd.DataFrame = self._joined({name: each[columns] for name, each in frames.items()})
        return limits

    def __repr__(self) -> str:
        return f"<Prediction of {len(self._predictions):,} rows; see .summary_frame(alpha)>"

    def _repr_html_(self) -> str:
        return html_view(repr(self).strip("<>"))

    def _frames(self, alpha: float) -> dict[str, pd.DataFrame]:
        frames: dict[str, pd.DataFrame] = {}
        for group, request in self._requests:
            frames |= frames_of(group, replace(request, alpha=alpha), self._original_scale)
        return frames

    def _joined(self, answers: dict[Any, Any]) -> Any:
        return next(iter(answers.values())) if len(answers) == 1 else combine(answers, self._own)


def frames_of(
    places: list[Place], request: RowsRequest, original_scale: bool
) -> dict[str, pd.DataFrame]:
    """Tabulate each response's predictions and intervals."""
    check_alpha(request.alpha)
    analyses = dict.fromkeys(analysis for analysis, _ in places)
    assessed = {analysis: Assessment(analysis, request) for analysis in analyses}
    frames = {}
    for analysis, j in places:
        found, name = assessed[analysis], analysis.response_names[j]
        columns: dict[str, Any] = {"mean": found.mean[:, j]}
        if found.of_mean is not None:
            columns |= dict(zip(_OF_MEAN, found.of_mean.T, strict=True))
        columns["obs_ci_lower"], columns["obs_ci_upper"] = found.limits[:, j].T
        if original_scale:
            name, undo = prediction.to_original_scale(analysis.recipe, name)
            columns = _undone(
                columns, undo, [(at, e.laws[j]) for at, e in found.calibrated], request
            )
        columns["outlier"] = pd.Categorical.from_codes(found.distances.kinds, pd.Index(KINDS))
        columns["method"] = pd.Categorical.from_codes(found.method, pd.Index(METHODS))
        outside = error_laws(analysis).laws[j].extrapolates(found.mean[:, j])
        columns["extrapolated"] = pd.arrays.BooleanArray(outside > 0, np.isnan(outside))
        frames[name] = pd.DataFrame(columns, request.table.index.copy())
    return frames


def _undone(
    columns: dict[str, Floats],
    undo: Callable[[Floats], Floats],
    laws: list[tuple[Ints, ErrorLaw]],
    request: RowsRequest,
) -> dict[str, Floats]:
    """Return to the response's own scale. Quantiles carry over, but a mean does not."""
    centres = columns["mean"]
    out = {"mean": np.full(len(centres), np.nan), "median": undo(centres)}
    out |= {key: undo(each) for key, each in columns.items() if key not in ("mean", "mean_se")}
    for at, law in laws:
        sizes = law.sizes(centres[at], request.weights[at])
        out["mean"][at] = mean = law.mean_of(undo, centres[at], sizes)
        if "mean_se" in columns:
            # The centre and the errors' size are both uncertain; combine them in quadrature.
            tails = [request.alpha / 2, 1 - request.alpha / 2]
            factors = np.sqrt(law.n / scipy.special.chdtri(law.n, tails))
            for key, sign, factor in zip(_OF_MEAN[1:], (-1, 1), factors, strict=True):
                by_centre = law.mean_of(undo, columns[key][at], sizes) - mean
                by_size = law.mean_of(undo, centres[at], factor * sizes) - mean
                out[key][at] = mean + sign * np.hypot(by_centre, by_size)
    return out


def _check_method(analysis: Analysis, method: str) -> None:
    if method not in _REQUESTS:
        raise OptionError(
            f"method must be one of {', '.join(map(repr, _REQUESTS))}, not {method!r}."
        )
    if method == "exact" and not is_least_squares(analysis):
        raise OptionError(f"method='exact' is for ols, not {analysis.method.name}.")
    if method == "posterior" and not has_posterior(analysis):
        raise OptionError(f"method='posterior' is for ridge, not {analysis.method.name}.")
    if method == "jackknife+" and analysis.source is None and fold_errors.key not in analysis.parts:
        raise UnavailableError(
            "method='jackknife+' needs the fit of every fold, which would reveal the rows. "
            "Use the default method, or save the model with data=True."
        )
