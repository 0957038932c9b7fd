"""A fair comparison of methods, scalings and pretreatments."""

import inspect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import product
from typing import Any, overload

from shrinkstats.analysis.analysis import check_options
from shrinkstats.analysis.comparison import check_comparable, strictest
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.options import Options, unknown_option
from shrinkstats.api.catalogue import comparable, for_arguments
from shrinkstats.api.fitting import fit_study, study_of
from shrinkstats.classification.comparison import ClassifierComparison, classifiers_on_common_folds
from shrinkstats.classification.fitting import class_analyses
from shrinkstats.classification.methods import prior_pairs
from shrinkstats.classification.result import Classifier, fitted
from shrinkstats.errors import OptionError, ShrinkstatsError
from shrinkstats.formula import Design, as_frame
from shrinkstats.formula.pretreated import pretreated
from shrinkstats.formula.text import formula_text, is_formula
from shrinkstats.methods.base import Method
from shrinkstats.results.base import Result
from shrinkstats.results.comparison import Comparison, on_common_folds
from shrinkstats.results.view import view_of

_DEFAULT_METHODS = ("ols", "ridge", "pcr", "pls", "lasso")
# Shared options that may differ between methods without changing the rows or the folds.
_OWN_OPTIONS = ("standardize", "standardize_y", "select", "unpenalized")
_FOLD_OPTIONS = ("cv", "split", "repeats", "seed")
_SCALINGS = {True: "standardized", False: "not scaled", "pareto": "Pareto"}


@overload
def compare(first: Classifier, /, *fits: Classifier, **options: Any) -> ClassifierComparison: ...
@overload
def compare(*fits: Any, **options: Any) -> Comparison: ...
def compare(
    *fits: Any,
    methods: Any = None,
    standardize: Any = None,
    pretreatments: Any = None,
    **options: Any,
) -> Any:
    """Rank regressions, or classifiers, by nested error on the same rows and folds.

    Call it as ``compare(fit1, fit2, ...)``, or as ``compare(formula, data, ...)`` to fit every
    combination of methods, scalings and pretreatments.

    Parameters
    ----------
    *fits
        Fits, a list of them, or a dict of them by label; or a formula (or a list of formulas)
        and the data. Fits on different folds are tuned again on the same ones.
    methods : list or dict, optional
        Names such as ``"pls"``, functions such as ``ss.pls``, or either in a pair with its
        arguments, ``("pls", {"ncomp": 5})``. A dict gives them labels. By default: ols, ridge,
        pcr, pls and lasso.
    standardize : bool, "pareto", mapping, or a list of them, optional
        The scalings to try. By default only True.
    pretreatments : list, optional
        Each is None, a name such as ``"snv"``, or a call with ``x`` for the spectra, such as
        ``"savgol(x, 11, 2, deriv=1)"``. They wrap the selectors in the formula.
    **options
        The options of the fitting functions. With fits, only ``cv``, ``split``, ``repeats`` and
        ``seed``, which put them all on new folds.

    Returns
    -------
    Comparison
        For ``plsda`` and ``simca``, a `ClassifierComparison`, which ranks by balanced error.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater()  # simulated
    >>> ss.compare(ss.ols("tox ~ .", data), ss.ridge("tox ~ .", data)).table.index.tolist()
    ['ridge', 'ols']
    >>> meats = ss.datasets.tecator()
    >>> ss.compare("fat ~ cols(850, 1050)", meats, methods="pls", pretreatments=[None, "snv"]).best
    Partial least squares: fat ~ snv(cols(850, 1050))
    ...
    """
    formulas = _listed(fits[0]) if fits else []
    if formulas and all(map(is_formula, formulas)):
        formulas = list(map(formula_text, formulas))
        if len(fits) != 2:
            raise OptionError("compare takes a formula, then the data, and the rest by keyword.")
        entrants = _entrants(formulas, methods, standardize, pretreatments, options)
        return _ranked(_fit_all(entrants, fits[1]))
    lists = {"methods": methods, "standardize": standardize, "pretreatments": pretreatments}
    for name in [*options, *(name for name, given in lists.items() if given is not None)]:
        if name not in _FOLD_OPTIONS:
            raise OptionError(
                f"With fits, compare takes only {', '.join(_FOLD_OPTIONS)}; not {name}. Give it "
                "to the fitting functions, or call compare with a formula and data."
            )
    labelled = _labelled(fits)
    align = classifiers_on_common_folds if _are_classifiers(labelled) else on_common_folds
    return _ranked(align(labelled, options))


