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
    """Return ``" Did you mean 'pH'?"`` for a known name that is a slip away, or an empty string."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    typed = name.casefold()
    for close in difflib.get_close_matches(typed, by_folded, n=5, cutoff=0.3):
        if _is_slip(typed, close):
            return f" Did you mean {by_folded[close]!r}?"
    return ""


def _is_slip(typed: str, known: str) -> bool:
    """Tell whether two names differ by a few letters, by their order, or only by an ending."""
    shorter, longer = sorted((typed, known), key=len)
    if longer.startswith(shorter) and shorter:
        return len(shorter) >= 0.6 * len(longer) or not longer[len(shorter)].isalnum()
    matcher = difflib.SequenceMatcher(None, typed, known)
    if len(typed) == len(known) > 2 and sum(map(str.__ne__, typed, known)) == 1:
        return True
    return matcher.ratio() >= (0.6 if sorted(typed) == sorted(known) else 0.75)
