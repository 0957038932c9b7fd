"""Members that take new rows, applied lazily to each partition of a Dask frame."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter, methodcaller
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.arguments import portable_options
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.new_rows.intervals import fold_errors, is_least_squares, prefers_folds
from shrinkstats.analysis.new_rows.windows import prepare_for_new_rows
from shrinkstats.analysis.robust import saved_sandwich
from shrinkstats.errors import OptionError
from shrinkstats.formula.tables import is_dask
from shrinkstats.results.fitted import Fitted
from shrinkstats.results.view import view_of

F = TypeVar("F", bound=Callable[..., Any])


def lazy_on_dask(member: F) -> F:
    """Let ``predict``, ``outliers`` or ``get_prediction`` take a Dask frame as ``new``."""
    name = member.__name__

    @functools.wraps(member)
    def dispatch(self: Fitted, new: Any = None, *args: Any, **keywords: Any) -> Any:
        if not is_dask(new):
            return member(self, new, *args, **keywords)
        given = inspect.signature(member).bind(self, new, *args, **keywords).arguments
        _check(given.get("missing"), given.get("weights"))
        view = view_of(self)
        light = [_without_rows(each, name, given.get("method")) for each in view.analyses]
        call = _Call(type(self)(light, view.only), name, args, keywords)
        return LazyPrediction(new.copy(), call) if name == "get_prediction" else call.over(new)

    return cast(F, dispatch)


@dataclass(frozen=True, repr=False)
class _Call:
    """A member of a result that holds no rows, and what is then asked of its answer."""

    result: Fitted
    name: str
    args: tuple[Any, ...]
    keywords: dict[str, Any]
    then: Callable[[Any], Any] | None = None

    def __call__(self, partition: pd.DataFrame) -> Any:
        answer = getattr(self.result, self.name)(partition, *self.args, **self.keywords)
        return answer if self.then is None else self.then(answer)

    def __repr__(self) -> str:
        return self.name  # Dask names the tasks after this

    def over(self, frame: Any) -> Any:
        """Map over the partitions. The frame without rows shows up a bad column or option now."""
        return frame.map_partitions(self, meta=self(frame._meta))  # noqa: SLF001


@dataclass(frozen=True, repr=False)
class LazyPrediction:
    """What ``get_prediction`` gives for a Dask frame. Its members are lazy."""

    _frame: Any
    _call: _Call

    @property
    def predicted_mean(self) -> Any:
        """What ``predict`` gives."""
        return self._then(attrgetter("predicted_mean"))

    def summary_frame(self, alpha: float = 0.05) -> Any:
        """Tabulate the predictions with their 1 - alpha intervals."""
        return self._then(methodcaller("summary_frame", alpha))

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> Any:
        """Give the limits for the mean, or with ``obs`` for a new observation."""
        return self._then(methodcaller("conf_int", obs, alpha))

    def __repr__(self) -> str:
        return "<Prediction of a Dask frame; see .summary_frame(alpha)>"

    def _then(self, ask: Callable[[Any], Any]) -> Any:
        return replace(self._call, then=ask).over(self._frame)


def _check(missing: str | None, weights: Any) -> None:
    if missing == "impute":
        raise OptionError(
            'missing="impute" is not available for a Dask frame. Fill the gaps first, or pass the '
            "incomplete rows as a table in memory."
        )
    if weights is not None and not np.isscalar(weights):
        raise OptionError("For a Dask frame, weights must be a number or the name of a column.")


def _without_rows(analysis: Analysis, member: str, method: str | None) -> Analysis:
    """Keep only what the workers need."""
    parts: dict[str, Any] = {estimate.key: estimate(analysis)}
    if member != "predict":
        parts |= {name: analysis.parts[name] for name in prepare_for_new_rows(analysis)}
    if member == "get_prediction" and (method == "jackknife+" or prefers_folds(analysis)):
        parts |= {part.key: part(analysis) for part in (fold_errors, prefers_folds)}
    if member == "get_prediction" and is_least_squares(analysis):
        parts[saved_sandwich.key] = saved_sandwich(analysis)
    options = replace(portable_options(analysis.options), progress=False)
    return replace(analysis, source=None, options=options, parts=parts)
