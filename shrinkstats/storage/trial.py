"""Try out a model whose file has no digest, so that damage shows at once and not in later use."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from shrinkstats.classification.result import Classifier
from shrinkstats.errors import ShrinkstatsError
from shrinkstats.formula import Recipe
from shrinkstats.formula.expressions import columns_read
from shrinkstats.results.base import Result
from shrinkstats.results.view import view_of
from shrinkstats.tagged import require

# Between them and the properties, these read every saved part.
_OF_THE_FIT = (
    "summary", "conf_int", "tidy", "glance", "orthogonality", "posterior", "confusion",
    "acceptance", "at",
)  # fmt: skip
_OF_NEW_ROWS = (
    "predict", "transform", "outliers", "contributions", "get_prediction", "predict_proba",
    "distances", "pvalues",
)  # fmt: skip


def try_out(result: Any) -> None:
    """Use the members that need no training rows. Damage raises one of Python's own exceptions."""
    uses: list[Callable[[], Any]] = []
    if isinstance(result, Result | Classifier):
        view = view_of(result)
        require(all(isinstance(each.model.standardize_y, bool) for each in view.analyses))
        if view.analysis.source is not None and view.analysis.options.cv is not False:
            require(view.analysis.study.calibration.tested)
        # Without the rows nothing is fitted again, so the trial is quick.
        bare = [replace(each, source=None, parts=dict(each.parts)) for each in view.analyses]
        result = type(result)(bare, view.only) if isinstance(result, Result) else type(result)(bare)
        row = _invented_row(view.analysis.recipe)
        uses += [partial(method, row) for method in _methods(result, _OF_NEW_ROWS)]
    uses += _methods(result, _OF_THE_FIT)
    properties = inspect.getmembers(type(result), inspect.isdatadescriptor)
    uses += [partial(getattr, result, name) for name, _ in properties if not name.startswith("_")]
    with warnings.catch_warnings(action="ignore"):
        for use in uses:
            with suppress(ShrinkstatsError):
                _read(use())


def _methods(result: Any, names: tuple[str, ...]) -> list[Callable[..., Any]]:
    return [getattr(result, n) for n in names if inspect.isfunction(getattr(type(result), n, None))]


def _read(answer: Any) -> None:
    """Make an answer work out what it has put off."""
    if hasattr(type(answer), "summary_frame"):
        answer.summary_frame()
    elif not isinstance(answer, pd.DataFrame | pd.Series):
        repr(answer)


def _invented_row(recipe: Recipe) -> pd.DataFrame:
    header = recipe.layout.header
    values: list[Any] = [1.0 + position / len(header) for position in range(len(header))]
    for variable in recipe.layout.variables.values():
        if variable.levels:
            for position in columns_read([variable.expression], "factor"):
                values[position] = variable.levels[0]
    # A file does not name the columns that the formula leaves unused.
    return pd.DataFrame([values], columns=header).loc[:, header != ""]