def _ranked(fits: dict[str, Any]) -> Any:
    return ClassifierComparison(fits) if _are_classifiers(fits) else Comparison(fits)


def _are_classifiers(fits: dict[str, Any]) -> bool:
    return isinstance(next(iter(fits.values())), Classifier)


def _check_one_kind(kinds: Iterable[type]) -> None:
    if len({issubclass(kind, Classifier) for kind in kinds}) > 1:
        raise OptionError("compare ranks regressions or classifiers, but not both together.")


@dataclass(frozen=True, eq=False)
class _Entrant:
    """One fit that is yet to be made."""

    label: str
    formula: str
    result: type[Any]
    method: Method
    options: Options


def _entrants(
    formulas: list[str], methods: Any, scalings: Any, pretreatments: Any, given: Mapping[str, Any]
) -> list[_Entrant]:
    """List every combination, checking all the arguments before anything is fitted."""
    shared = Options.of(given)
    if shared.cv is False:
        raise OptionError("compare ranks by cross-validation, which cv=False turns off.")
    scalings = _listed(True if scalings is None else scalings)
    treatments = _listed(pretreatments)
    methods = _DEFAULT_METHODS if methods is None else methods
    named = methods.items() if isinstance(methods, Mapping) else product([None], _specs(methods))
    entrants = []
    for (name, spec), formula, treatment in product(named, formulas, treatments):
        first, own = _entrant(name, spec, pretreated(formula, treatment), shared)
        parts = [first.label, *[formula] * (len(formulas) > 1)]
        parts += [treatment or "raw"] * (len(treatments) > 1)
        varies = first.method.shrinks and "standardize" not in own
        for scaling in scalings if varies else scalings[:1]:
            options = Options.of(vars(shared) | {"standardize": scaling} | own)
            check_options(first.method, options)
            shown = [_scaling_name(options)] * (varies and len(scalings) > 1)
            entrants.append(replace(first, label=", ".join(parts + shown), options=options))
    _check_count(len(entrants))
    _check_one_kind(entrant.result for entrant in entrants)
    return entrants


def _entrant(
    name: Any, spec: Any, formula: str, shared: Options
) -> tuple[_Entrant, dict[str, Any]]:
    """Read one entry of ``methods``; also give the options that it sets for itself."""
    if isinstance(spec, partial) and not spec.args:
        spec = spec.func, spec.keywords
    arguments: Mapping[str, Any] = spec[1] if _is_pair(spec) else {}
    entry = for_arguments(comparable(spec[0] if _is_pair(spec) else spec), arguments)
    signature = inspect.signature(entry.function).parameters
    parameters = [field.name for field in fields(entry.method) if field.name in signature]
    for key in arguments.keys() - {*parameters, *_OWN_OPTIONS}:
        if key in vars(shared):
            raise OptionError(f"{key} must be the same for all methods; give it to compare itself.")
        raise unknown_option(key, [*parameters, *_OWN_OPTIONS])
    given = {key: arguments[key] for key in parameters if key in arguments}
    if "priors" in given:
        given["priors"] = prior_pairs(given["priors"])
    method = entry.method(**given)
    settings = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    automatic = f"{method.name}({settings})" if 0 < len(settings) <= 40 else method.name
    own = {key: arguments[key] for key in _OWN_OPTIONS if key in arguments}
    label = automatic if name is None else str(name)
    return _Entrant(label, formula, entry.result, method, shared), own


