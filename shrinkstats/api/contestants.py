"""Check and label the fits that are to be compared."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from shrinkstats.classification.result import Classifier
from shrinkstats.errors import OptionError
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.results.base import Result
from shrinkstats.results.header import scaling_name
from shrinkstats.results.view import view_of


def labelled_fits(given: tuple[Any, ...]) -> dict[str, Any]:
    """Name the fits by their method, and by whatever else tells them apart."""
    collection = given[0] if len(given) == 1 and isinstance(given[0], Mapping | Sequence) else given
    fits = list(collection.values() if isinstance(collection, Mapping) else collection)
    for fit in fits:
        if not isinstance(fit, Result | GeneralizedResult | Classifier):
            raise OptionError(
                "compare takes regression fits, classifiers, or a formula and then data; it was "
                f"given {type(fit).__name__}."
            )
    check_count(len(fits))
    check_one_kind(map(type, fits))
    if isinstance(collection, Mapping):
        return dict(zip(distinct([str(label) for label in collection]), fits, strict=True))
    traits = [_traits(fit) for fit in fits]
    labels = []
    for own in traits:
        kin = [other for other in traits if other[0] == own[0]]
        telling = [text for k, text in enumerate(own) if any(other[k] != text for other in kin)]
        labels.append(", ".join([own[0], *filter(None, telling)]))
    return dict(zip(distinct(labels), fits, strict=True))


def _traits(fit: Result) -> tuple[str, ...]:
    analysis = view_of(fit).analysis
    method, options = analysis.method, analysis.options
    given = [f"{k}={v:g}" for k, v in vars(method).items() if type(v) in (int, float)]
    terms = analysis.recipe.formula.rpartition("~")[2].strip()
    rule = "" if analysis.rule == method.default_rule else analysis.rule
    return method.name, terms, scaling_name(options), ", ".join(given), rule


def distinct(labels: list[str]) -> list[str]:
    """Number the labels that are repeated."""
    counts, numbered = Counter(labels), []
    for position, label in enumerate(labels, start=1):
        numbered.append(label if counts[label] == 1 else f"{label} #{position}")
    return numbered


def check_count(count: int) -> None:
    """Refuse fewer than two fits."""
    if count < 2:
        raise OptionError(f"compare needs at least two fits or combinations; there are {count}.")


def check_one_kind(kinds: Iterable[type]) -> None:
    """Refuse a mixture of regressions and classifiers."""
    if len({issubclass(kind, Classifier) for kind in kinds}) > 1:
        raise OptionError("compare ranks regressions or classifiers, but not both together.")
