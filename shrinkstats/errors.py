"""The package's exceptions and its warning. Every exception is also a ``ValueError``."""

import difflib
from collections.abc import Iterable


class ShrinkstatsError(ValueError):
    """Base of every error that shrinkstats raises on purpose."""


class FormulaError(ShrinkstatsError):
    """The formula cannot be read, or names something that does not exist."""


class DataError(ShrinkstatsError):
    """The table cannot support the requested fit or prediction."""


class OptionError(ShrinkstatsError):
    """An argument is unknown, out of range, or at odds with another."""


class LimitError(ShrinkstatsError):
    """The work could not finish in reasonable time or memory, so it was not started."""


class ConvergenceError(ShrinkstatsError):
    """A solver could not certify its answer."""


class UnavailableError(ShrinkstatsError):
    """The result does not hold what was asked of it, such as its training rows."""


class ModelFileError(ShrinkstatsError):
    """A saved model is damaged, too large, or from a newer release."""


class ShrinkstatsWarning(UserWarning):
    """The input is valid but probably does not mean what was intended."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return ``" Did you mean 'pH'?"`` for the closest known name, or an empty string."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""
