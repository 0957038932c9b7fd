"""Members are written for one response; these decorators extend them to several.

A member keeps the type that it has for one response.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Number
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.formula import Design
from shrinkstats.results.view import Place, view_of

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
        answers = {name: member(self[name], *args, **kwargs) for name in self.responses}
        return combine(answers, view_of(self).places.values())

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


def combine(answers: dict[str, Any], places: Iterable[Place] = ()) -> Any:
    """Make numbers a Series, Series a frame, and frames a wider frame; leave the rest a dict.

    Answers about the rows used, where those differ between ``places``, are lined up by their
    place in the table, since its labels may repeat.
    """
    first = next(iter(answers.values()))
    if isinstance(first, Number):
        return pd.Series(answers)
    if not isinstance(first, pd.Series | pd.DataFrame):
        return answers
    studies = [analysis.source for analysis, _ in places]
    designs = [study.design for study in studies if isinstance(study, MemoryStudy)]
    pairs = list(zip(answers.values(), designs, strict=False))
    if len(set(designs)) < 2 or not all(a.index.equals(design.index) for a, design in pairs):
        return pd.concat(answers, axis=1, sort=False)
    placed = [answer.set_axis(design.positions) for answer, design in pairs]
    table = pd.concat(placed, axis=1, keys=list(answers), sort=True)
    return table.set_axis(rows_of_any(designs).index)


def rows_of_any(designs: Sequence[Design]) -> pd.DataFrame:
    """Give the rows that any of these designs of one table uses, with all the user's columns."""
    positions = functools.reduce(np.union1d, (design.positions for design in designs))
    return replace(designs[0], positions=positions).table


def sharing_rows(places: Sequence[Place]) -> list[list[Place]]:
    """Group responses that were fitted on the same rows, and so have the same recipe."""
    return [list(run) for _, run in itertools.groupby(places, lambda place: id(place[0].recipe))]
