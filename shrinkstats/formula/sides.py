"""Work out what the left side, the right side and ``unpenalized`` ask for, and check them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shrinkstats.arrays import Bools, Ints
from shrinkstats.errors import FormulaError, OptionError, suggestion
from shrinkstats.formula.algebra import Expansion, Terms
from shrinkstats.formula.binding import Binder
from shrinkstats.formula.blocks import kind_of
from shrinkstats.formula.cells import quote
from shrinkstats.formula.expressions import Call, Columns, Expression, Kind, columns_read, walk
from shrinkstats.formula.syntax import Chain, Leaf, Syntax, parse


class RightSide(NamedTuple):
    """The terms, with the expressions of all that is not a ``plain`` numeric main effect."""

    terms: Terms
    is_plain: Bools
    expressions: dict[int, Expression]
    offsets: list[Expression]
    intercept: bool
    blocks: list[tuple[str, Terms]]

    @property
    def plain(self) -> Ints:
        """The positions of the columns that are copied as they are."""
        return self.terms.mains[self.is_plain]


def bind_left(binder: Binder, syntax: Syntax, response: str) -> list[Expression]:
    """Return the responses, and keep their columns out of later selectors."""
    if not syntax.left and response != "none":
        raise FormulaError("The formula has no response. Write it as 'y ~ a + b'.")
    leaves = _summed_leaves(syntax.left)
    if any(word.typed == "." for leaf in leaves for word in syntax.words_in(leaf.code)):
        raise FormulaError("'.' cannot be on the left side. Name the responses, or use cols().")
    found = [binder.variables(leaf, syntax) for leaf in leaves]
    numbers = dict.fromkeys(number for part in found for number in part.tolist())
    kind: Kind | None = None if response == "numeric" else "factor"
    responses = [part for number in numbers for part in _unbound(binder.expression(number, kind))]
    for expression in filter(kind_of, responses):
        raise FormulaError(f"{expression.label} belongs on the right side of the formula.")
    binder.selectable[columns_read(responses)] = False
    return [] if response == "none" else responses


def _summed_leaves(chain: Chain) -> list[Leaf]:
    leaves = []
    for symbol, operand in chain:
        if symbol != "+" or (isinstance(operand, Leaf) and operand.kind == "value"):
            raise FormulaError(
                "The left side may only list responses, joined by '+'. Put arithmetic inside "
                "I(), as in I(y/w) ~ x, and a name with signs or spaces in backticks."
            )
        leaves += [operand] if isinstance(operand, Leaf) else _summed_leaves(operand)
    return leaves


def _unbound(expression: Expression) -> Sequence[Expression]:
    match expression:
        case Call(function="cbind", is_users=False) if expression.args and not expression.keywords:
            return expression.args
    return [expression]


def bind_right(binder: Binder, syntax: Syntax, responses: list[Expression]) -> RightSide:
    """Expand the right side, and refuse a response that stands in it."""
    expansion = Expansion(binder, syntax)
    terms = expansion.expand(syntax.right)
    mains, interactions = _without_superseded(binder, terms.mains), terms.interactions
    needs_reading = mains >= binder.n_columns
    if binder.table.kinds:
        needs_reading |= np.isin(mains, list(binder.table.kinds))
    crossed = dict.fromkeys(variable for term in interactions.values() for variable in term)
    expressions = {v: binder.expression(v) for v in [*mains[needs_reading].tolist(), *crossed]}

    offsets: list[Expression] = []
    for variable, expression in list(expressions.items()):
        if isinstance(expression, Call) and expression.function == "offset":
            if variable in crossed or len(expression.args) != 1 or expression.keywords:
                raise FormulaError("offset() takes one argument and cannot be in an interaction.")
            offsets.append(replace(expression, function="I"))
            del expressions[variable]
            mains, needs_reading = mains[mains != variable], needs_reading[mains != variable]
        elif kind_of(expression) and variable in crossed:
            raise FormulaError(f"{expression.label} cannot be part of an interaction.")
    right = RightSide(
        Terms(mains, interactions), ~needs_reading, expressions, offsets, expansion.intercept,
        expansion.blocks,
    )  # fmt: skip

    is_read = np.zeros(binder.n_columns, dtype=bool)
    is_read[right.plain] = is_read[columns_read([*expressions.values(), *offsets])] = True
    for response in responses:
        _check_no_leak(response, is_read)
    return right


def _without_superseded(binder: Binder, mains: Ints) -> Ints:
    """Let ``s(x)`` or ``(1|x)`` take the place of a plain ``x``, such as ``.`` brings in."""
    for variable in mains[mains >= binder.n_columns].tolist():
        match binder.expression(variable):
            case Call(args=(Columns(positions=positions), *_)) as call if kind_of(call):
                mains = mains[mains != positions[0]]
    return mains


def _check_no_leak(response: Expression, is_read: Bools) -> None:
    """Refuse a response that the right side can compute; ``I(after - before) ~ before`` is fine."""
    shared = is_read[columns_read([response])]
    is_block = any(isinstance(leaf, Columns) and leaf.is_selection for leaf in walk([response]))
    if shared.any() and (is_block or shared.all()):
        raise FormulaError(
            f"The response {response.label} is also used on the right side, where it would "
            "predict itself. Remove it there."
        )


def bind_unpenalized(binder: Binder, labels: str | Sequence[str] | None, right: RightSide) -> Terms:
    """Return the terms that ``labels`` name, all of which must be in the formula."""
    chosen = Terms(right.plain[:0], {})
    for label in [labels] if isinstance(labels, str | int) else [] if labels is None else labels:
        label = str(label)
        syntax = parse(quote(label) if label in binder.table.header else label)
        try:
            mains, interactions = Expansion(binder, syntax).expand(syntax.right)
        except FormulaError as error:
            raise OptionError(f"unpenalized={label!r} is not a term. {error}") from None
        if not (
            (len(mains) or interactions)
            and np.isin(mains, right.terms.mains).all()
            and interactions.keys() <= right.terms.interactions.keys()
        ):
            known = [
                ":".join(binder.expression(variable, "cells").label for variable in term)
                for term in right.terms.listed()[:2000]
            ]
            raise OptionError(
                f"unpenalized names {label!r}, which is not a term of the formula."
                + (suggestion(label, known) or " Add it to the right side.")
            )
        chosen = Terms(np.concatenate([chosen.mains, mains]), chosen.interactions | interactions)
    return chosen
