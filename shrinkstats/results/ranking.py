"""A comparison's one table, and its verdict in words."""

import re
from collections.abc import Sequence

import pandas as pd

from shrinkstats.display.numbers import format_column, format_fixed
from shrinkstats.display.summary import Table

_LONGEST_LABEL = 31
_MOST_NAMED = _MOST_RESPONSES = 4
_SELECTOR = re.compile(r"\b(?:cols|starts_with|ends_with|matches|contains)\([^()]*\)")


def ranking(table: pd.DataFrame, by_response: pd.DataFrame) -> Table:
    """Lay out `Comparison.table`, with each response's R² if there are a few."""
    rest, few = table.iloc[1:], 1 < by_response.shape[1] <= _MOST_RESPONSES
    responses = {
        f"R² {name}": list(map(format_fixed, r2)) for name, r2 in by_response.items() if few
    }
    columns = {
        "RMSE": format_column(table["rmse_nested"], 3),
        "R²": [format_fixed(value) for value in table["rsquared_nested"]],
        **responses,
        "vs best": ["", *format_column(rest["difference"], 3)],
        "SE": ["", *format_column(rest["se"], 2)],
        "verdict": ["best", *("unclear" if close else "worse" for close in rest["within_noise"])],
    }
    if table["tuning"].any():
        columns["tuning"] = list(table["tuning"])
    rows = zip(short_labels(list(table.index)), *columns.values(), strict=True)
    optional = ("tuning", "SE", *responses) if few else ("SE", "tuning")
    return Table(["", *columns], [list(row) for row in rows], optional=optional)


def verdict(table: pd.DataFrame) -> str:
    """Say which fits the best one beats."""
    labels = pd.Series(short_labels(list(table.index)))
    best, *close = labels[table["within_noise"].to_numpy()]
    if not close:
        return f"{best} has the least error, and beats every other fit by more than noise."
    if len(close) == len(table) - 1:
        return f"{best} has the least error, but all the differences from it could be noise."
    names = "; ".join(close) if len(close) <= _MOST_NAMED else f"{len(close)} marked unclear"
    return f"{best} has the least error, but its lead over these could be noise: {names}."


def short_labels(labels: Sequence[str], longest: int = _LONGEST_LABEL) -> list[str]:
    """Shorten labels that are too long for a row, keeping what tells them apart.

    Examples
    --------
    >>> short_labels(["pls, savgol(cols(850, 1050), 11, 2, deriv=1)", "pls, cols(850, 1050)"])
    ['pls, savgol(x, 11, 2, deriv=1)', 'pls, x']
    """
    short = list(labels)
    steps = _without_spectrum, _without_common_terms, _without_spaces, _without_method
    for step in (*steps, _without_keywords):
        if max(map(len, short)) > longest and len(set(tried := step(short))) == len(short):
            short = tried
    half = (longest - 1) // 2
    short = [each if len(each) <= longest else f"{each[:half]}…{each[-half:]}" for each in short]
    return [each + f" #{k}" * (short.count(each) > 1) for k, each in enumerate(short, start=1)]


def _without_spectrum(labels: list[str]) -> list[str]:
    is_common = len({found for each in labels for found in _SELECTOR.findall(each)}) == 1
    return [_SELECTOR.sub("x", each) if is_common else each for each in labels]


def _without_common_terms(labels: list[str]) -> list[str]:
    sums = [re.split(r" \+ ", each) for each in labels]
    common = set.intersection(
        *({*terms[1:]} for terms in sums if len(terms) > 1), set().union(*sums)
    )
    kept = [[terms[0], *("…" if term in common else term for term in terms[1:])] for terms in sums]
    return [re.sub(r"…( \+ …)+", "…", " + ".join(terms)) for terms in kept]


def _without_spaces(labels: list[str]) -> list[str]:
    """Close up the arguments of calls, and leave out the spectrum among them."""
    closed = [re.sub(r", (?=[^(]*\))", ",", each) for each in labels]
    return [each.replace("(x,", "(").replace("(x)", "") for each in closed]


def _without_method(labels: list[str]) -> list[str]:
    methods, _, rest = zip(*(each.partition(", ") for each in labels), strict=True)
    return list(rest) if len(set(methods)) == 1 and all(rest) else labels


def _without_keywords(labels: list[str]) -> list[str]:
    return [re.sub(r"(?<=[(,]\w)\w+=", "=", each) for each in labels]
