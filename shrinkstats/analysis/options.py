"""The options that every fitting function shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, Self, TypedDict, get_args

import numpy as np
import pandas as pd

from shrinkstats.errors import OptionError, suggestion
from shrinkstats.formula.filling import Missing
from shrinkstats.validation.folds import Split
from shrinkstats.validation.given import read_cv


class SharedOptions(TypedDict, total=False):
    """`Options` as keyword arguments, for type checkers."""

    standardize: bool | Literal["pareto"] | Mapping[str, float]
    standardize_y: bool
    cv: Any
    split: Split | None
    time: Any
    groups: Any
    strata: Any
    repeats: int
    select: str | None
    seed: int
    weights: Any
    subset: Any
    unpenalized: str | Sequence[str] | None
    missing: Missing
    screen: bool
    context: Mapping[str, Any] | None
    progress: bool | None


@dataclass(frozen=True, eq=False)
class Options:
    """The shared options, checked. Their meanings are in `shrinkstats.api.signature`."""

    standardize: bool | Literal["pareto"] | Mapping[str, float] = True
    standardize_y: bool = True
    cv: Any = None
    split: Split | None = None
    time: Any = None
    groups: Any = None
    strata: Any = None
    repeats: int = 1
    select: str | None = None
    seed: int = 0
    weights: Any = None
    subset: Any = None
    unpenalized: str | Sequence[str] | None = None
    missing: Missing = "drop"
    screen: bool = True
    context: Mapping[str, Any] | None = None
    progress: bool | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any], own: Sequence[str] = ()) -> Self:
        """Check the names in ``given``; ``own`` are the method's parameters, for suggestions."""
        known = [field.name for field in fields(cls)]
        for name in given:
            if name not in known:
                raise unknown_option(name, [*own, *known])
        plain = {name: _plain(value) for name, value in given.items()}
        if isinstance(plain.get("standardize"), Mapping | pd.Series):
            plain["standardize"] = dict(plain["standardize"].items())
        if pd.api.types.is_list_like(plain.get("unpenalized")):
            plain["unpenalized"] = list(plain["unpenalized"])
        return cls(**plain | {"cv": read_cv(plain.get("cv"))})

    def __post_init__(self) -> None:
        if not isinstance(self.standardize, Mapping):
            _one_of("standardize", self.standardize, (True, False, "pareto"), ", or a mapping")
        _one_of("standardize_y", self.standardize_y, (True, False))
        if self.split is not None:
            _one_of("split", self.split, get_args(Split))
        _one_of("missing", self.missing, get_args(Missing))
        _one_of("screen", self.screen, (True, False))
        _one_of("progress", self.progress, (None, True, False))
        whole_number("repeats", self.repeats, least=1)
        whole_number("seed", self.seed, least=0)
        if self.cv is True or isinstance(self.cv, float):
            raise OptionError(
                "cv must be a number of folds, 'loo', fold labels, a splitter or False, "
                f"not {self.cv!r}."
            )
        if isinstance(self.cv, int) and self.cv is not False:
            whole_number("cv", self.cv, least=2)
        self._check_combinations()

    @property
    def folds_from(self) -> Literal["nothing", "rules", "labels", "splitter"]:
        """Where the folds come from."""
        if self.cv is False:
            return "nothing"
        if self.cv is None or isinstance(self.cv, int) or self.leaves_one_out:
            return "rules"
        return "splitter" if hasattr(self.cv, "get_n_splits") else "labels"

    @property
    def leaves_one_out(self) -> bool:
        """Whether leave-one-out was asked for by name."""
        return isinstance(self.cv, str) and self.cv == "loo"

    @property
    def leaves_dealing_open(self) -> bool:
        """Whether at most a number of folds was asked for, so that the data decide their kind."""
        asks_for_random = self.repeats > 1 or self.strata is not None
        by_rules = self.folds_from == "rules" and not self.leaves_one_out
        return by_rules and self.split is None and not asks_for_random

    def row_values(self) -> dict[str, Any]:
        """Give the options that hold a value for each row, or name a column that does."""
        given = {"weights": self.weights, "groups": self.groups, "strata": self.strata}
        given["time"] = self.time
        given["subset"] = self.subset
        if self.folds_from == "labels":
            given["cv"] = self.cv
        return {name: v for name, v in given.items() if v is not None and v is not False}

    def _check_combinations(self) -> None:
        if self.repeats > 1 and (self.split not in (None, "random") or self.leaves_one_out):
            raise OptionError("repeats needs random folds; these would be the same every time.")
        if self.strata is not None and self.split in ("contiguous", "forward"):
            raise OptionError(
                f"split={self.split!r} keeps the rows' order, so it cannot use strata."
            )
        if self.folds_from in ("labels", "splitter"):
            usable = ("random", "forward") if self.folds_from == "labels" else ("random",)
            if self.repeats > 1 or self.split not in (None, *usable):
                raise OptionError(
                    "cv gives the folds themselves, so split and repeats do not apply."
                )


_OTHER_NAMES = {
    "n_components": ("ncomp", "rank"),
    "ncomps": ("ncomp",),
    "alpha": ("lam", "delta"),
    "l1_ratio": ("lam",),
    "alphas": ("lam", "delta"),
    "lam": ("delta",),
    "lambda_": ("lam", "delta"),
    "delta": ("lam",),
    "scale": ("standardize",),
    "normalize": ("standardize",),
    "random_state": ("seed",),
    "sample_weight": ("weights",),
    "nfolds": ("cv",),
    "foldid": ("cv",),
    "validation": ("cv",),
}


def unknown_option(name: str, known: Sequence[str]) -> OptionError:
    """Make the error for an unknown keyword, giving our name for it if it is another package's."""
    ours = next((ours for ours in _OTHER_NAMES.get(name, ()) if ours in known), None)
    if ours is None:
        listed = f" The options are {', '.join(known)}." if known else " This method has none."
        hint = suggestion(name, known) or listed
    elif name in ("alpha", "l1_ratio") and {"lam", "delta"} <= set(known):
        hint = (
            " glmnet's alpha, like scikit-learn's l1_ratio, mixes two penalties; scikit-learn's "
            "alpha is their overall size. Here the lasso part is called lam and the ridge part "
            "delta. convert_penalty() translates either package's values."
        )
    elif ours in ("lam", "delta"):
        hint = (
            f" The penalty is called {ours}; convert_penalty() translates other packages' values."
        )
    else:
        hint = f" Here it is called {ours}."
    return OptionError(f"There is no option {name!r}.{hint}")


def whole_number(name: str, value: object, *, least: int) -> None:
    """Refuse anything but an integer of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_alpha(alpha: float) -> None:
    """Refuse a significance level outside (0, 1)."""
    if not isinstance(alpha, float | np.floating) or not 0 < alpha < 1:
        raise OptionError(f"alpha must lie between 0 and 1 (0.05 gives 95%), not {alpha!r}.")


def _one_of(name: str, value: object, allowed: tuple[object, ...], more: str = "") -> None:
    if not any(type(value) is type(option) and value == option for option in allowed):
        listed = ", ".join(map(repr, allowed))
        raise OptionError(f"{name} must be one of {listed}{more}, not {value!r}.")


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
