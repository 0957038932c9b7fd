"""Parse a formula's text, without looking at data and without running any of it.

Every name and string is first replaced by an alias such as ``_3_``. formulaic then parses the
term operators and Python parses the inside of calls, and neither ever sees a column's name.
"""

import ast
import functools
import itertools
import re
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from shrinkstats.errors import FormulaError, LimitError
from shrinkstats.formula.limits import MAX_CHARACTERS, MAX_NESTING, too_deep

_LETTER = r"[^\s!-\-/:-@\[-^`{-~]"  # all but white space and ASCII punctuation other than . and _
_WORD = re.compile(
    rf"""%in%
    | (?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?!{_LETTER})
    | (?P<quoted>`(?:[^`\\]|\\.)*+`)
    | (?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    | (?P<name>{_LETTER}+)(?:\s+(?=\())?
    | (?P<unclosed>["'`])""",
    re.VERBOSE | re.DOTALL,
)
_ALIAS = re.compile(r"_([0-9]+)_")
_PLAIN_SUM = re.compile(r" ?_[0-9]+_(?: ?\+ ?_[0-9]+_)*+ ?")
_R_TO_PYTHON = {"^": "**", "%%": " % ", "%in%": " in ", "&": " and ", "|": " or ", "!": " not "}
_R_OPERATOR = re.compile(r"\^|%%|%in%|&|\||!(?!=)")
_INSTEAD_OF = {
    "=": " Put ~ between the response and the terms.",
    ",": " Join terms with +.",
    "$": " Name a column alone, without its table.",
    "||": " A random intercept is written (1|site).",
}
_PRECEDENCE = {"|": 0, "+": 1, "-": 1, "*": 2, "/": 2, "in": 3, ":": 4, "^": 5}


class Word(NamedTuple):
    """A bare name, a name in backticks, or a string."""

    kind: str
    value: str
    typed: str


class Leaf(NamedTuple):
    """An operand of the term operators, written with aliases."""

    kind: Literal["name", "value", "python", "random"]
    code: str


# Operators with their right operands, applied from left to right to no terms at all.
Chain: TypeAlias = list[tuple[str, "Leaf | Chain"]]


@dataclass(frozen=True)
class Syntax:
    """The two sides of a formula, and the words that their aliases stand for."""

    left: Chain
    right: Chain
    words: tuple[Word, ...]
    masked: str

    def word(self, alias: str) -> Word:
        """Return the word behind an alias."""
        return self.words[int(alias[1:-1])]

    def words_in(self, code: str) -> list[Word]:
        """Return the words that occur in aliased code."""
        return [self.words[int(number)] for number in _ALIAS.findall(code)]

    def first_word(self, code: str) -> Word:
        """Return the word that aliased code starts with."""
        return self.word(code[: code.index("_", 1) + 1])

    def label(self, code: str) -> str:
        """Return aliased code as the user typed it."""
        if "\t" in code:
            for r_form, python_form in _R_TO_PYTHON.items():
                code = code.replace(_marked(python_form), r_form)
            code = code.replace("not \t", "!")  # where a stretch of code starts with it
        return _ALIAS.sub(lambda alias: self.words[int(alias[1])].typed, code)

    def identity(self, code: str) -> str:
        """Return a key that is the same for all spacings and quotings of aliased code."""
        bare = code.replace(" ", "").replace("**", "^")
        return _ALIAS.sub(lambda alias: repr(self.word(alias[0]).value), bare)

    def arguments_as_terms(self, code: str, label: str) -> Chain:
        """Parse what stands between a call's brackets as terms."""
        return _parse_side(code[code.index("(") + 1 : code.rindex(")")], label)

    def expression(self, code: str) -> tuple[ast.expr, str]:
        """Return the syntax tree of a call, and the source that its offsets refer to."""
        source = _R_OPERATOR.sub(lambda r_form: _marked(_R_TO_PYTHON[r_form[0]]), code.strip())
        try:
            return ast.parse(source, mode="eval").body, source
        except (RecursionError, MemoryError):
            raise too_deep() from None
        except (SyntaxError, ValueError):
            raise FormulaError(
                f"Cannot read {self.label(code)!r} in the formula. Check its commas and brackets."
            ) from None


def _marked(python_form: str) -> str:
    # Formulas hold no tabs by now, so tabs show which operators were translated from R.
    return f"\t{python_form}\t"


@functools.lru_cache(maxsize=64)
def parse(formula: str) -> Syntax:
    """Parse ``left ~ right``, ``~ right`` or ``right``."""
    if len(formula) > MAX_CHARACTERS:
        raise LimitError(
            f"The formula has {len(formula):,} characters; the limit is {MAX_CHARACTERS:,}. "
            "Choose columns with '.', cols() or starts_with()."
        )
    masked, words = _mask(formula)
    brackets = (1 if bracket in "([{" else -1 for bracket in re.findall(r"[][(){}]", masked))
    if max(itertools.accumulate(brackets), default=0) > MAX_NESTING:
        raise too_deep()
    summands = re.split(r"[-+~,]", masked.replace("**", "^").replace("%in%", "/"))
    if max(sum(map(summand.count, ":*/^")) for summand in summands) > MAX_NESTING:
        raise too_deep()
    left, tilde, right = masked.partition("~")
    if not tilde:
        left, right = "", left
    if not right.strip():
        raise FormulaError("The formula has no right side. Write 'y ~ 1' for a mean alone.")
    return Syntax(_parse_side(left, formula), _parse_side(right, formula), words, masked)


