"""A formula's pretreatments in words, for the methods paragraph."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from shrinkstats.formula import Recipe
from shrinkstats.formula.expressions import Call, Columns, Evaluator, Expression, Inputs, calls_of
from shrinkstats.formula.functions import CUTS, FUNCTIONS, PRETREATMENTS
from shrinkstats.formula.pretreatments import BASELINES, NORM_SPELLINGS, baseline_defaults
from shrinkstats.notes.phrases import listed

_MOST_SENTENCES = 6
_FILLING = (
    "Gaps in the numeric predictors were filled with their expected values given the other numeric "
    "predictors, under a Bayesian principal component model (Ilin and Raiko 2010) that was learned "
    "from each training set alone."
)
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth"}
_SIZES = {
    "length": "unit Euclidean length",
    "area": "a unit sum of absolute values",
    "sum": "a unit sum",
    "max": "a largest absolute value of 1",
    "range": "the range from 0 to 1",
}


def pretreatment_sentences(recipe: Recipe) -> list[str]:
    """Say how any gaps were filled, and what was done to each spectrum, in order."""
    treated = [e for e in recipe.layout.expressions if calls_of([e], PRETREATMENTS)]
    sentences = [_FILLING] * (recipe.filling is not None)
    for expression in treated[:_MOST_SENTENCES]:
        subject, steps = _history(expression, recipe)
        sentences.append(f"The {subject} were {', then '.join(steps) or 'used'}.")
    if len(treated) > _MOST_SENTENCES:
        sentences.append(
            f"The formula gives {len(treated) - _MOST_SENTENCES} more pretreated terms."
        )
    return sentences


def _history(expression: Expression, recipe: Recipe) -> tuple[str, list[str]]:
    """Give a name for the spectra that an expression reads, and the steps that they go through."""
    if isinstance(expression, Columns):
        names = recipe.layout.header[expression.positions].tolist()
        ranges = [f"{part[0]} to {part[-1]}" for part in np.split(names, expression.breaks)]
        return f"spectra (channels {listed(ranges)})", []
    assert isinstance(expression, Call)
    name, first = expression.function, expression.args[0] if expression.args else None
    if name == "<Join>":
        parts = [_history(arg, recipe) for arg in expression.args]
        told = [
            f"{what} that had been {', then '.join(steps)}" if steps else what
            for what, steps in parts
        ]
        return listed(told), ["joined"]
    if expression.is_users or not (name in PRETREATMENTS or name in CUTS) or first is None:
        inner = [arg for arg in expression.args if calls_of([arg], PRETREATMENTS)]
        if not inner:
            return f"values of {expression.label}", []
        subject, steps = _history(inner[0], recipe)
        return subject, [*steps, f"transformed as in {expression.label}"]
    subject, steps = _history(first, recipe)
    return subject, [*steps, _PHRASES[name](**_settings(expression, recipe))]


def _settings(call: Call, recipe: Recipe) -> dict[str, Any]:
    """Give a call's arguments after the spectra by name, with the defaults of those left out."""
    header = recipe.layout.header
    nothing = Inputs(header, np.empty(0, dtype=int), np.empty((0, 0)), {}, {})
    evaluate = Evaluator(nothing, recipe.functions, {})
    signature = inspect.signature(FUNCTIONS[call.function])
    keywords = {name: evaluate(arg) for name, arg in call.keywords.items()}
    bound = signature.bind_partial(None, *map(evaluate, call.args[1:]), **keywords)
    bound.apply_defaults()
    return {name: value for name, value in bound.arguments.items() if name != "x"}


def _against(reference: Any) -> str:
    mean = "the mean spectrum of the training rows"
    return f"against {mean if reference is None else 'a given reference spectrum'}"


def _derivative(order: int, delta: float) -> str:
    spacing = f", taking the channels as {delta:g} apart" * (delta != 1)
    return f"{_ORDINALS.get(int(order), f'order-{order:g}')} derivatives{spacing}"


def _savgol(window: int, order: int, deriv: int, delta: float) -> str:
    done = f"converted to {_derivative(deriv, delta)}" if deriv else "smoothed"
    return (
        f"{done} with a filter of {window:g} points and a polynomial of order {order:g} "
        "(Savitzky and Golay 1964)"
    )


def _emsc(order: int, reference: Any, interferents: Any) -> str:
    known = " and known interferents" * (interferents is not None)
    return (
        f"given an extended multiplicative signal correction {_against(reference)}, with a "
        f"polynomial of order {order:g}{known} (Martens and Stark 1991)"
    )


def _baseline(method: str, settings: dict[str, Any]) -> str:
    values = baseline_defaults(method) | settings
    shown = [
        f"{name} = {value:g}"
        for name, value in values.items()
        if name in settings or name in ("lam", "p", "poly_order")
    ]
    with_values = f" with {listed(shown)}" if shown else ""
    return f"corrected for a baseline found by {BASELINES[method]}{with_values}, using pybaselines"


def _normalize(kind: str, at: float | None) -> str:
    if at is not None:
        return f"divided by their values at {at:g}"
    return f"normalized to {_SIZES[NORM_SPELLINGS.get(kind, kind)]}"


def _resample(low: Any, high: Any, step: Any, method: str) -> str:
    if np.ndim(low):
        where = f"{len(low):,} given points"
    elif step is None:
        where = f"steps of {low:g}"
    else:
        ends = [
            f" {word} {end:g}" for word, end in [("from", low), ("to", high)] if end is not None
        ]
        where = f"steps of {step:g}{''.join(ends)}"
    return f"resampled by {method} interpolation at {where}"


def _without(names: list[str]) -> str:
    if len(names) == 1:
        return f"cut by leaving out the channel {names[0]}"
    return f"cut by leaving out {len(names):,} channels from {names[0]} to {names[-1]}"


_PHRASES: dict[str, Callable[..., str]] = {
    "snv": lambda: "converted to standard normal variates (Barnes, Dhanoa and Lister 1989)",
    "msc": lambda reference: (
        f"given a multiplicative scatter correction {_against(reference)} "
        "(Geladi, MacDougall and Martens 1985)"
    ),
    "emsc": _emsc,
    "normalize": _normalize,
    "detrend": lambda order: f"detrended with a polynomial of order {order:g}",
    "baseline": _baseline,
    "savgol": _savgol,
    "diff": lambda order: (
        "differenced between neighbouring channels" + f" {order:g} times" * (order > 1)
    ),
    "gap_derivative": lambda order, gap, segment, delta: (
        f"converted to {_derivative(order, delta)} with a gap of {gap:g} and segments of "
        f"{segment:g} points (Norris and Williams 1984)"
    ),
    "resample": _resample,
    "<Within>": lambda low, high: f"cut to the range from {low:g} to {high:g}",
    "<Outside>": lambda low, high: f"cut by leaving out the range from {low:g} to {high:g}",
    "<Without>": _without,
}
