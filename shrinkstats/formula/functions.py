"""The functions and operators that a formula may call. There are no others, bar the user's own.

A function that takes ``_site`` is given its :class:`Site`, to learn from rows or leave notes.
"""

import functools
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats
from shrinkstats.formula import bases, channels, filters, intervals, pretreatments, resampling
from shrinkstats.formula.cells import as_level, to_factor
from shrinkstats.formula.censored import lod
from shrinkstats.formula.values import Block, Factor, Site, numeric, single

Function = Callable[..., Any]


def _elementwise(function: Function, *counts: int, logical: bool = False) -> Function:
    """Lift a numpy function of ``counts`` arguments to blocks and constants."""

    def apply(*args: Any, **keywords: Any) -> Any:
        if counts and len(args) not in counts:
            raise TypeError(f"it takes {counts[0]} argument{'s' * (counts[0] > 1)}")
        if keywords and isinstance(function, np.ufunc):
            raise TypeError("it takes no named arguments")
        blocks = [numeric(arg) for arg in args if isinstance(arg, Block | Factor)]
        arrays = [arg.values if isinstance(arg, Block) else np.asarray(arg, float) for arg in args]
        if not blocks:
            return np.asarray(function(*arrays, **keywords)).tolist()
        widest = max(blocks, key=lambda block: block.values.shape[1])
        for arg, array in zip(args, arrays, strict=True):
            if not isinstance(arg, Block) and array.shape not in [(), widest.values.shape[1:]]:
                raise ValueError("values that vary by row must be a column of the table")
        values = np.asarray(function(*arrays, **keywords), dtype=np.float64)
        if logical:
            values[functools.reduce(operator.or_, map(np.isnan, arrays))] = np.nan
        return replace(widest, values=values, indicator=logical)

    return apply


def _is_in(x: Block | Factor, choices: Any) -> Block:
    if isinstance(x, Block):
        found = np.isin(x.values, np.asarray(choices, dtype=np.float64))
        return replace(x, values=np.where(np.isnan(x.values), np.nan, found), indicator=True)
    wanted = [as_level(choice) for choice in np.atleast_1d(np.asarray(choices, dtype=object))]
    return Block((x.recoded(wanted)[0] >= 0).astype(np.float64)[:, None], indicator=True)


def _equal(a: Any, b: Any) -> Any:
    if isinstance(b, Factor):
        a, b = b, a
    if not isinstance(a, Factor):
        return _elementwise(np.equal, logical=True)(a, b)
    if isinstance(b, Factor):
        return Block((b.recoded(a.levels)[0] == a.codes).astype(float)[:, None], indicator=True)
    if isinstance(b, Block):
        raise TypeError("it compares a factor with a numeric column")
    return _is_in(a, b)


def _log(x: Floats, base: float | None = None) -> Floats:
    return np.log(x) if base is None else np.log(x) / np.log(base)


def _if_else(test: Floats, yes: Floats, no: Floats) -> Floats:
    return np.where(np.isnan(test), np.nan, np.where(test, yes, no))


def _summary(statistic: Function) -> Function:
    """Make a column's mean or the like a learned constant, so that new rows reuse it."""

    def apply(x: Block, *, _site: Site, **options: Any) -> Block:
        values, skips_gaps = numeric(x).values, options.pop("na.rm", False)
        for name in options:
            raise TypeError(f"it has no argument {name}")
        if not _site.state:
            _site.state["value"] = statistic(_site.training(values, skips_gaps), axis=0)
        return replace(x, values=np.broadcast_to(_site.state["value"], values.shape))

    return apply


def _scale(x: Block, center: Any = True, scale: Any = True, *, _site: Site) -> Block:
    values, state = numeric(x).values, _site.state
    if center is True and "center" not in state:
        state["center"] = _site.training(values).mean(axis=0)
    values = values - (state["center"] if center is True else np.asarray(center, dtype=float))
    if scale is True and "scale" not in state:
        rows = _site.training(values)
        spread = np.sqrt((rows**2).sum(axis=0) / max(len(rows) - 1, 1))
        is_constant = (np.ptp(rows, axis=0) == 0) & (center is True) | (spread == 0)
        state["scale"] = np.where(is_constant, 1.0, spread)
    if scale is not False:
        values /= state["scale"] if scale is True else np.asarray(scale, dtype=float)
    return replace(x, values=values, indicator=False)


def _center(x: Block, *, _site: Site) -> Block:
    return _scale(x, scale=False, _site=_site)


def _factor(x: Block | Factor, levels: Any = None) -> Factor:
    if not isinstance(x, Factor):
        values = single(x)
        if not np.isfinite(values).all():
            raise ValueError("its input is not finite in every row")
        x = to_factor(pd.Series(values.astype(bool) if x.indicator else values, name="factor()"))
    if levels is None:
        return x
    levels = tuple(dict.fromkeys(as_level(level) for level in levels))
    codes, unlisted = x.recoded(levels)
    if unlisted:
        raise ValueError(f"the level {unlisted[0]!r} is not among those listed")
    return replace(x, codes=codes, levels=levels)


def _coded_factor(x: Block | Factor, contrasts: Any = None, *, levels: Any = None) -> Factor:
    return replace(_factor(x, levels), contrasts=contrasts)


def _relevel(x: Block | Factor, ref: Any, *, _site: Site) -> Factor:
    x, ref = _factor(x), as_level(ref)
    if isinstance(_site.train, slice) and str(ref) not in map(str, x.levels):
        raise ValueError(f"{ref!r} is not among the levels {list(x.levels[:10])}")
    return _factor(x, [ref, *(level for level in x.levels if str(level) != str(ref))])


