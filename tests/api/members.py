"""Call every public member of a result, whichever method made it."""

import inspect
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import shrinkstats as ss

# Resampling is cut short: the sweep looks for crashes, not for precision.
_BRIEF = {"n_resamples": 20, "n_permutations": 3, "subsamples": 4}
_ROWS = ("new", "test", "standards", "source", "target")
# What members return that has members of its own.
_OURS = "shrinkstats."
_LEAVES = (Exception, ss.Result, np.ndarray, pd.Series, pd.DataFrame)


def required(member):
    """Name the arguments that a call must give."""
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return [
        name
        for name, each in inspect.signature(member).parameters.items()
        if each.default is each.empty and each.kind in named and name != "self"
    ]


def arguments(new, folder):
    """Give a value for each name that members require of their callers."""
    return dict.fromkeys(_ROWS, new) | {
        "row": new[:1],
        "path": folder / "written.html",
        "hypotheses": "x0 = 0",
        "column": "x0",
        "columns": "x0",
        "functions": "x0",
        "name": "x0",
        "term": "x0",
        "terms": "x0",
    }


def calls(owner, values):
    """Yield the name of each public member, with a function that uses it."""
    for name in dir(type(owner)):
        member = inspect.getattr_static(type(owner), name)
        if name.startswith("_") or isinstance(member, classmethod | staticmethod):
            continue
        if not inspect.isfunction(member):
            yield name, partial(getattr, owner, name)
            continue
        accepted = inspect.signature(member).parameters
        given = {key: values[key] for key in required(member)}
        given |= {key: value for key, value in _BRIEF.items() if key in accepted}
        yield name, partial(getattr(owner, name), **given)
        if "new" in accepted and "new" not in given:
            yield f"{name}(new)", partial(getattr(owner, name), new=values["new"], **given)


def attempt(call):
    """Give what a call returns, or the error of ours that it raises."""
    try:
        return call()
    except ss.ShrinkstatsError as error:
        return error
    finally:
        plt.close("all")


def use_everything(owner, values, wanted=lambda name: True, prefix="", depth=2):
    """Yield each member's name and answer, and those of the objects that it returns."""
    for name, call in calls(owner, values):
        if not wanted(prefix + name):
            continue
        try:
            answer = attempt(call)
            repr(answer)
        except Exception as error:
            error.add_note(f"Raised by {prefix + name}.")
            raise
        yield prefix + name, answer
        is_part = type(answer).__module__.startswith(_OURS) and not isinstance(answer, _LEAVES)
        if is_part and depth > 1 and type(answer) is not type(owner):
            yield from use_everything(answer, values, wanted, f"{prefix}{name}.", depth - 1)
