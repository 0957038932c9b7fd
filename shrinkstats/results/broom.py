"""Tables of predictable shape, with the column names of R's broom package."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.options import check_alpha
from shrinkstats.formula.tables import as_frame
from shrinkstats.results.influence import deletion_of
from shrinkstats.results.predictor import Predictor
from shrinkstats.results.responses import rows_of_any
from shrinkstats.results.view import view_of


def tidy(result: Predictor, conf_int: bool, alpha: float) -> pd.DataFrame:
    """Give a row for each coefficient of each response, zeros included."""
    check_alpha(alpha)
    return _stacked({name: _terms(result[name], conf_int, alpha) for name in result.responses})


def glance(result: Predictor) -> pd.DataFrame:
    """Give a row of statistics for each response."""
    return _stacked({name: pd.DataFrame([_measures(result[name])]) for name in result.responses})


def augment(result: Predictor, new: Any, interval: bool, alpha: float) -> pd.DataFrame:
    """Add columns to the rows used or to new ones; with several responses, a set for each."""
    check_alpha(alpha)
    view = view_of(result)
    designs = [analysis.study.design for analysis in view.analyses] if new is None else []
    table = rows_of_any(designs) if new is None else as_frame(new)
    added = []
    for name in result.responses:
        suffix = f"_{name}" * (len(result.responses) > 1)
        columns = _row_columns(result[name], None if new is None else table, interval, alpha)
        own = pd.DataFrame({column + suffix: np.asarray(v) for column, v in columns.items()})
        added.append(own.set_axis(view.places[name][0].study.design.positions) if designs else own)
    joined = pd.concat(added, axis=1, sort=True)
    return table.assign(**{str(column): joined[column].to_numpy() for column in joined})


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if len(tables) == 1:
        return next(iter(tables.values()))
    stacked = pd.concat(tables, names=["response", None])
    return stacked.reset_index("response").reset_index(drop=True)


def _terms(one: Predictor, conf_int: bool, alpha: float) -> pd.DataFrame:
    columns = {
        "estimate": one.params,
        "std.error": one.bse,
        "statistic": one.tvalues,
        "p.value": one.pvalues,
    }
    if conf_int:
        limits = one.conf_int(alpha)
        columns |= {"conf.low": limits[0], "conf.high": limits[1]}
    return pd.DataFrame(columns).reset_index(names="term")


def _measures(one: Predictor) -> dict[str, float]:
    view = view_of(one)
    is_validated = view.analysis.options.cv is not False
    return {
        "r.squared": one.rsquared,
        "adj.r.squared": one.rsquared_adj,
        "sigma": np.sqrt(one.scale),
        "statistic": one.fvalue,
        "p.value": one.f_pvalue,
        "df": one.df_model,
        "logLik": one.llf,
        "AIC": one.aic,
        "BIC": one.bic,
        "deviance": one.ssr,
        "df.residual": one.df_resid,
        "nobs": int(one.nobs),
        **{name: value for name, value in estimate(view.analysis).tuning.items() if name != "df"},
        "r.squared.cv": view.rsquared_cv if is_validated else np.nan,
        "rmse.cv": view.rmse_cv if is_validated else np.nan,
    }


def _row_columns(
    one: Predictor, new: pd.DataFrame | None, interval: bool, alpha: float
) -> dict[str, Any]:
    analysis = view_of(one).analysis
    columns: dict[str, Any] = {".fitted": one.predict(new)}
    if interval:
        limits = one.get_prediction(new).summary_frame(alpha)
        columns |= {".lower": limits["obs_ci_lower"], ".upper": limits["obs_ci_upper"]}
    if new is None:
        return columns | {".resid": one.resid} | _influence(one)
    if (y := analysis.recipe.response(new)) is not None:
        columns[".resid"] = (
            y[:, analysis.model.responses][:, view_of(one).column] - columns[".fitted"]
        )
    return columns


def _influence(one: Predictor) -> dict[str, Any]:
    deletion = deletion_of(view_of(one).analysis, view_of(one).column)
    return {
        ".hat": deletion.leverage,
        ".sigma": deletion.sigma,
        ".cooksd": deletion.cooks_distance,
        ".std.resid": deletion.internal,
    }