def _contrasts(name: str) -> Function:
    def make(*args: Any, **keywords: Any) -> Any:
        from formulaic.transforms import ContrastsRegistry

        if "reference" in keywords:
            keywords["base"] = keywords.pop("reference")
        return getattr(ContrastsRegistry, name)(*args, **keywords)

    return make


def _cbind(*blocks: Block) -> Block:
    names = [name for block in blocks for name in numeric(block).names or []]
    return Block(np.hstack([block.values for block in blocks]), names, separate=True)


_UNARY = "abs sqrt exp exp2 expm1 log2 log10 log1p sin cos tan sinh cosh tanh floor ceil sign"
_NUMPY: dict[str, Function] = {
    **{name: _elementwise(getattr(np, name), 1) for name in _UNARY.split()},
    **{name: _elementwise(getattr(np, name), 1) for name in ["square", "cbrt", "trunc"]},
    **{f"arc{name}": _elementwise(getattr(np, f"arc{name}"), 1) for name in ["sin", "cos", "tan"]},
    **{name: _elementwise(getattr(np, name), 2) for name in ["power", "minimum", "maximum"]},
    **{name: _summary(getattr(np, f"nan{name}")) for name in ["mean", "median", "min", "max"]},
    "log": _elementwise(_log, 1, 2),
    "round": _elementwise(lambda x, digits=0: np.round(x, int(digits)), 1, 2),
    "clip": _elementwise(lambda x, low, high: np.clip(x, low, high), 3),
    "where": _elementwise(_if_else, 3),
}
_R_SPELLINGS = {"ceiling": "ceil", "pmin": "minimum", "pmax": "maximum", "ifelse": "where"}
_R_SPELLINGS |= {"asin": "arcsin", "acos": "arccos", "atan": "arctan"}
_NOT = _elementwise(np.logical_not, 1, logical=True)

# Keyed by the names of Python's syntax nodes, in brackets so that no word can spell them.
_OPERATORS: dict[str, Function] = {
    "<Add>": _elementwise(lambda *terms: functools.reduce(np.add, terms)),
    "<USub>": _elementwise(np.negative, 1),
    "<UAdd>": _elementwise(np.positive, 1),
    "<Mult>": _elementwise(np.multiply, 2),
    "<Div>": _elementwise(np.divide, 2),
    "<FloorDiv>": _elementwise(np.floor_divide, 2),
    "<Mod>": _elementwise(np.mod, 2),
    "<Pow>": _NUMPY["power"],
    "<Lt>": _elementwise(np.less, 2, logical=True),
    "<LtE>": _elementwise(np.less_equal, 2, logical=True),
    "<Gt>": _elementwise(np.greater, 2, logical=True),
    "<GtE>": _elementwise(np.greater_equal, 2, logical=True),
    "<Eq>": _equal,
    "<NotEq>": lambda a, b: _NOT(_equal(a, b)),
    "<In>": _is_in,
    "<And>": _elementwise(lambda *tests: functools.reduce(np.logical_and, tests), logical=True),
    "<Or>": _elementwise(lambda *tests: functools.reduce(np.logical_or, tests), logical=True),
    "<Not>": _NOT,
    "<Invert>": _NOT,
}
CONTRASTS: dict[str, Function] = {
    **{f"contr.{name}": _contrasts(name) for name in ["SAS", "custom"]},
    **{
        spelling: _contrasts(name)
        for name in ["treatment", "sum", "helmert", "poly", "diff"]
        for spelling in (f"contr.{name}", name.title())
    },
}
FACTOR_MAKERS: dict[str, Function] = {
    "C": _coded_factor,
    "factor": _factor,
    "as.factor": _factor,
    "relevel": _relevel,
}
PRETREATMENTS: dict[str, Function] = {
    "snv": pretreatments.snv,
    "msc": pretreatments.msc,
    "emsc": pretreatments.emsc,
    "normalize": pretreatments.normalize,
    "detrend": pretreatments.detrend,
    "baseline": pretreatments.baseline,
    "savgol": filters.savgol,
    "diff": filters.diff,
    "gap_derivative": filters.gap_derivative,
    "resample": resampling.resample,
}
# These keep some of a spectrum's channels, under the labels that they had.
CUTS: dict[str, Function] = {
    "<Within>": channels.within,
    "<Outside>": channels.outside,
    "<Without>": channels.without,
}
FUNCTIONS: dict[str, Function] = {
    **_OPERATORS,
    **_NUMPY,
    **{f"np.{name}": function for name, function in _NUMPY.items()},
    **{spelling: _NUMPY[name] for spelling, name in _R_SPELLINGS.items()},
    **CONTRASTS,
    **FACTOR_MAKERS,
    **PRETREATMENTS,
    **CUTS,
    "<Join>": channels.joined,
    "<Random>": _factor,
    "lod": lod,
    "cut": intervals.cut,
    "is.na": numeric,  # its argument is read as the column's gaps
    "I": lambda x: x,
    "as.numeric": numeric,
    "c": lambda *items: list(items),
    "cbind": _cbind,
    "exp10": _elementwise(lambda x: 10.0**x, 1),
    "sd": _summary(functools.partial(np.nanstd, ddof=1)),
    "scale": _scale,
    "center": _center,
    "poly": bases.poly,
    "bs": bases.b_spline,
    "ns": bases.natural_spline,
    "cr": bases.cubic_spline,
    "cc": bases.cyclic_spline,
    "s": bases.smooth,
}
