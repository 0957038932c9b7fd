"""Members are written for one response; these decorators extend them to several.

A member keeps the type that it has for one response.
"""

import functools
from collections.abc import Callable
from numbers import Number
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

import pandas as pd

from shrinkstats.results.view import view_of

P = ParamSpec("P")
R = TypeVar("R", bound="Responses")
T = TypeVar("T")


class Responses(Protocol):
    """A result that can be indexed by its responses."""

    @property
    def responses(self) -> list[str]:
        """The names of the responses."""

    def __getitem__(self, response: str) -> Self: ...


def per_response(member: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    """With several responses, evaluate the member for each and `combine` the answers."""

    @functools.wraps(member)
    def for_each(self: R, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        if len(self.responses) == 1:
            return member(self, *args, **kwargs)
        return combine({name: member(self[name], *args, **kwargs) for name in self.responses})

    return for_each


def per_analysis(member: Callable[Concatenate[R, P], T]) -> Callable[Concatenate[R, P], T]:
    """Like `per_response`, but responses that were fitted jointly share one answer."""
    separately = per_response(member)

    @functools.wraps(member)
    def for_each(self: R, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return (member if view_of(self).analysis.method.joint else separately)(
            self, *args, **kwargs
        )

    return for_each


def combine(answers: dict[str, Any]) -> Any:
    """Make numbers a Series, Series a frame, and frames a wider frame; leave the rest a dict."""
    first = next(iter(answers.values()))
    if isinstance(first, Number):
        return pd.Series(answers)
    if isinstance(first, pd.Series | pd.DataFrame):
        return pd.concat(answers, axis=1, sort=False)
    return answers
