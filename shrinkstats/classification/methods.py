"""The arguments and candidates of PLS-DA (Barker and Rayens 2003) and SIMCA (Wold 1976)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from shrinkstats.analysis.options import check_alpha
from shrinkstats.errors import OptionError
from shrinkstats.methods.base import Method
from shrinkstats.methods.pcr import PCR
from shrinkstats.methods.pls import PLS

Priors: TypeAlias = Literal["equal", "proportional"] | tuple[tuple[Any, float], ...]


@dataclass(frozen=True, eq=False)
class PLSDA(PLS):
    """PLS2 on the class indicators, followed by linear discriminant analysis of the scores.

    ``priors`` is a rule, or pairs of a class and its prior.
    """

    priors: Priors = "equal"
    calibrate: bool = True
    orthogonal: bool = False

    name = "plsda"
    title = "PLS discriminant analysis"
    phrase = "PLS discriminant analysis"
    citation = "Barker and Rayens 2003"
    default_rule = "min"
    takes_unpenalized = False
    rotates = True
    threaded = True

    def __post_init__(self) -> None:
        PLS.__post_init__(self)
        for name, given in (("calibrate", self.calibrate), ("orthogonal", self.orthogonal)):
            if not isinstance(given, bool | np.bool_):
                raise OptionError(f"{name} must be True or False, not {given!r}.")


def prior_pairs(priors: Any) -> Any:
    """Check ``priors``, and copy a mapping into pairs."""
    if isinstance(priors, pd.Series):
        priors = priors.to_dict()
    if isinstance(priors, str) and priors in ("equal", "proportional"):
        return priors
    if not isinstance(priors, Mapping):
        raise OptionError(
            "priors must be 'equal', 'proportional', or a dict with a number for each class, "
            f"not {priors!r}."
        )
    for label, prior in priors.items():
        if not isinstance(prior, int | float | np.number) or not 0 < prior < np.inf:
            raise OptionError(f"priors must give {label!r} a positive number, not {prior!r}.")
    return tuple(
        (label.item() if isinstance(label, np.generic) else label, float(prior))
        for label, prior in priors.items()
    )


@dataclass(frozen=True, eq=False)
class SIMCA(PCR):
    """The principal components of one class, with limits that reject ``alpha`` of its members."""

    alpha: float = 0.05
    distance: Literal["combined", "separate"] = "combined"

    name = "simca"
    title = "SIMCA"
    phrase = "SIMCA"
    citation = "Wold 1976"
    default_rule = "min"
    takes_unpenalized = False
    rotates = True
    threaded = True
    rules = Method.rules  # type: ignore[assignment]

    def __post_init__(self) -> None:
        PCR.__post_init__(self)
        check_alpha(self.alpha)
        if self.distance not in ("combined", "separate"):
            raise OptionError(f"distance must be 'combined' or 'separate', not {self.distance!r}.")
