"""Validation on an outside set, whose responses are known."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.new_rows.assessment import RowsRequest
from shrinkstats.analysis.new_rows.windows import check_missing
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.errors import DataError
from shrinkstats.results import new_rows, prediction
from shrinkstats.results.intervals import frames_of
from shrinkstats.results.responses import sharing_rows
from shrinkstats.results.view import Place


def _plain(value: float) -> str:
    return f"{value:.0f}" if value.is_integer() else f"{value:.6g}"


class Measures(pd.Series):
    """A Series of floats that prints its counts as whole numbers."""

    @property
    def _constructor(self) -> type["Measures"]:
        return Measures

    def __repr__(self) -> str:
        return self.to_string(float_format=_plain, name=True, dtype=True)


class MeasuresTable(pd.DataFrame):
    """`Measures` of several responses, side by side."""

    _constructor_sliced = Measures

    @property
    def _constructor(self) -> type["MeasuresTable"]:
        return MeasuresTable

    def __repr__(self) -> str:
        return self.to_string(float_format=_plain)

    def _repr_html_(self) -> str:
        return self.to_html(float_format=_plain)


def validate(
    places: list[Place], test: Any, alpha: float, missing: str, weights: Any, original_scale: bool
) -> pd.Series | pd.DataFrame:
    """Compare the predictions of an outside set with its responses."""
    if len(sharing_rows(places)) > 1:
        each = [validate([p], test, alpha, missing, weights, original_scale) for p in places]
        return MeasuresTable({one.name: one for one in each})
    analysis = places[0][0]
    recipe = analysis.recipe
    check_missing(missing)
    if test is None or (y := recipe.response(test)) is None:
        raise DataError(
            f"validate needs a table with the columns of {', '.join(recipe.response_names)}. "
            "For rows whose response is unknown, use get_prediction()."
        )
    table = new_rows.table_of(analysis, test)
    weights = new_rows.weights_of(analysis, test, table, weights)
    frames = frames_of(places, RowsRequest(table, missing, alpha, weights, "auto"), original_scale)
    units, answers = new_rows.units_of(analysis, table), {}
    for (its_analysis, column), (name, frame) in zip(places, frames.items(), strict=True):
        fitted_name = its_analysis.response_names[column]
        observed = y[:, recipe.response_names.index(fitted_name)]
        if original_scale:
            observed = prediction.to_original_scale(recipe, fitted_name)[1](observed)
        answers[name] = _statistics(name, observed, frame, weights, units)
    return next(iter(answers.values())) if len(answers) == 1 else MeasuresTable(answers)


def _statistics(
    name: str, y: Floats, frame: pd.DataFrame, weights: Floats, units: Ints
) -> Measures:
    used = np.isfinite(y) & np.isfinite(weights) & frame["mean"].notna().to_numpy()
    if not used.any():
        raise DataError(f"No test row has both {name!r} and all its predictors.")
    y, frame, shares = y[used], frame[used], weights[used] / weights[used].sum()
    mean, n = frame["mean"].to_numpy(), len(y)
    errors, about_y, about_mean = mean - y, y - shares @ y, mean - shares @ mean
    bias, mse = shares @ errors, shares @ errors**2
    # A constant must have no variance at all, whatever rounding does to its mean.
    about_y, about_mean = about_y * (np.ptp(y) > 0), about_mean * (np.ptp(mean) > 0)
    variance, spread = shares @ about_y**2, shares @ about_mean**2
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
        **_tests(about_mean, errors, shares, pd.factorize(units[used])[0]),
    }
    return Measures({key: float(value) for key, value in statistics.items()}, name=name)


def _tests(centred: Floats, errors: Floats, shares: Floats, units: Ints) -> dict[str, float]:
    """Test that the errors have no mean, and no trend in the centred predictions.

    Standard errors come from leaving out each unit, so errors may be uneven or grouped.
    """
    terms = (1.0, centred, errors, centred**2, centred * errors)
    each = np.array([np.bincount(units, shares * term) for term in terms])
    count = each.shape[1]
    # The first column is of all the units, and the others each lack one.
    sums = each.sum(axis=1, keepdims=True) - np.c_[np.zeros(len(terms)), each]
    x, e, xx, xe = ratio(sums[1:], sums[0], otherwise=np.nan)
    spread = np.where(xx - x**2 > 1e-12 * xx[0], xx - x**2, np.nan)
    tests = {"bias_pvalue": (e, count - 1), "slope_pvalue": ((xe - x * e) / spread, count - 2)}
    pvalues = {}
    for key, (values, dof) in tests.items():
        se = np.sqrt((count - 1) * values[1:].var())
        t = ratio(abs(values[0]), se, otherwise=np.inf if values[0] else 0.0)
        pvalues[key] = float(2 * scipy.special.stdtr(dof, -t)) if dof > 0 else np.nan
    return pvalues
