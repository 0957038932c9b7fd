"""Show the shared options in each fitting function's signature and docstring."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import fields
from typing import TypeVar

from shrinkstats.analysis.options import Options

F = TypeVar("F", bound=Callable[..., object])

_FORMULA_AND_DATA = """\
formula : str or formulaic.Formula
    An R-style formula, such as ``"tox ~ pH + log(Cu)"`` or ``"fat ~ snv(cols(850, 1050))"``.
    ``.`` stands for all other columns, and ``y1 + y2 ~ x`` gives several responses.
data : DataFrame, dict or table
    A pandas, polars, Arrow or Dask table, or a dict of columns and matrices."""

_OPTIONS = """\
standardize : bool, "pareto" or mapping, default True
    Divide the predictors by their standard deviation (with divisor n), by its square root, or
    by given divisors. Spectra usually want False. Coefficients are always in original units.
standardize_y : bool, default True
    The same for several responses that are fitted jointly.
cv : int, "loo", labels, splitter or False, optional
    A number of folds, leave-one-out, a fold label for each row (an array or a column's name),
    a scikit-learn splitter or its (train, test) pairs, or no cross-validation. By default,
    leave one out for up to 50 rows or groups, and 10 folds above that.
split : {"random", "contiguous", "interleaved", "forward"}, optional
    How rows are dealt into folds. "forward" trains on earlier rows only. By default it is
    "forward" if the rows have times and residuals close in time are alike, and else "random".
time : str, array or False, optional
    Dates or numbers that put the rows in order, for the folds. By default an index of dates or
    periods does; False ignores it.
groups : str, array or False, optional
    Rows with the same label stay in one fold. By default, evident replicates do; False
    turns that off.
strata : str or array, optional
    Rows with the same label are spread evenly over the folds.
repeats : int, default 1
    How many times the random split is repeated.
select : str, optional
    How a candidate is chosen. "min" takes the least cross-validated error; "2%", or any
    percentage, the simplest model within that share of the least RMSE; and "1se" the simplest
    within one standard error. The default is "2%" for pls, pcr, continuum and the other
    regressions with ``ncomp``, and otherwise "min". Some methods also take "gcv", "reml",
    "hkb", "lw", "cp", "aic", "bic" or "bartlett".
seed : int, default 0
    Seeds the folds. Global random state is never used.
weights : str or array, optional
    Precision weights, as in weighted least squares. They are not normalised.
subset : str, mask or labels, optional
    The rows to use: a condition such as ``"age > 40 & sex == 'F'"``, the name of a column of True
    and False, a mask, or index labels.
unpenalized : str or list of str, optional
    Terms that are neither shrunk nor dropped, nor made part of any latent factor.
missing : {"drop", "raise", "impute"}, default "drop"
    Leave incomplete rows out, and count them in the summary; or refuse them; or fill the gaps in
    numeric predictors from the other predictors, learning how from each training set alone.
screen : bool, default True
    Refuse a table that seems to have been misread: one with codes such as -999, rows of totals,
    numbers typed as text, or a sample number among the predictors. False takes it as it is.
context : mapping, optional
    Your own functions and values for the formula.
progress : bool, optional
    Show a progress bar. By default one appears after two seconds in a terminal or notebook."""


def shared_options(function: F) -> F:
    """Replace ``**options`` by the options themselves, for ``help`` and tab completion.

    In the docstring, ``{formula_and_data}`` and ``{options}`` mark where their entries go.
    """
    signature = inspect.signature(function)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    keyword = inspect.Parameter.KEYWORD_ONLY
    shared = [
        inspect.Parameter(field.name, keyword, default=field.default) for field in fields(Options)
    ]
    # Annotations would crowd the signature, and the docstring has them.
    bare = [parameter.replace(annotation=inspect.Parameter.empty) for parameter in own]
    function.__signature__ = inspect.Signature(bare + shared)  # type: ignore[attr-defined]
    text = inspect.cleandoc(function.__doc__ or "")
    text = text.replace("{formula_and_data}", _FORMULA_AND_DATA).replace("{options}", _OPTIONS)
    function.__doc__ = textwrap.indent(text, "    ").lstrip()
    return function