def _fit_all(entrants: list[_Entrant], data: Any) -> dict[str, Any]:
    prepared = _studies(entrants, data)
    fits: list[Any] = []
    for entrant, study in zip(entrants, prepared, strict=True):
        try:
            if issubclass(entrant.result, Classifier):
                fits.append(fitted(entrant.result, class_analyses(study, entrant.method, {})))
            else:
                fits.append(fit_study(entrant.result, entrant.method, study))
        except ShrinkstatsError as error:
            raise type(error)(f"{entrant.label}: {error}") from None
    return dict(zip(_distinct([entrant.label for entrant in entrants]), fits, strict=True))


def _studies(entrants: list[_Entrant], data: Any) -> list[MemoryStudy]:
    """Give each entrant a study, all on the same folds, and shared wherever they would be equal."""
    designs: dict[tuple[str, str, bool], Design] = {}
    each, data = [], as_frame(data)
    for entrant in entrants:
        terms, one_hot = (
            (entrant.formula, repr(entrant.options.unpenalized)),
            entrant.method.one_hot,
        )
        if (*terms, one_hot) not in designs:
            response: Any = "class" if issubclass(entrant.result, Classifier) else "numeric"
            design = study_of(
                entrant.formula, data, entrant.options, one_hot=one_hot, response=response
            ).design
            for coding in [one_hot] if design.recipe.levels else [True, False]:
                designs[*terms, coding] = design
        each.append(designs[*terms, one_hot])
    check_comparable(
        [(one.label, design, None) for one, design in zip(entrants, each, strict=True)]
    )
    folds = strictest([MemoryStudy(d, entrants[0].options) for d in dict.fromkeys(each)]).folds
    studies: dict[tuple[Design, str], MemoryStudy] = {}
    keys = []
    for entrant, design in zip(entrants, each, strict=True):
        keys.append((design, repr([getattr(entrant.options, name) for name in _OWN_OPTIONS])))
        if keys[-1] not in studies:
            studies[keys[-1]] = MemoryStudy(design, entrant.options, folds)
    return [studies[key] for key in keys]


def _labelled(given: tuple[Any, ...]) -> dict[str, Any]:
    """Name the fits by their method, and by whatever else tells them apart."""
    collection = given[0] if len(given) == 1 and isinstance(given[0], Mapping | Sequence) else given
    fits = list(collection.values() if isinstance(collection, Mapping) else collection)
    for fit in fits:
        if not isinstance(fit, Result | Classifier):
            raise OptionError(
                "compare takes regression fits, classifiers, or a formula and then data; it was "
                f"given {type(fit).__name__}."
            )
    _check_count(len(fits))
    _check_one_kind(map(type, fits))
    if isinstance(collection, Mapping):
        return dict(zip(_distinct([str(label) for label in collection]), fits, strict=True))
    traits = [_traits(fit) for fit in fits]
    labels = []
    for own in traits:
        kin = [other for other in traits if other[0] == own[0]]
        telling = [text for k, text in enumerate(own) if any(other[k] != text for other in kin)]
        labels.append(", ".join([own[0], *filter(None, telling)]))
    return dict(zip(_distinct(labels), fits, strict=True))


def _traits(fit: Result) -> tuple[str, ...]:
    analysis = view_of(fit).analysis
    method, options = analysis.method, analysis.options
    given = [f"{k}={v:g}" for k, v in vars(method).items() if type(v) in (int, float)]
    terms = analysis.recipe.formula.rpartition("~")[2].strip()
    rule = "" if analysis.rule == method.default_rule else analysis.rule
    return method.name, terms, _scaling_name(options), ", ".join(given), rule


def _scaling_name(options: Options) -> str:
    scaling = options.standardize
    return "scaled as given" if isinstance(scaling, Mapping) else _SCALINGS[scaling]


def _distinct(labels: list[str]) -> list[str]:
    counts, distinct = Counter(labels), []
    for position, label in enumerate(labels, start=1):
        distinct.append(label if counts[label] == 1 else f"{label} #{position}")
    return distinct


def _check_count(count: int) -> None:
    if count < 2:
        raise OptionError(f"compare needs at least two fits or combinations; there are {count}.")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _specs(methods: Any) -> list[Any]:
    return [methods] if _is_pair(methods) else _listed(methods)


def _is_pair(spec: Any) -> bool:
    return isinstance(spec, list | tuple) and len(spec) == 2 and isinstance(spec[1], Mapping)
