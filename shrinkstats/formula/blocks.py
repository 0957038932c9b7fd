"""Columns that share a penalty of their own: ``block()``, ``(1|site)`` and ``s(x)``."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple, TypeAlias

from shrinkstats.arrays import Ints
from shrinkstats.errors import FormulaError
from shrinkstats.formula.expressions import Call, Expression

BlockKind: TypeAlias = Literal["block", "random", "smooth"]

_KIND_OF_FUNCTION: dict[str, BlockKind] = {"<Random>": "random", "s": "smooth"}
_INSTEAD: dict[BlockKind, str] = {
    "block": "write its terms without block()",
    "random": "make it an ordinary term with factor(); groups= keeps a group's rows in one fold",
    "smooth": "write a spline of fixed size, such as ns(x, 4)",
}


class TermBlock(NamedTuple):
    """The design's ``columns`` that belong to the term labelled ``name``.

    The columns of a smooth are its wiggles. Its straight line is the column before them.
    """

    name: str
    kind: BlockKind
    columns: Ints


def kind_of(expression: Expression) -> BlockKind | None:
    """Tell whether an expression is a random intercept or a smooth."""
    if isinstance(expression, Call) and not expression.is_users:
        return _KIND_OF_FUNCTION.get(expression.function)
    return None


def check_blocks(
    blocks: Iterable[TermBlock], name: str, taken: Collection[str] = (), ridge_would: bool = True
) -> None:
    """Refuse the blocks that the function ``name`` would treat as ordinary columns."""
    for block in blocks:
        if block.kind not in taken:
            raise FormulaError(
                f"{block.name} asks for a penalty of its own, which {name} cannot give it. "
                f"{'Use ridge, or' if ridge_would else 'Instead,'} {_INSTEAD[block.kind]}."
            )
