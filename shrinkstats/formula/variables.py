"""A variable is an expression together with the columns or levels that it gave in training."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.errors import DataError, FormulaError, suggestion
from shrinkstats.formula.blocks import kind_of
from shrinkstats.formula.expressions import Call, Expression
from shrinkstats.formula.functions import CUTS, PRETREATMENTS
from shrinkstats.formula.limits import check_memory
from shrinkstats.formula.values import Block, Factor, Level, cannot_compute


@dataclass(frozen=True, eq=False)
class Variable:
    """One factor of a term, or one response.

    ``names`` are those of a numeric variable's columns, or of a factor's explicit ``contrasts``.
    Only classes are ever ``ordered``.
    ``magnitude`` is the size of the numbers whose rounding errors a pretreated spectrum inherits.
    """

    expression: Expression
    names: list[str] | None = None
    separate: bool = False
    indicator: bool = False
    levels: tuple[Level, ...] | None = None
    contrasts: Floats | None = None
    ordered: bool = False
    magnitude: float = 0.0

    @classmethod
    def describe(cls, expression: Expression, value: Any) -> "Variable":
        """Describe the training value of an expression; a factor keeps only the levels in use."""
        label = expression.label
        if isinstance(value, Block):
            return cls(expression, value.names, value.separate, value.indicator)
        if not isinstance(value, Factor):
            raise FormulaError(f"{label} has no value for each row: it must use a column.")
        levels = value.used_levels()
        if value.contrasts is None or len(levels) < 2:
            return cls(expression, indicator=True, levels=levels)
        check_memory(len(levels), len(levels), f"The contrasts of {label}")
        try:
            names, matrix = _contrast_matrix(value.contrasts, levels)
        except (IndexError, TypeError, ValueError) as error:
            raise cannot_compute(label, error) from error
        return cls(expression, names, indicator=True, levels=levels, contrasts=matrix)

    @property
    def is_random(self) -> bool:
        """Whether this is a random intercept, for which a level may be new."""
        return kind_of(self.expression) == "random"

    def width(self, full: bool = True) -> int:
        """Return the number of columns; a factor that is not ``full`` gives its contrasts."""
        if self.levels is not None and (full or self.names is None):
            return len(self.levels) - (not full)
        return 1 if self.names is None else len(self.names)

    def labels(self, full: bool = True) -> list[str]:
        """Return the names of the columns."""
        label = self.expression.label
        if self.levels is not None and (full or self.names is None):
            if full:
                return [f"{label}[{level}]" for level in self.levels]
            return [f"{label}[T.{level}]" for level in self.levels[1:]]
        if self.names is None:
            return [label]
        source = self.expression
        while isinstance(source, Call) and source.function in CUTS:
            source = source.args[0]
        if not isinstance(source, Call) or source.function in ("cbind", "<Join>"):
            return list(self.names)
        is_short = self.separate and (source.function in PRETREATMENTS or source.function == "lod")
        return [f"{source.function if is_short else source.label}[{name}]" for name in self.names]

    def columns(self, value: Block | Factor, full: bool = True) -> Floats:
        """Return a value of the expression as numeric columns."""
        label = self.expression.label
        if isinstance(value, Factor) and self.levels is not None:
            codes, unseen = value.recoded(self.levels)
            if unseen and not self.is_random:
                known = [str(level) for level in self.levels]
                raise DataError(
                    f"{label} has the level {unseen[0]!r}, which the fit has not seen; it knows "
                    f"{', '.join(map(repr, known[:8]))}{', ...' * (len(known) > 8)}."
                    + suggestion(str(unseen[0]), known)
                )
            if self.contrasts is not None and not full:
                columns: Floats = self.contrasts[codes]
            else:
                columns = (np.arange(not full, len(self.levels))[:, None] == codes).T
            has_none = value.codes[:, None] < 0  # as outside the breaks of cut()
            return np.where(has_none, np.nan, columns) if has_none.any() else columns
        if not isinstance(value, Block) or self.levels or value.values.shape[1] != self.width():
            raise DataError(f"{label} no longer gives the kind of columns that it gave in the fit.")
        return value.values


def _contrast_matrix(contrasts: Any, levels: tuple[Level, ...]) -> tuple[list[str], Floats]:
    from formulaic.transforms.contrasts import Contrasts, CustomContrasts

    if not isinstance(contrasts, Contrasts):
        contrasts = CustomContrasts(contrasts)
    coding = contrasts.get_coding_matrix(list(levels))
    template = contrasts.get_factor_format(list(levels), reduced_rank=True)
    names = [template.format(name="", field=field)[1:-1] for field in coding.columns]
    return names, coding.to_numpy(np.float64)
