"""What the calls of a formula can learn from a table that is seen a partition at a time.

Means and standard deviations merge exactly, so ``center`` and ``scale`` can learn. Nothing is
learned again in each fold, so they are allowed only where that would change no prediction.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.errors import FormulaError
from shrinkstats.formula.expressions import Call, Constant, Expression, walk
from shrinkstats.formula.functions import FACTOR_MAKERS, Function
from shrinkstats.formula.recipe import Recipe
from shrinkstats.formula.values import Site, State, cannot_compute, numeric

_FIXED_SPLINE = "Use bs() with both knots=c(...) and Boundary.knots=c(...)."
_REMEDIES = {
    "poly": "Use raw=TRUE, on a column that is roughly centred.",
    "emsc": "Give emsc a reference=.",
    "cut": "List the breaks, as in cut(x, c(0, 10, Inf)).",
    "msc": "Give msc a reference=, or use snv.",
    **dict.fromkeys(["bs", "ns", "cr", "cc", "s"], _FIXED_SPLINE),
    **dict.fromkeys(["mean", "median", "min", "max", "sd"], "Write the number in its place."),
}
_GIVE_NUMBERS = "Give it the numbers to use, as in scale(x, 7.2, 1.5)."


@dataclass(frozen=True)
class RunningSpread:
    """Columns' means, and their sums of squares about those."""

    n: int
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, call: Call, argument: Any) -> Self:
        """Measure the argument of a call. A constant column gets exactly no spread."""
        try:
            values = Site(call.label, {}, slice(None), []).training(numeric(argument).values)
        except (TypeError, ValueError) as error:
            raise cannot_compute(call.label, error) from error
        mean = values[0] + (values - values[0]).mean(axis=0)
        return cls(len(values), mean, ((values - mean) ** 2).sum(axis=0))

    def __add__(self, other: "RunningSpread") -> "RunningSpread":
        n, step = self.n + other.n, other.mean - self.mean
        between = step**2 * (self.n * other.n / n)
        return RunningSpread(
            n, self.mean + step * (other.n / n), self.squares + other.squares + between
        )

    def state(self, call: Call) -> State:
        """Give what the call would have learned from all the rows at once."""
        centres, scales = _settings(call)
        state = {"center": self.mean} if centres is True else {}
        if scales is True:
            squares = self.squares + (0 if centres is True else self.n * (self.mean - centres) ** 2)
            state["scale"] = np.where(squares == 0, 1.0, np.sqrt(squares / max(self.n - 1, 1)))
        return state


def scalings(expressions: list[Expression]) -> list[Call]:
    """List the calls of ``center`` and ``scale`` that learn from the rows."""
    return [
        call
        for call in _calls(expressions)
        if not call.is_users
        and call.function in ("center", "scale")
        and call.args
        and any(setting is True for setting in _settings(call))
    ]


def check_can_learn(expressions: list[Expression], functions: Mapping[str, Function]) -> None:
    """Refuse the calls that need all the rows at once."""
    learners = scalings(expressions)
    for call in _calls(expressions):
        if remedy := _remedy(call, functions):
            raise _refusal(call, remedy)
        if call in learners and _settings(call)[0] is None:
            raise _refusal(call, _GIVE_NUMBERS)
        if call in learners or call.is_users or call.function in FACTOR_MAKERS:
            for inner in scalings([*call.args, *call.keywords.values()]):
                raise _refusal(inner, _GIVE_NUMBERS)


def check_same_in_every_fold(recipe: Recipe, standardized: bool) -> None:
    """Refuse a centring or scaling unless the fit's own, in each fold, makes up for it."""
    crossed = {n for term in recipe.layout.products if term.variables[1:] for n in term.variables}
    for number, variable in recipe.layout.variables.items():
        for call in scalings([variable.expression]):
            centres, scales = _settings(call)
            alone = call is variable.expression and number not in crossed
            made_up = (recipe.intercept or centres is not True) and (
                standardized or scales is not True
            )
            if not (alone and made_up):
                raise _refusal(call, f"{_GIVE_NUMBERS} With cv=False it is also allowed.")


def _calls(expressions: list[Expression]) -> list[Call]:
    return [node for node in walk(expressions) if isinstance(node, Call)]


def _argument(call: Call, position: int, name: str, default: Any) -> Any:
    """Give an argument's value if it is a constant, and None if it has to be computed."""
    given = call.args[position] if position < len(call.args) else call.keywords.get(name)
    return default if given is None else given.value if isinstance(given, Constant) else None


def _settings(call: Call) -> tuple[Any, Any]:
    if call.function == "center":
        return True, False
    return _argument(call, 1, "center", True), _argument(call, 2, "scale", True)


def _remedy(call: Call, functions: Mapping[str, Function]) -> str | None:
    """Say what to write instead, if the call learns more than a mean and a standard deviation."""
    if call.is_users:
        is_stateful = getattr(functions[call.function], "__is_stateful_transform__", False)
        return "Use a function of each row alone." if is_stateful else None
    given = call.keywords.keys()
    match call.function:
        case "poly" if _argument(call, 2, "raw", False):
            return None
        case "msc" if len(call.args) > 1 or "reference" in given:
            return None
        case "emsc" if len(call.args) > 2 or "reference" in given:
            return None
        case "cut" if not isinstance(_argument(call, 1, "breaks", None), int | float):
            return None
        case "bs" if len(call.args) == 1 and "df" not in given:
            if "Boundary.knots" in given or given >= {"lower_bound", "upper_bound"}:
                return None
    return _REMEDIES.get(call.function.removeprefix("np."))


def _refusal(call: Call, remedy: str) -> FormulaError:
    return FormulaError(
        f"{call.label} learns from the rows, and would have to be learned again in each fold, "
        f"which is not possible on a Dask frame. {remedy}"
    )
