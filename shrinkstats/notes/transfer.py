"""Sentences about a fit that was corrected for a second instrument."""

from collections.abc import Callable


def _corrected(is_paired: bool) -> str:
    if is_paired:
        return (
            "RMSE is the difference from the first instrument's predictions. The calibration's own "
            "error comes on top of it; intervals allow for both, and validate(test) measures both."
        )
    return "RMSE is the difference from the standards' reference values."


WORDING: dict[str, str | Callable[..., str]] = {"corrected": _corrected}
