"""Charts with a value for each predictor: coefficients, loadings, importance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.arrays import Floats
from shrinkstats.display.plots import profiles
from shrinkstats.display.plots.chart import Chart, height_for
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.formula.axis import spectrum_of
from shrinkstats.formula.units import unit_of
from shrinkstats.results.base import Result
from shrinkstats.results.view import view_of

MOST_TERMS = 20

_MOST_SELECTED = 150  # more rows than these would run over several pages


def profile(
    title: str,
    caption: str,
    measure: str,
    names: pd.Index,
    axis: Floats | None,
    series: Mapping[str, Floats],
    *,
    limits: Floats | None = None,
    reference: float = 0.0,
    max_terms: int | None = MOST_TERMS,
) -> Chart:
    """Chart values along the spectrum ``axis``, or against the names of the largest."""
    if max_terms is not None:
        whole_number("max_terms", max_terms, least=1)
    if axis is None:
        sizes = np.nan_to_num(np.linalg.norm(list(series.values()), axis=0))
        kept = np.argsort(-sizes, kind="stable")[:max_terms]
        # A complete list keeps the formula's order.
        kept = np.sort(kept) if len(kept) == len(names) else kept
        some = f"{len(kept)} largest of {len(names):,}"
    else:
        kept = np.flatnonzero(np.isfinite(axis))
        some = f"{len(kept):,} channels of {len(names):,} columns"
    if len(kept) < len(names):
        title, caption = f"{title}\n({some})", f"{caption} The {some} are shown."
    shown = {label: values[kept] for label, values in series.items()}
    ends = None if limits is None else limits[kept]
    if axis is None:
        rows = list(map(shorten, names[kept]))
        return Chart(
            title,
            lambda ax: profiles.by_name(ax, rows, shown, measure, ends, reference),
            caption,
            height_for(len(kept)),
        )
    labels = (unit_of(str(names[kept[0]])).label, measure)
    return Chart(
        title,
        lambda ax: profiles.by_wavelength(ax, axis[kept], shown, labels, ends, reference),
        caption,
    )


def coefficients(
    one: Result,
    alpha: float = 0.05,
    standardized: bool | None = None,
    max_terms: int | None = MOST_TERMS,
    terms: Any = None,
) -> Chart:
    """Chart the slopes with whatever intervals the method has."""
    check_alpha(alpha)
    recipe = view_of(one).analysis.recipe
    axis = spectrum_of(recipe.axis)
    which = view_of(one).slopes_to_show() if axis is None else np.arange(1, recipe.n_columns + 1)
    title, caption = "Coefficients", "Coefficients"
    if len(which) < recipe.n_columns:
        title = caption = "Selected coefficients"
    if terms is not None:
        which, axis, title, caption = (
            view_of(one).named(terms),
            None,
            "Coefficients",
            "Coefficients",
        )
        which = which[which > 0]
    if terms is not None or view_of(one).analysis.method.selects:
        max_terms = _MOST_SELECTED if max_terms == MOST_TERMS else max_terms
    if not len(which):
        raise UnavailableError("The fit kept no predictors, so it has no coefficients to draw.")
    factor: Floats = np.ones(len(which))
    measure = "Coefficient"
    if axis is None if standardized is None else standardized:
        factor, measure = (
            estimate(view_of(one).analysis).sd[which - 1],
            "Coefficient × sd of predictor",
        )
        caption += " per standard deviation of their predictors"
    limits, uncertainty = None, view_of(one).uncertainty()
    if uncertainty.cov_type != "none":
        limits = uncertainty.spread.interval(which, alpha) * factor[:, None]
        if np.isfinite(limits).any():
            kind = f"{100 * (1 - alpha):g}% {uncertainty.interval_label} intervals"
            title, caption = f"{title}, {kind}", f"{caption}, with {kind}"
    series = {"": view_of(one).coefficients[which] * factor}
    names = recipe.names[which - 1]
    return profile(
        title, f"{caption}.", measure, names, axis, series, limits=limits, max_terms=max_terms
    )


def factor_numbers(factors: int | Sequence[int] | None, count: int, default: int) -> list[int]:
    """Check the numbers of the factors to draw; by default they are the first few."""
    if not count:
        raise UnavailableError("The fit has no factors: the model without predictors was chosen.")
    if factors is None:
        return list(range(1, min(count, default) + 1))
    numbers = np.atleast_1d(factors).tolist()
    valid = all(isinstance(number, int) and 1 <= number <= count for number in numbers)
    if not numbers or not valid or len(set(numbers)) < len(numbers):
        raise OptionError(
            f"factors must be different numbers from 1 to {count}, the number of factors in this "
            f"fit, not {factors!r}."
        )
    return list(numbers)


def loadings(
    fit: Any, factors: int | Sequence[int] | None = None, max_terms: int | None = MOST_TERMS
) -> Chart:
    """Chart the loadings of a factor model or of a classifier built on one."""
    frame = fit.loadings
    numbers = factor_numbers(factors, frame.shape[1], default=3)
    series = {f"Factor {number}": frame[number].to_numpy() for number in numbers}
    title = "Loadings" + f" of factor {numbers[0]}" * (len(numbers) == 1)
    caption = "Loadings: each scaled predictor's regression on the factors' scores."
    return profile(
        title,
        caption,
        "Loading",
        frame.index,
        axis_of(fit, frame.index),
        series,
        max_terms=max_terms,
    )


def vip(fit: Any, max_terms: int | None = MOST_TERMS) -> Chart:
    """Chart variable importance in projection."""
    factor_numbers(None, fit.ncomp, default=1)
    values = fit.vip
    return profile(
        "Variable importance in projection",
        "Variable importance in projection. Its mean square is 1, which the dashed line marks.",
        "VIP",
        values.index,
        axis_of(fit, values.index),
        {"": values.to_numpy()},
        reference=1.0,
        max_terms=max_terms,
    )


def stability(one: Any, subsamples: int, max_terms: int | None) -> Chart:
    """Chart how often each predictor is selected."""
    shares = one.stability(subsamples)
    return profile(
        "Stability of the selection",
        "The share of random halves of the rows in which each predictor was selected.",
        "Share of half-samples selected",
        shares.index,
        axis_of(one, shares.index),
        {"": shares.to_numpy()},
        max_terms=max_terms,
    )


def axis_of(fit: Any, names: pd.Index) -> Floats | None:
    """Give the wavelengths of these columns, if they are a spectrum."""
    recipe = view_of(fit).analysis.recipe
    return spectrum_of(pd.Series(recipe.axis, recipe.names).reindex(names).to_numpy())
