"""Tie the names in a formula to columns, selectors, functions and values from the context."""

import ast
import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints
from shrinkstats.errors import FormulaError, suggestion
from shrinkstats.formula import joining
from shrinkstats.formula.cells import classify
from shrinkstats.formula.diagnosis import why_absent
from shrinkstats.formula.expressions import Call, Columns, Constant, Expression, Kind, columns_read
from shrinkstats.formula.functions import (
    CONTRASTS,
    FACTOR_MAKERS,
    FUNCTIONS,
    PRETREATMENTS,
    Function,
)
from shrinkstats.formula.limits import MAX_NESTING, too_deep
from shrinkstats.formula.selectors import SELECTORS, matrix_columns
from shrinkstats.formula.syntax import Chain, Leaf, Syntax, Word
from shrinkstats.formula.tables import SourceTable

_CONSTANTS = {"TRUE": True, "True": True, "T": True, "FALSE": False, "False": False, "F": False}
_NAMED_VALUES = {**_CONSTANTS, "None": None, "NULL": None, "pi": np.pi, "np.pi": np.pi}
_NAMED_VALUES |= {"Inf": np.inf, "np.inf": np.inf}
_FIRST_READ_AS: dict[str, Kind] = {**dict.fromkeys(FACTOR_MAKERS, "factor"), "lod": "cells"}
_WHOLE_TERMS = {"offset": "offset(log(n))", "s": "s(z)", "block": "block(a + b)"}
_CALLABLE = {*SELECTORS, "Q", "offset", "block", *(name for name in FUNCTIONS if "<" not in name)}


class Binder:
    """Gives each variable of a formula a number.

    A column's number is its position in the table, and calls are numbered after the columns.
    ``joins`` is False for a formula from a file in format 1, when signs did not yet join or remove
    the channels of a pretreatment.
    """

    def __init__(self, table: SourceTable, context: Mapping[str, Any], joins: bool = True) -> None:
        self.table, self.joins = table, joins
        self.context = context
        self.n_columns = len(table.header)
        self.selectable = np.ones(self.n_columns, dtype=bool)
        self.named: set[int] = set()  # the columns that are written out, not merely selected
        self.functions: dict[str, Function] = {}
        self._calls: list[Expression] = []
        self._numbers: dict[str, int] = {}

    def variables(self, leaf: Leaf, syntax: Syntax) -> Ints:
        """Return the numbers of the variables that an operand of the term operators stands for."""
        if leaf.kind == "name":
            word = syntax.word(leaf.code)
            if word.kind == "text":
                raise FormulaError(
                    f"{word.typed} is a string. Put a column's name in backticks: `{word.value}`."
                )
            return self.find(word).positions
        key = syntax.identity(leaf.code)
        if key not in self._numbers:
            expression = self._translate(leaf, syntax)
            if isinstance(expression, Columns):
                return expression.positions
            self._numbers[key] = self.n_columns + len(self._calls)
            self._calls.append(expression)
        return np.array([self._numbers[key]])

    def columns_named(self, operands: list[Leaf | Chain], syntax: Syntax) -> list[int]:
        """Return the operands' distinct positions if each is a column's name, and else nothing."""
        positions: dict[int, None] = {}
        for leaf in operands:
            if not isinstance(leaf, Leaf) or leaf.kind != "name":
                return []
            kind, value, typed = syntax.word(leaf.code)
            if kind == "text" or typed == ".":
                return []
            try:
                positions[self.table.position(value)] = None
            except KeyError:
                return []
        self.named.update(positions)
        return list(positions)

    def _translate(self, leaf: Leaf, syntax: Syntax) -> Expression:
        is_random = leaf.kind == "random"
        tree, source = syntax.expression(leaf.code[len("(1|") : -1] if is_random else leaf.code)
        translator = _Translator(self, syntax, source)
        if not is_random:
            return _allowing_gaps(translator.translate(tree))
        return Call(syntax.label(leaf.code), "<Random>", (translator.translate(tree, 1, "factor"),))

    def is_block(self, leaf: Leaf, syntax: Syntax) -> bool:
        """Tell whether an operand is a call of ``block``, whose argument is a list of terms."""
        if leaf.kind != "python" or not leaf.code.startswith("_") or not leaf.code.endswith(")"):
            return False
        name = syntax.first_word(leaf.code).value
        return name == "block" and not callable(self.context.get(name))

    def drop_channels(self, variables: Ints, positions: Ints) -> bool:
        """Drop columns from the spectra among ``variables``, and tell whether any had them."""
        if not self.joins:
            return False
        found = False
        for at in (variables[variables >= self.n_columns] - self.n_columns).tolist():
            call = self._calls[at]
            shared = positions[np.isin(positions, joining.channels_read(call))]
            if isinstance(call, Call) and call.function != "offset" and len(shared):
                self._calls[at], found = joining.cut(call, shared, self.table.header), True
        return found

    def expression(self, variable: int, kind: Kind | None = None) -> Expression:
        """Return the expression of a variable; a column is read as ``kind``, or as what it is."""
        if variable >= self.n_columns:
            return self._calls[variable - self.n_columns]
        name = self.table.header[variable]
        return Columns(name, np.array([variable]), kind or self.kind(variable))

    def kind(self, position: int) -> Kind:
        """Return what a column holds."""
        return classify(self.table.column(position)) if position in self.table.kinds else "number"

    def find(self, word: Word) -> Columns:
        """Return the column, the matrix or the ``.`` that a word names, as numbers."""
        header = self.table.header
        if word.typed == ".":
            return self.selection(".", np.arange(self.n_columns))
        if word.value in header:
            self.named.add(position := self.table.position(word.value))
            return Columns(word.value, np.array([position]), "number")
        if len(positions := matrix_columns(header, word.value)):
            return Columns(word.value, positions, "number", is_selection=True)
        cause = why_absent(word.value, self.table)
        if word.value in self.context:
            cause = " The context is for functions and constants: add it to the table."
        raise FormulaError(f"The table has no column {word.value!r}.{cause}")

    def selection(self, label: str, positions: Ints) -> Columns:
        """Return a selector's columns, less the response and those that options name."""
        positions = positions[self.selectable[positions]]
        if not len(positions):
            raise FormulaError(f"{label!r} selects no columns, once the response is set aside.")
        return Columns(label, positions, "number", is_selection=True)


