"""Contrasts, effects and predictions of a generalised fit, on the scale that is asked for."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError
from shrinkstats.formula import NewRows, as_frame
from shrinkstats.formula.movable import find_columns
from shrinkstats.formula.scenarios import Effects, Scenarios
from shrinkstats.generalized.reading import family_of, linear_predictors
from shrinkstats.generalized.view import GeneralizedView, exponential
from shrinkstats.results import questions


def check_scale(scale: str, allowed: tuple[str, ...]) -> None:
    """Refuse an unknown scale."""
    if scale not in allowed:
        raise OptionError(f"scale must be one of {', '.join(map(repr, allowed))}, not {scale!r}.")


def as_ratios(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn differences of the link into odds or rate ratios; ``se`` by the delta method."""
    ratios = {name: exponential(frame[name].to_numpy()) for name in ("estimate", "lower", "upper")}
    return frame.assign(**ratios, se=ratios["estimate"] * frame["se"])


def link_of(view: GeneralizedView, rows: NewRows) -> Floats:
    """Give the linear predictors of rows; NaN for an incomplete one."""
    offset = np.zeros(len(rows.x)) if rows.offset is None else rows.offset
    return np.where(rows.complete, linear_predictors(view.coefficients, rows.x, offset), np.nan)


def mean_effect(
    view: GeneralizedView, columns: Any, by: Any, data: Any, alpha: float
) -> pd.DataFrame:
    """Give the mean change in probability or count, with limits by the delta method."""
    recipe, family = view.analysis.recipe, family_of(view.analysis)
    table = view.analysis.study.design.table if data is None else as_frame(data)
    scenarios = Scenarios(recipe, table)

    def mean_and_slopes(rows: NewRows) -> Floats:
        mean = family.mean(link_of(view, rows))
        slope = family.variance(mean) / len(mean)
        return np.hstack([mean.mean(), slope.sum() * recipe.intercept, slope @ rows.x])

    changes = scenarios.changes(find_columns(recipe, columns), by)
    moved = np.array([mean_and_slopes(scenarios.rows(change.after)) for change in changes])
    moved -= mean_and_slopes(scenarios.rows(changes[0].before))
    names, words = [each.name for each in changes], [each.words for each in changes]
    tangents = Effects(names, words, moved[:, 1:], moved[:, 0] - moved[:, 1:] @ view.coefficients)
    frame = questions.answers(view, tangents, alpha)
    frame.attrs["change"] = dict(zip(names, words, strict=True))
    return frame


def mean_intervals(view: GeneralizedView, rows: NewRows, alpha: float) -> pd.DataFrame:
    """Give the mean at rows, with limits that are symmetric on the scale of the link."""
    eta, recipe = link_of(view, rows), view.analysis.recipe
    limits = np.full((len(eta), 2), np.nan)
    if rows.complete.any():
        x = rows.x[rows.complete]
        functions = np.column_stack([np.full(len(x), float(recipe.intercept)), x])
        offsets = eta[rows.complete] - functions @ view.coefficients
        found = questions.answers(view, Effects([""] * len(x), [], functions, offsets), alpha)
        limits[rows.complete] = found[["lower", "upper"]].to_numpy()
    means = family_of(view.analysis).mean(np.column_stack([eta, limits]))
    return pd.DataFrame(means, rows.index, ["mean", "mean_ci_lower", "mean_ci_upper"])
