"""A formula as text, from formulaic's objects or from a change to another formula."""

import re
from typing import Any

from shrinkstats.errors import FormulaError
from shrinkstats.formula.cells import quote
from shrinkstats.formula.syntax import parse

_CALL = re.compile(r"[\w.]+\(")


def formula_text(formula: Any) -> str:
    """Take text or a formulaic ``Formula``. Anything else is usually the data, given first."""
    if isinstance(formula, str):
        return formula
    if not is_formula(formula):
        raise FormulaError(
            f"The formula must be text such as 'y ~ a + b', not {type(formula).__name__}. "
            "The formula comes first, then the data."
        )
    left, right = getattr(formula, "lhs", ()), getattr(formula, "rhs", formula)
    if not all(hasattr(term, "factors") for side in (left, right) for term in side):
        raise FormulaError("A Formula in several parts, as with '|', is not a single model.")
    terms = [_term(term) for term in right]
    terms = [term for term in terms if term != "1"] or terms if "1" in terms else ["0", *terms]
    return f"{' + '.join(map(_term, left))} ~ {' + '.join(terms)}".lstrip()


def is_formula(formula: Any) -> bool:
    """Tell whether this is one formula."""
    from formulaic import Formula

    return isinstance(formula, str | Formula)


def updated(old: str, new: Any) -> str:
    """Apply R's ``update``: if the left side is ``.`` or absent, a dot is the old formula's side.

    Examples
    --------
    >>> updated("y ~ a + b", ". ~ . - a + log(a)"), updated("y ~ a + b", "~ .:g")
    ('y ~ a + b - a + log(a)', 'y ~ (a + b):g')
    >>> updated("y ~ a + b", "z ~ .")
    'z ~ .'
    """
    text = formula_text(new)
    before, after = parse(old), parse(text)
    old_left, _, old_right = (side.strip() for side in before.masked.rpartition("~"))
    left, _, right = (side.strip() for side in after.masked.rpartition("~"))
    if after.label(left) not in ("", "."):
        return text
    parts = re.split(r"(_[0-9]+_)", right)
    for at, part in enumerate(parts):
        parts[at] = after.label(part)
        if at % 2 and parts[at] == ".":
            leads = at == 1 and not parts[0] and parts[2].lstrip()[:1] in ("", "+", "-")
            is_inside = parts[at - 1].rstrip().endswith("(") and parts[at + 1].lstrip()[:1] == ")"
            parts[at] = ("{}" if leads or is_inside else "({})").format(before.label(old_right))
    return f"{before.label(old_left)} ~ {''.join(parts)}".lstrip()


def _term(term: Any) -> str:
    return ":".join(map(_factor, term.factors))


def _factor(factor: Any) -> str:
    text: str = factor.expr
    if factor.eval_method.value == "lookup":
        return quote(text)
    return text if factor.eval_method.value == "literal" or _is_one_call(text) else f"I({text})"


def _is_one_call(text: str) -> bool:
    """Tell ``log(x)`` from ``log(x) + log(z)``, which formulaic writes within braces."""
    try:
        right = parse(text).right
    except FormulaError:
        return False
    return len(right) == 1 and bool(_CALL.match(text))