class _Translator:
    """Turns the Python syntax tree of one call into an expression."""

    def __init__(self, binder: Binder, syntax: Syntax, source: str) -> None:
        self._binder, self._syntax, self._source = binder, syntax, source

    def translate(self, node: ast.expr, depth: int = 0, kind: Kind | None = None) -> Expression:
        """Translate ``node``; if it is a column, it is read as ``kind``, or as what it is."""
        if depth > MAX_NESTING:
            raise too_deep()
        label = self._label(node)
        match node:
            case ast.Constant(value=int() | float() as value):
                return Constant(label, value if abs(value) < 2**63 else float(label))
            case ast.Name(id=alias):
                return self._read_as(self._word(self._syntax.word(alias)), kind)
            case ast.Call(func=ast.Name(id=alias)):
                name = self._syntax.word(alias).value
                return self._read_as(self._call(label, name, node, depth + 1), kind)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return Call(label, "<Add>", self._summands(node, depth + 1))
            case ast.List(elts=operands) | ast.Tuple(elts=operands):
                function = "c"
            case ast.UnaryOp(op=op, operand=operand):
                function, operands = f"<{type(op).__name__}>", [operand]
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]):
                function, operands = f"<{type(op).__name__}>", [a, b]
            case ast.BoolOp(op=op, values=operands):
                function = f"<{type(op).__name__}>"
            case _:
                function, operands = "", []
        if function not in FUNCTIONS:
            raise FormulaError(
                f"{label!r} is not supported in a formula. Compute it as a column of the table, "
                "or in a function passed through context=."
            )
        return Call(label, function, tuple(self.translate(arg, depth + 1) for arg in operands))

    def _summands(self, node: ast.expr, depth: int) -> tuple[Expression, ...]:
        """Flatten a sum, so that a long one does not count as nested."""
        signed: list[tuple[bool, Expression]] = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            signed.append((isinstance(node.op, ast.Sub), self.translate(node.right, depth)))
            node = node.left
        summands = [self.translate(node, depth)]
        for is_subtracted, term in reversed(signed):
            if is_subtracted and summands[0].label == "." and isinstance(term, Columns):
                raise FormulaError(
                    f"Inside a call, '. - {term.label}' would subtract values, not leave a column "
                    "out. Choose the columns with cols() or starts_with()."
                )
            summands.append(Call(f"-{term.label}", "<USub>", (term,)) if is_subtracted else term)
        return tuple(summands)

    def _read_as(self, expression: Expression, kind: Kind | None) -> Expression:
        if not isinstance(expression, Columns):
            return expression
        if not expression.is_selection:
            return replace(expression, kind=kind or self._binder.kind(int(expression.positions[0])))
        return replace(expression, kind="cells") if kind == "cells" else expression

    def _word(self, word: Word) -> Expression:
        name, context = word.value, self._binder.context
        if word.kind == "text":
            return Constant(word.typed, name)
        if name not in self._binder.table.header:
            if name in context and not callable(value := context[name]):
                is_array = isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index | range)
                return Constant(
                    name, np.asarray(value).tolist() if is_array else copy.deepcopy(value)
                )
            if name in _NAMED_VALUES:
                return Constant(name, _NAMED_VALUES[name])
            if name in CONTRASTS:
                return Call(name, name)
        return self._binder.find(word)

    def _call(self, label: str, name: str, node: ast.Call, depth: int) -> Expression:
        binder = self._binder
        is_users = callable(binder.context.get(name)) and name != "offset"
        if is_users:
            binder.functions[name] = binder.context[name]
        elif name not in _CALLABLE:
            raise _unknown_function(name, binder.table.header)
        if name in _WHOLE_TERMS and not is_users and (depth > 1 or name == "block"):
            raise FormulaError(
                f"{name}() must be a term of its own, as in y ~ x + {_WHOLE_TERMS[name]}."
            )
        if name == "cols" and len(node.args) == 3 and not (is_users or node.keywords):
            ends = [Constant("", self._selector_argument(arg, label)) for arg in node.args[1:]]
            return Call(label, "<Within>", (self._spectrum(node.args[0], depth), *ends))
        if name in SELECTORS and not is_users:
            values = [self._selector_argument(arg, label) for arg in node.args]
            if node.keywords:
                raise FormulaError(f"{name}() takes no named arguments.")
            return binder.selection(label, SELECTORS[name](binder.table, values))
        args = [self._argument(name, at, arg, depth, is_users) for at, arg in enumerate(node.args)]
        keywords = {}
        for keyword in node.keywords:
            if keyword.arg is None or self._syntax.word(keyword.arg).value.startswith("_"):
                raise FormulaError(f"{label!r} has an argument that a formula cannot pass.")
            keywords[self._syntax.word(keyword.arg).value] = self.translate(keyword.value, depth)
        if name == "lod" and not is_users and args and self._is_numeric(args[0]):
            keywords.setdefault("keep_measured", Constant("False", False))
        if name == "Q" and not is_users:
            if len(args) != 1 or not isinstance(args[0], Constant):
                raise FormulaError('Q() takes the name of one column, as in Q("Pb (µg/L)").')
            return binder.find(Word("quoted", str(args[0].value), label))
        return Call(label, name, tuple(args), keywords, is_users)

    def _argument(
        self, name: str, at: int, node: ast.expr, depth: int, is_users: bool
    ) -> Expression:
        if is_users:
            return self._users_argument(node, depth)
        if name == "is.na":
            if not isinstance(columns := self.translate(node, depth, "number"), Columns):
                raise FormulaError(f"is.na() takes a column as it stands, not {columns.label}.")
            return replace(columns, kind="gaps")
        if at == 0 and name in PRETREATMENTS and self._binder.joins:
            return self._spectrum(node, depth)
        return self.translate(node, depth, None if at else _FIRST_READ_AS.get(name))

    def _spectrum(self, node: ast.expr, depth: int) -> Expression:
        """Translate what a pretreatment works on, where signs between selectors join and remove."""
        if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)):
            return self.translate(node, depth)
        if depth > MAX_NESTING:
            raise too_deep()
        left, right = (self._spectrum(side, depth + 1) for side in (node.left, node.right))
        label, adding = self._label(node), isinstance(node.op, ast.Add)
        if combined := joining.combined(label, left, right, adding, self._binder.table.header):
            return combined
        signed = right if adding else Call(f"-{right.label}", "<USub>", (right,))
        return Call(label, "<Add>", (left, signed))

    def _label(self, node: ast.expr) -> str:
        return self._syntax.label(self._source[node.col_offset : node.end_col_offset])

    def _is_numeric(self, argument: Expression) -> bool:
        kinds = self._binder.table.kinds
        return isinstance(argument, Columns) and kinds.keys().isdisjoint(
            argument.positions.tolist()
        )

    def _users_argument(self, node: ast.expr, depth: int) -> Expression:
        """Hand text and dates to the user's function as they are."""
        argument = self.translate(node, depth, "number")
        if isinstance(argument, Columns) and not argument.is_selection:
            is_numeric = self._binder.table.kinds.get(int(argument.positions[0]), "b") == "b"
            return argument if is_numeric else replace(argument, kind="cells")
        return argument

    def _selector_argument(self, node: ast.expr, label: str) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as value)):
                return -value
            case ast.Name(id=alias):
                word, binder = self._syntax.word(alias), self._binder
                if word.kind == "name" and word.value not in binder.table.header:
                    return binder.context.get(word.value, word.value)
                return word.value
        raise FormulaError(f"The arguments of {label} must be plain numbers or names.")


def _allowing_gaps(term: Expression) -> Expression:
    """Let a term that asks ``is.na(x)`` read x in the rows that lack it."""
    asked = columns_read([term], "gaps")

    def allowing(node: Expression) -> Expression:
        match node:
            case Columns(kind="number" | "boolean") if np.isin(node.positions, asked).all():
                return replace(node, kind="optional")
            case Call():
                return replace(node, args=tuple(map(allowing, node.args)))
        return node

    return allowing(term) if len(asked) else term


def _unknown_function(name: str, header: pd.Index) -> FormulaError:
    owner, _, method = name.rpartition(".")
    if owner in header:
        hint = f" Columns have no methods: write {method}({owner}) if that function exists."
    elif name == "ln":
        hint = " The natural logarithm is log."
    else:
        hint = suggestion(name, sorted(_CALLABLE))
    return FormulaError(
        f"There is no function {name!r} for formulas.{hint} "
        f"Pass one of your own as context={{{name!r}: function}}."
    )
