"""Linear functions of labelled coefficients, from text, mappings, pandas objects or arrays."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError, suggestion

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_WORD = re.compile(r"[\w.]+(\[[^\]]*\]?|\([^)]*\)?)*|\S")
_NAME_GOES_ON = re.compile(r"\w[\w.]")
_OF_SELECTED = re.compile(r"([\w.]+)\([^:]*\)\[([^][]+|[^:]+)\]")
_MOST_TOKENS = 2_000


class LinearFunctions(NamedTuple):
    """The functions ``matrix @ coefficients - constants``, a row and a name each."""

    names: list[str]
    matrix: Floats
    constants: Floats


def linear_functions(given: Any, labels: pd.Index) -> LinearFunctions:
    """Read linear functions of the coefficients with these labels.

    Text such as ``"Cu - 2 * Zn"`` or ``"Cu = Zn, Pb = 0"`` is over the labels. A mapping or Series
    has weights by label, a frame has a function a row, and a mapping of any of those names them.
    An array goes by position. A list may mix the forms.
    """
    rows = _rows(given, labels)
    if not rows:
        raise OptionError(
            f"Give at least one function of the coefficients, such as {labels[-1]!r}."
        )
    table = np.array([row for _, row in rows])
    if not np.isfinite(table).all():
        raise OptionError("The weights of the coefficients must be finite numbers.")
    for name, row in rows:
        if not row[:-1].any():
            raise OptionError(f"{name!r} gives no coefficient any weight.")
    return LinearFunctions([name for name, _ in rows], table[:, :-1], -table[:, -1] + 0.0)


def _rows(given: Any, labels: pd.Index) -> list[tuple[str, Floats]]:
    """Give named rows of weights, with a constant last."""
    if isinstance(given, str):
        return _from_text(given, labels)
    if isinstance(given, pd.DataFrame):
        named = not isinstance(given.index, pd.RangeIndex)
        return [_by_label(row, labels, name if named else None) for name, row in given.iterrows()]
    if isinstance(given, pd.Series):
        if isinstance(given.index, pd.RangeIndex) and "0" not in labels:
            return _rows(given.tolist(), labels)
        return [_by_label(given, labels, given.name)]
    if isinstance(given, Mapping):
        if all(map(_is_number, given.values())):
            return [_by_label(given, labels, None)] if given else []
        return [(str(name), row) for name in given for _, row in _rows(given[name], labels)]
    if not pd.api.types.is_list_like(given):
        raise OptionError(
            f"Write a function of the coefficients as text, such as '2 * {labels[-1]}', or as "
            f"weights by label, not as {given!r}."
        )
    items = list(given)
    if not items or not all(map(_is_number, items)):
        return [row for item in items for row in _rows(item, labels)]
    if len(items) != len(labels):
        raise OptionError(
            f"Weights without labels need one for each of the {len(labels)} coefficients, "
            f"{labels[0]!r} first; there are {len(items)}."
        )
    return [_by_label(dict(zip(labels, items, strict=True)), labels, None)]


def short_names(label: str) -> tuple[str, ...]:
    """Give ``log(Cu)`` and ``Cu`` for a label such as ``log(starts_with('C'))[Cu]``."""
    match = _OF_SELECTED.fullmatch(label)
    return (f"{match[1]}({match[2]})", match[2]) if match else ()


def _short_labels(labels: pd.Index) -> dict[str, int]:
    """Place labels by their short names, where those keep the function and are unambiguous."""
    names = [next(iter(short_names(label)), None) for label in labels.tolist()]
    counts = Counter(names)
    return {name: at for at, name in enumerate(names) if name and counts[name] == 1}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def _by_label(weights: Any, labels: pd.Index, name: Any) -> tuple[str, Floats]:
    row = np.zeros(len(labels) + 1)
    for label, weight in weights.items():
        at = (
            labels.get_loc(str(label)) if str(label) in labels else _short_labels(labels).get(label)
        )
        if at is None:
            raise _unknown(str(label), labels)
        if not _is_number(weight):
            raise OptionError(f"The weight of {label!r} must be a number, not {weight!r}.")
        row[at] += weight
    return _spelled(row, labels) if name is None else str(name), row


def _spelled(row: Floats, labels: pd.Index) -> str:
    used = np.flatnonzero(row[:-1])
    parts = []
    for at in used[:4]:
        size = "" if abs(row[at]) == 1 else f"{abs(row[at]):g} * "
        parts.append(f"{'-' if row[at] < 0 else '+'} {size}{labels[at]}")
    return " ".join(parts).removeprefix("+ ") + " ..." * (len(used) > 4) or "0"


def _unknown(name: str, labels: pd.Index) -> OptionError:
    own = [label for label in labels if label.startswith(f"{name}[")]
    hint = (
        f" Its columns are {', '.join(map(repr, own[:6]))}{', ...' * (len(own) > 6)}."
        if own
        else ""
    )
    return OptionError(
        f"No coefficient is labelled {name!r}.{hint or suggestion(name, labels)} "
        "The labels are those of params."
    )


def _from_text(text: str, labels: pd.Index) -> list[tuple[str, Floats]]:
    """Read functions or equations, which commas separate."""
    rows, tokens = [], _tokens(text, labels)
    for statement in _split(tokens, ","):
        sides = _split(statement, "=")
        values = [_evaluate(side, text, len(labels)) for side in sides]
        spelled = [text[side[0].start : side[-1].stop] for side in sides]
        if len(sides) == 1:
            rows.append((spelled[0], values[0]))
        for k in range(1, len(sides)):
            rows.append((f"{spelled[k - 1]} = {spelled[k]}", values[k - 1] - values[k]))
    return rows


class _Token(NamedTuple):
    """A piece of the text, and how Python would write it; a coefficient is ``b`` and its place."""

    start: int
    stop: int
    code: str


def _tokens(text: str, labels: pd.Index) -> list[_Token]:
    """Cut text into labels, numbers and signs. The longest label wins, even over a number."""
    places = {label: at for at, label in enumerate(labels) if label and label in text}
    places = {name: at for name, at in _short_labels(labels).items() if name in text} | places
    places |= {f"`{label}`": at for label, at in places.items() if f"`{label}`" not in places}
    longest_first, tokens, start = sorted(places, key=len, reverse=True), [], 0
    while word := _WORD.search(text, start):
        start = word.start()
        found = (label for label in longest_first if text.startswith(label, start))
        whole = (each for each in found if not _NAME_GOES_ON.match(text, start + len(each) - 1))
        if label := next(whole, None):
            tokens.append(_Token(start, start + len(label), f"b{places[label]}"))
        elif (number := _NUMBER.match(text, start)) and not _NAME_GOES_ON.match(
            text, number.end() - 1
        ):
            tokens.append(_Token(start, number.end(), repr(min(float(number[0]), 1e308))))
        elif word[0] in set("+-*/(),="):
            tokens.append(_Token(start, word.end(), word[0]))
        else:
            raise _unknown(word[0], labels)
        start = tokens[-1].stop
    if len(tokens) > _MOST_TOKENS:
        raise OptionError("That is too long to read as text. Give the weights as a Series.")
    return tokens


def _split(tokens: list[_Token], sign: str) -> list[list[_Token]]:
    cuts = [-1, *(k for k, token in enumerate(tokens) if token.code == sign), len(tokens)]
    return [tokens[a + 1 : b] for a, b in itertools.pairwise(cuts)]


def _evaluate(tokens: list[_Token], text: str, size: int) -> Floats:
    refusal = OptionError(
        f"{text!r} is not a linear function of the coefficients. Add and subtract their labels, "
        "and multiply or divide them by numbers, as in '(a + b) / 2 - c'."
    )

    def value(node: ast.expr) -> Floats:
        match node:
            case ast.Name(id=name):
                return np.eye(1, size + 1, int(name[1:])).ravel()
            case ast.Constant(value=float(number)):
                return number * np.eye(1, size + 1, size).ravel()
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return -value(operand) if isinstance(sign, ast.USub) else value(operand)
            case ast.BinOp(left=left, op=op, right=right):
                a, b = value(left), value(right)
                if isinstance(op, ast.Add | ast.Sub):
                    return a + b if isinstance(op, ast.Add) else a - b
                if isinstance(op, ast.Mult) and not (a[:-1].any() and b[:-1].any()):
                    return np.asarray(a * b[-1] if a[:-1].any() else b * a[-1])
                if isinstance(op, ast.Div) and not b[:-1].any() and b[-1]:
                    return np.asarray(a / b[-1])
        raise refusal

    try:
        return value(ast.parse(" ".join(token.code for token in tokens), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise refusal from None
