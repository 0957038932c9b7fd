"""A fit's options and method without what is never saved: values for each row, and functions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from shrinkstats.analysis.options import Options
from shrinkstats.errors import UnavailableError
from shrinkstats.methods.base import Method
from shrinkstats.tagged import fields_of


@dataclass(frozen=True)
class UnsavedFunction:
    """Stands for a user's function that a method was given as ``name``."""

    name: str

    def __call__(self, *args: Any) -> NoReturn:
        """Say how to get the function back."""
        raise UnavailableError(
            f"This needs your {self.name} function, which is not saved with the model. "
            f"Pass it again, as load(path, context={{{self.name!r}: function}})."
        )


@dataclass(frozen=True)
class UnsavedSplitter:
    """Stands for a scikit-learn splitter. The folds that it made are saved with the rows."""

    def split(self, *args: Any, **groups: Any) -> NoReturn:
        """Say that there can be no new folds."""
        raise UnavailableError("The splitter is not saved with the model. Give cv= again.")

    get_n_splits = split


def portable_options(options: Options) -> Options:
    """Drop the context, and put an empty array in place of each option with a value a row."""
    per_row = {name: np.empty(0) for name, value in options.row_values().items() if np.ndim(value)}
    cv = {"cv": UnsavedSplitter()} if options.folds_from == "splitter" else {}
    changes: dict[str, Any] = per_row | cv
    return replace(options, context=None, **changes)


def portable_method(method: Method) -> Method:
    """Put a marker in place of each function among the method's arguments."""
    return _with_functions(method, lambda name, _: UnsavedFunction(name))


def restored_method(method: Method, context: Mapping[str, Any]) -> Method:
    """Put back the functions that the context has, under the names of their arguments."""
    return _with_functions(method, context.get)


def _with_functions(method: Method, choose: Callable[[str, Any], Any]) -> Method:
    functions = {name: value for name, value in fields_of(method).items() if callable(value)}
    return replace(method, **{name: choose(name, value) for name, value in functions.items()})
