"""One method on one study, with the parts of its result that have been computed so far."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from shrinkstats.analysis.options import Options
from shrinkstats.analysis.study import Study
from shrinkstats.arrays import Bools, Ints
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.formula import Recipe
from shrinkstats.formula.blocks import check_blocks
from shrinkstats.formula.penalized import PenalizedTerms
from shrinkstats.methods.base import Method
from shrinkstats.problem import Problem
from shrinkstats.problem.threads import one_thread
from shrinkstats.progress import progress_setting
from shrinkstats.validation.crossval import is_cv_rule
from shrinkstats.validation.plan import Model

T = TypeVar("T")

_MODEST = 1000  # rows or columns, whichever are fewer


@dataclass(frozen=True, eq=False)
class Analysis:
    """A method applied to one response, or to all of them if it fits them jointly.

    Attributes
    ----------
    source
        The data; None for a model that was saved without them.
    parts
        What the functions marked `part` have returned, by key. These are what a saved model holds.
    """

    source: Study | None
    recipe: Recipe
    options: Options
    model: Model
    parts: dict[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> Method:
        """The method."""
        return self.model.method

    @property
    def rule(self) -> str:
        """How a candidate is chosen: as ``select`` says, or by the method's default."""
        return self.options.select or self.method.default_rule

    @property
    def study(self) -> Study:
        """The data, which anything not yet computed needs."""
        if self.source is None:
            raise UnavailableError(
                "This needs the training rows, and the model was saved without them. "
                "Save it with data=True."
            )
        return self.source

    @property
    def response_names(self) -> list[str]:
        """The responses of this analysis."""
        return self.recipe.response_names[self.model.responses]

    @property
    def is_modest(self) -> bool:
        """Whether the decompositions are too small to gain from a threaded BLAS."""
        return self.source is not None and min(self.source.n, self.recipe.n_columns) <= _MODEST

    def solve(self, work: Callable[[Problem], T]) -> T:
        """Run work on the problem of all the rows, on whichever route keeps its digits."""
        tunes_by_folds = not self.method.is_fixed() and is_cv_rule(self.rule)
        whole = self.study.whole(with_folds=tunes_by_folds and self.options.cv is not False)
        return whole.solve(lambda batch: work(self.model.view(batch).problem))


class Part(Generic[T]):
    """A piece of a result, computed on first use and kept in the analysis under ``key``.

    It is made of frozen dataclasses, arrays and plain values, and must not be changed. The key
    names it in saved models, so it stays as it is when the function is renamed.
    """

    def __init__(self, key: str, compute: Callable[[Analysis], T]) -> None:
        self.key, self._compute = key, compute
        self.__doc__ = compute.__doc__

    def __call__(self, analysis: Analysis) -> T:
        """Give this part of an analysis."""
        if self.key not in analysis.parts:
            with progress_setting(analysis.options.progress), one_thread(analysis.is_modest):
                compute = analysis.method.own_parts.get(self.key, self._compute)
                analysis.parts[self.key] = compute(analysis)
        result: T = analysis.parts[self.key]
        return result


def part(key: str) -> Callable[[Callable[[Analysis], T]], Part[T]]:
    """Make a function of an analysis into a `Part`."""
    return functools.partial(Part, key)


def analyses_of(study: Study, method: Method) -> list[Analysis]:
    """Set up one analysis for each response, or one for all if the method is joint."""
    recipe, options = study.recipe, study.options
    check_blocks(recipe.blocks, method.name, method.takes_blocks)
    method = method.with_blocks(*_penalized_blocks(recipe))
    check_options(method, options)
    method = _snapshot(method).with_terms(PenalizedTerms(recipe))
    q = len(recipe.response_names)
    responses = [slice(0, q)] if method.joint or not q else [slice(j, j + 1) for j in range(q)]
    scale_y = method.joint and q > 1 and options.standardize_y
    return [Analysis(study, recipe, options, Model(method, part, scale_y)) for part in responses]


def _penalized_blocks(recipe: Recipe) -> tuple[Ints, Bools]:
    """Number each penalized column's block from 1, and mark the indicators and wiggles."""
    numbers, is_unscaled = np.zeros(recipe.n_columns, int), np.zeros(recipe.n_columns, bool)
    for number, block in enumerate(recipe.blocks, start=1):
        numbers[block.columns], is_unscaled[block.columns] = number, block.kind != "block"
    return numbers[~recipe.unpenalized], is_unscaled[~recipe.unpenalized]


def _snapshot(method: Method) -> Method:
    """Copy the lists of candidates, which the user may change before a refit reads them."""
    given = {name: getattr(method, name) for name in method.parameters()}
    lists = {name: copy.copy(v) for name, v in given.items() if hasattr(v, "__setitem__")}
    return replace(method, **lists) if lists else method


def check_options(method: Method, options: Options) -> None:
    """Refuse shared options that this method cannot honour."""
    rule = method.default_rule if options.select is None else options.select
    if not is_cv_rule(rule) and rule not in method.rules:
        listed = ", ".join(map(repr, ("min", "1se", *method.rules)))
        raise OptionError(
            f"select for {method.name} must be one of {listed}, or a percentage such as '2%', "
            f"not {rule!r}."
        )
    if options.select is not None:
        method.check_rule(rule)
    if options.unpenalized and not method.takes_unpenalized:
        raise OptionError(
            "unpenalized applies to ridge, the sparse methods and regressions on factors such as "
            f"pls, not {method.name}."
        )
