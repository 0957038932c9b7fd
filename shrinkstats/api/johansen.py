"""Cointegration."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd

from shrinkstats.analysis.options import Options, check_alpha, whole_number
from shrinkstats.cointegration.bootstrap import Bootstrap, most_beyond
from shrinkstats.cointegration.limits import MOST_TRENDS
from shrinkstats.cointegration.result import JohansenResult
from shrinkstats.cointegration.series import read_series
from shrinkstats.cointegration.solution import (
    CRITERIA,
    DETERMINISTIC,
    Terms,
    cointegrate,
    lag_criteria,
    rows_needed,
)
from shrinkstats.errors import DataError, LimitError, OptionError, suggestion
from shrinkstats.formula.text import formula_text
from shrinkstats.notes import note

_MOST_LAGS = 12
_SAMPLES, _MOST_SAMPLES = 399, 100_000


def johansen(
    formula: str,
    data: Any,
    *,
    lags: int | Literal["aic", "bic", "hqic"] = "bic",
    deterministic: Literal[
        "none", "restricted constant", "constant", "restricted trend", "trend"
    ] = "constant",
    rank: int | None = None,
    alpha: float = 0.05,
    min_lags: int = 1,
    max_lags: int | None = None,
    bootstrap: bool | int = True,
    seed: int = 0,
    screen: bool = True,
    context: Mapping[str, Any] | None = None,
) -> JohansenResult:
    """Test for cointegration, and estimate it, by Johansen's maximum likelihood method.

    The model is Δy(t) = αβ'y(t-1) + Γ₁Δy(t-1) + ... + deterministic terms + error. Its rank is
    the number of stationary relations β'y among series that wander.

    Parameters
    ----------
    formula : str
        The series, such as ``"log(money) + log(income) + rate"``.
    data : DataFrame, dict or table
        A row for each time, in order. Incomplete rows at either end are left out; a gap inside
        is an error.
    lags : int or {"aic", "bic", "hqic"}, default "bic"
        The number of lagged differences, from 0, or the criterion that chooses it. This is one
        less than the order of the VAR in levels.
    deterministic : str, default "constant"
        "none"; "restricted constant", for series without drift; "constant", for series that
        drift; "restricted trend", which also lets the relations trend; or "trend", which gives
        the series quadratic trends.
    rank : int, optional
        Left out, it is the first that the trace test accepts.
    alpha : float, default 0.05
        The level of the tests and their critical values.
    min_lags : int, default 1
        The fewest lags that a criterion may choose, unless ``max_lags`` is smaller. A criterion
        easily misses a weak lag, and leaving that out makes the tests overstate the rank.
    max_lags : int, optional
        The most lags that a criterion tries. By default 12, or fewer for a short series.
    bootstrap : bool or int, default True
        Take p-values and critical values from a wild bootstrap, or give its number of samples.
        True is 399, or more if ``alpha`` is below 0.01. It runs when a test is first needed.
        False uses the limiting laws, which overstate the rank of short or driftless series.
    seed : int, default 0
        The seed of the bootstrap.
    screen : bool, default True
        Refuse a table that seems to have been misread, as for `ols`.
    context : mapping, optional
        Your own functions and values for the formula.

    Returns
    -------
    JohansenResult

    Examples
    --------
    >>> import numpy as np, shrinkstats as ss
    >>> walk, a, b = np.random.RandomState(0).standard_normal((3, 300))
    >>> prices = {"spot": walk.cumsum() + a, "future": 0.5 * (walk.cumsum() + b)}
    >>> fit = ss.johansen("spot + future", prices, deterministic="restricted constant")
    >>> fit.rank, fit.cointegrating_vectors.round(1).loc["future"].tolist()
    (1, [-2.0])
    """
    _check_options(lags, deterministic, max_lags)
    whole_number("min_lags", min_lags, least=0)
    check_alpha(alpha)
    resampling = _bootstrap_of(bootstrap, seed, alpha)
    formula = formula_text(formula)
    series, notes = read_series(formula, data, Options(screen=screen, context=context))
    names, terms = list(series.columns), DETERMINISTIC[deterministic]
    _check_rank(rank, len(names))
    criteria, rule = None, None
    if isinstance(lags, str):
        most = _default_max_lags(series, terms, min_lags) if max_lags is None else max_lags
        _check_rows(series, most, terms)
        values = lag_criteria(series.to_numpy(), names, most, terms)
        criteria = pd.DataFrame(values, pd.RangeIndex(most + 1, name="lags"), CRITERIA)
        rule, least = lags, min(min_lags, most)
        order = least + int(values[least:, CRITERIA.index(lags)].argmin())
        if order == most > least:
            notes.append(note("most_lags", most=most))
    else:
        order = int(lags)
        _check_rows(series, order, terms)
    solution = cointegrate(series.to_numpy(), names, order, terms)
    return JohansenResult(
        formula, deterministic, order, alpha, series.columns, series, solution, rank, rule,
        criteria, tuple(notes), resampling,
    )  # fmt: skip


def _check_options(lags: object, deterministic: object, max_lags: int | None) -> None:
    if not isinstance(deterministic, str) or deterministic not in DETERMINISTIC:
        raise OptionError(
            f"deterministic must be one of {', '.join(map(repr, DETERMINISTIC))}, not "
            f"{deterministic!r}.{suggestion(str(deterministic), DETERMINISTIC)}"
        )
    if not isinstance(lags, str):
        whole_number("lags", lags, least=0)
    elif lags not in CRITERIA:
        raise OptionError(f"lags must be a whole number, 'aic', 'bic' or 'hqic', not {lags!r}.")
    if max_lags is not None:
        whole_number("max_lags", max_lags, least=0)
        if not isinstance(lags, str):
            raise OptionError("max_lags bounds a criterion's search, but lags is fixed.")


def _bootstrap_of(wanted: bool | int, seed: int, alpha: float) -> Bootstrap | None:
    whole_number("seed", seed, least=0)
    if wanted is False:
        return None
    samples = max(_SAMPLES, math.ceil(4 / alpha) - 1) if wanted is True else wanted
    whole_number("bootstrap, unless True or False,", samples, least=1)
    if samples > _MOST_SAMPLES:
        raise LimitError(
            f"The bootstrap takes up to {_MOST_SAMPLES:,} samples, and this needs {samples:,}. "
            "Ask for fewer, for a larger alpha, or for bootstrap=False."
        )
    if most_beyond(samples, alpha) < 1:
        raise OptionError(
            f"With {samples} bootstrap samples no p-value can fall below alpha={alpha:g}. "
            f"Use at least {math.floor(1 / alpha)}, or bootstrap=True."
        )
    return Bootstrap(int(samples), int(seed))


def _check_rank(rank: int | None, q: int) -> None:
    if rank is not None:
        whole_number("rank", rank, least=0)
        if rank > q:
            raise OptionError(f"rank must be from 0 to {q}, the number of series, not {rank}.")
    elif q > MOST_TRENDS:
        raise LimitError(
            f"The rank tests have p-values for up to {MOST_TRENDS} series, and there are {q}. "
            "Use fewer series, or give the rank."
        )


def _check_rows(series: pd.DataFrame, lags: int, terms: Terms) -> None:
    n, q = series.shape
    if n < (needed := rows_needed(q, lags, terms)):
        raise DataError(
            f"{q} series with {lags} lags need at least {needed} complete rows, and there are {n}. "
            "Use fewer lags or fewer series."
        )


def _default_max_lags(series: pd.DataFrame, terms: Terms, least: int) -> int:
    """Stop well short of an exact fit, where every criterion falls without limit."""
    n, q = series.shape
    roomy = [lags for lags in range(_MOST_LAGS + 1) if 2 * rows_needed(q, lags, terms) <= n]
    possible = [lags for lags in range(min(least, n) + 1) if rows_needed(q, lags, terms) <= n]
    return max([*roomy, *possible], default=0)