def _mask(formula: str) -> tuple[str, tuple[Word, ...]]:
    aliases: dict[Word, str] = {}

    def alias(match: re.Match[str]) -> str:
        kind = match.lastgroup
        if kind is None:
            return match[0]
        typed = match[kind]
        if kind == "unclosed":
            raise FormulaError(f"The formula opens a {typed} and never closes it.")
        value = typed if kind == "name" else re.sub(r"\\([\\`'\"])", r"\1", typed[1:-1])
        return aliases.setdefault(Word(kind, value, typed), f"_{len(aliases)}_")

    masked = " ".join(_WORD.sub(alias, formula).split())
    if re.search(r"_[0-9]+_[\w.]|[\w.]_[0-9]+_|#", masked):
        raise _unreadable(formula, "An operator is missing, or a name needs backticks.")
    return masked, tuple(aliases)


def _parse_side(masked: str, formula: str) -> Chain:
    if _PLAIN_SUM.fullmatch(masked):  # formulaic takes 50 µs a term
        return [("+", Leaf("name", alias.strip())) for alias in masked.split("+")]

    from formulaic.errors import FormulaParsingError
    from formulaic.parser.algos import tokenize, tokens_to_ast

    try:
        tokens = list(tokenize(masked))
        for token in tokens:
            if token.kind is token.Kind.OPERATOR:
                token.token = _operator(token.token, formula)
        tree = tokens_to_ast(tokens, _resolver())
    except (FormulaParsingError, AttributeError):  # the latter is formulaic's answer to "(a]"
        cause = "An operator, a term or a bracket is missing."
        if typeset := re.search("[−–—×∼˜]", formula):
            cause += f" If {typeset[0]!r} stands for an operator, retype it as -, * or ~."
        raise _unreadable(formula, cause) from None
    return [] if tree is None else _chain(tree, formula)


def _operator(symbol: str, formula: str) -> str:
    if not symbol.strip("+-"):
        return "-" if symbol.count("-") % 2 else "+"
    if symbol == "**":
        return "^"
    if symbol not in _PRECEDENCE:
        symbol = "%" if "_" in symbol else symbol
        cause = f"{symbol!r} is not one of + - * : / ^ %in%, or a first ~."
        raise _unreadable(formula, cause + _INSTEAD_OF.get(symbol, ""))
    return symbol


def _unreadable(formula: str, cause: str) -> FormulaError:
    shown = formula if len(formula) <= 200 else formula[:200] + " ..."
    return FormulaError(f"Cannot read the formula {shown!r}. {cause}")


@functools.cache
def _resolver() -> Any:
    """Return R's operators and precedence; ``algebra`` gives them their meaning."""
    from formulaic.parser.types import Operator, OperatorResolver

    class Resolver(OperatorResolver):  # type: ignore[misc]
        @property
        def operators(self) -> list[Operator]:
            return [
                Operator(symbol, arity=2, precedence=precedence, associativity="left")
                for symbol, precedence in _PRECEDENCE.items()
            ] + [Operator(sign, arity=1, precedence=1, fixity="prefix") for sign in "+-"]

    return Resolver()


def _chain(node: Any, formula: str) -> Chain:
    """Flatten a tree along its left edge, so that long sums need no recursion."""
    links: Chain = []
    while not _is_leaf(node):
        operand = node.args[-1]
        read = _leaf if _is_leaf(operand) else _chain
        links.append((node.operator.symbol, read(operand, formula)))
        if len(node.args) == 1:
            return links[::-1]
        node = node.args[0]
    return [("+", _leaf(node, formula)), *reversed(links)]


def _is_leaf(node: Any) -> bool:
    return not hasattr(node, "operator") or node.operator.symbol == "|"


def _leaf(token: Any, formula: str) -> Leaf:
    if hasattr(token, "operator"):
        effect, group = (getattr(arg, "token", None) for arg in token.args)
        if effect != "1" or not _ALIAS.match(group or ""):
            raise _unreadable(
                formula,
                "The only term with a bar is a random intercept for one column, in brackets: "
                "(1|site). For nested groups, make a column that joins their labels; for slopes "
                "that vary by group, write x + block(x:site).",
            )
        return Leaf("random", f"(1|{group})")
    is_number = token.kind.value == "name" and not _ALIAS.fullmatch(token.token)  # such as 1e3
    return Leaf("value" if is_number else token.kind.value, token.token)
