"""A fair comparison of methods, scalings and pretreatments."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import product
from typing import Any, Literal, overload

import pandas as pd

from shrinkstats.analysis.analysis import check_options
from shrinkstats.analysis.comparison import check_comparable, strictest
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.options import Options, unknown_option
from shrinkstats.analysis.study import Study
from shrinkstats.analysis.tuning import nested
from shrinkstats.api.catalogue import GENERALIZED, comparable, for_arguments
from shrinkstats.api.contestants import (
    check_count,
    check_one_kind,
    distinct,
    labelled_fits,
)
from shrinkstats.api.families import is_gaussian
from shrinkstats.api.fitting import fit_study, studies_of, study_of
from shrinkstats.api.ranges import Span, with_ranges
from shrinkstats.classification.comparison import ClassifierComparison, classifiers_on_common_folds
from shrinkstats.classification.fitting import class_analyses
from shrinkstats.classification.methods import prior_pairs
from shrinkstats.classification.result import Classifier, fitted
from shrinkstats.errors import OptionError, ShrinkstatsError
from shrinkstats.formula import Design, as_frame
from shrinkstats.formula.pretreated import pretreated
from shrinkstats.formula.text import formula_text, is_formula
from shrinkstats.generalized.comparison import GeneralizedComparison
from shrinkstats.generalized.fitting import generalized_analysis
from shrinkstats.generalized.methods import Generalized
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.methods.base import Method
from shrinkstats.progress import progress_bar, progress_setting
from shrinkstats.results.base import Result
from shrinkstats.results.comparison import Comparison, on_common_folds
from shrinkstats.results.header import scaling_name
from shrinkstats.results.view import view_of

_DEFAULT_METHODS = ("ols", "ridge", "pcr", "pls", "lasso")
# Shared options that may differ between methods without changing the rows or the folds.
_OWN_OPTIONS = ("standardize", "standardize_y", "select", "unpenalized")
_FAMILY_OPTIONS = ("family", "event")
_FOLD_OPTIONS = ("cv", "split", "repeats", "seed")


@overload
def compare(first: Classifier, /, *fits: Classifier, **options: Any) -> ClassifierComparison: ...
@overload
def compare(
    first: GeneralizedResult, /, *fits: GeneralizedResult, **options: Any
) -> GeneralizedComparison: ...
@overload
def compare(*fits: Any, **options: Any) -> Comparison: ...
def compare(
    *fits: Any,
    methods: Any = None,
    standardize: Any = None,
    pretreatments: Any = None,
    ranges: Any = None,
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
        pcr, pls and lasso; with a ``family``, ridge, lasso and elastic_net.
    standardize : bool, "pareto", mapping, or a list of them, optional
        The scalings to try. By default only True.
    pretreatments : list, optional
        Each is None, a name such as ``"snv"``, or a call with ``x`` for the spectra, such as
        ``"savgol(x, 11, 2, deriv=1)"``. They wrap the selectors in the formula.
    ranges : int or list of (low, high), optional
        Cut the pretreated spectrum into this many equal ranges, or into these. Each combination
        is then also fitted on its best range, and ranges are added to the best of those one at a
        time. The default method is then pls alone.
    **options
        The options of the fitting functions. With fits, only ``cv``, ``split``, ``repeats`` and
        ``seed``, which put them all on new folds.

    Returns
    -------
    Comparison
        Its ``rsquared_nested``, which ``best`` carries too, allows for the whole search.
        For ``plsda`` and ``simca``, a `ClassifierComparison`, which ranks by balanced error.
        For fits with a ``family``, a `GeneralizedComparison`, which ranks by deviance.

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
        methods = "pls" if methods is None and ranges is not None else methods
        entrants = _entrants(formulas, methods, standardize, pretreatments, options)
        return _compare_all(entrants, as_frame(fits[1]), ranges)
    lists = {"methods": methods, "standardize": standardize, "pretreatments": pretreatments}
    lists["ranges"] = ranges
    for name in [*options, *(name for name, given in lists.items() if given is not None)]:
        if name not in _FOLD_OPTIONS:
            raise OptionError(
                f"With fits, compare takes only {', '.join(_FOLD_OPTIONS)}; not {name}. Give it "
                "to the fitting functions, or call compare with a formula and data."
            )
    labelled = labelled_fits(fits)
    if any(isinstance(fit, GeneralizedResult) for fit in labelled.values()):
        return GeneralizedComparison(labelled, options)
    align = classifiers_on_common_folds if _are_classifiers(labelled) else on_common_folds
    return _ranked(align(labelled, options))


def _ranked(fits: dict[str, Any]) -> Any:
    if isinstance(next(iter(fits.values())), GeneralizedResult):
        return GeneralizedComparison(fits, {})
    return ClassifierComparison(fits) if _are_classifiers(fits) else Comparison(fits)


def _are_classifiers(fits: dict[str, Any]) -> bool:
    return isinstance(next(iter(fits.values())), Classifier)


@dataclass(frozen=True, eq=False)
class _Entrant:
    """One fit that is yet to be made."""

    label: str
    formula: str
    result: type[Any]
    method: Method
    options: Options
    pretreatment: str | None = None

    @property
    def treated(self) -> str:
        """The formula with its pretreatment."""
        return pretreated(self.formula, self.pretreatment)

    @property
    def response(self) -> Literal["class", "numeric"]:
        """How the left side is read."""
        if isinstance(self.method, Generalized):
            return self.method.reads(self.formula)
        return "class" if issubclass(self.result, Classifier) else "numeric"


def _entrants(
    formulas: list[str], methods: Any, scalings: Any, pretreatments: Any, given: Mapping[str, Any]
) -> list[_Entrant]:
    """List every combination, checking all the arguments before anything is fitted."""
    family = {key: given[key] for key in _FAMILY_OPTIONS if key in given}
    shared = Options.of({key: value for key, value in given.items() if key not in family})
    if is_gaussian(family.get("family", "gaussian"), family.get("event")):
        family = {}
    if shared.cv is False:
        raise OptionError("compare ranks by cross-validation, which cv=False turns off.")
    scalings = _listed(True if scalings is None else scalings)
    treatments = _listed(pretreatments)
    if methods is None:
        methods = tuple(GENERALIZED) if family else _DEFAULT_METHODS
    named = methods.items() if isinstance(methods, Mapping) else product([None], _specs(methods))
    entrants = []
    for (name, spec), formula, treatment in product(named, formulas, treatments):
        first, own = _entrant(name, spec, formula, shared, family)
        first = replace(first, pretreatment=treatment)
        parts = [first.label, *[formula] * (len(formulas) > 1)]
        parts += [treatment or "raw"] * (len(treatments) > 1)
        varies = first.method.shrinks and "standardize" not in own
        for scaling in scalings if varies else scalings[:1]:
            options = Options.of(vars(shared) | {"standardize": scaling} | own)
            check_options(first.method, options)
            shown = [scaling_name(options)] * (varies and len(scalings) > 1)
            entrants.append(replace(first, label=", ".join(parts + shown), options=options))
    check_one_kind(entrant.result for entrant in entrants)
    return entrants


def _entrant(
    name: Any, spec: Any, formula: str, shared: Options, family: Mapping[str, Any]
) -> tuple[_Entrant, dict[str, Any]]:
    """Read one entry of ``methods``; also give the options that it sets for itself."""
    if isinstance(spec, partial) and not spec.args:
        spec = spec.func, spec.keywords
    arguments: Mapping[str, Any] = spec[1] if _is_pair(spec) else {}
    entry = for_arguments(comparable(spec[0] if _is_pair(spec) else spec), {**arguments, **family})
    signature = inspect.signature(entry.function).parameters
    parameters = [field.name for field in fields(entry.method) if field.name in signature]
    for key in arguments.keys() - ({*parameters, *_OWN_OPTIONS} - {*_FAMILY_OPTIONS}):
        if key in vars(shared) or key in _FAMILY_OPTIONS:
            raise OptionError(f"{key} must be the same for all methods; give it to compare itself.")
        raise unknown_option(key, [*parameters, *_OWN_OPTIONS])
    given = {key: arguments[key] for key in parameters if key in arguments}
    if "priors" in given:
        given["priors"] = prior_pairs(given["priors"])
    method = entry.method(**given, **family)
    settings = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    automatic = f"{method.name}({settings})" if 0 < len(settings) <= 40 else method.name
    own = {key: arguments[key] for key in _OWN_OPTIONS if key in arguments}
    label = automatic if name is None else str(name)
    return _Entrant(label, formula, entry.result, method, shared), own


def _compare_all(entrants: list[_Entrant], data: pd.DataFrame, ranges: Any) -> Any:
    check_count(len(entrants) * (1 if ranges is None else 2))
    shared, fits = entrants[0].options, []
    is_plain = issubclass(entrants[0].result, Result)
    if not is_plain and ranges is not None:
        raise OptionError(
            "ranges is for least squares. List formulas with cols() to compare ranges."
        )
    # Responses keep their own rows only if every entrant can let them.
    joint = any(each.method.for_own_rows().joint for each in entrants)
    apart = ranges is None and not joint and is_plain
    first, method = entrants[0].treated, entrants[0].method
    seeds = studies_of(first, data, shared, method) if apart else [None]
    onlys = [None] if len(seeds) == 1 else range(len(seeds))
    prepared = [_studies(entrants, data, *pair) for pair in zip(onlys, seeds, strict=True)]
    with progress_setting(shared.progress), progress_bar(len(entrants), "Comparing") as advance:
        for entrant, *studies in zip(entrants, *prepared, strict=True):
            fits.append(_fitted(entrant, studies))
            advance(1)
    labelled = dict(zip(distinct([entrant.label for entrant in entrants]), fits, strict=True))
    if ranges is None:
        return _ranked(labelled)

    def refit(number: int, spans: list[Span]) -> Any:
        whole = entrants[number]
        formula = pretreated(whole.formula, whole.pretreatment, spans)
        cut = replace(whole, formula=formula, pretreatment=None)
        design = study_of(cut.treated, data, cut.options, one_hot=cut.method.one_hot).design
        check_comparable([(cut.label, d, None) for d in (design, prepared[0][number].design)])
        return _fitted(cut, [MemoryStudy(design, cut.options, prepared[0][number].folds)])

    return Comparison(*with_ranges(labelled, ranges, refit))


def _fitted(entrant: _Entrant, studies: list[MemoryStudy]) -> Any:
    try:
        if issubclass(entrant.result, Classifier):
            return fitted(entrant.result, class_analyses(studies[0], entrant.method, {}))
        if isinstance(entrant.method, Generalized):
            return GeneralizedResult([generalized_analysis(studies[0], entrant.method)])
        fit = fit_study(entrant.result, entrant.method, *studies)
        for analysis in view_of(fit).analyses:
            nested(analysis)
    except ShrinkstatsError as error:
        raise type(error)(f"{entrant.label}: {error}") from None
    return fit


def _studies(
    entrants: list[_Entrant], data: pd.DataFrame, only: int | None, seed: Study | None
) -> list[MemoryStudy]:
    """Give each entrant a study, all on the same folds, and shared wherever they would be equal.

    ``seed`` is the first entrant's study, if that has been made.
    """
    designs: dict[tuple[str, str, bool], Design] = {}
    each: list[Design] = []
    for entrant in entrants:
        terms, one_hot = (
            (entrant.treated, repr(entrant.options.unpenalized)),
            entrant.method.one_hot,
        )
        if (*terms, one_hot) not in designs:
            prepare = partial(study_of, one_hot=one_hot, response=entrant.response, only=only)
            study = seed if seed and not each else prepare(terms[0], data, entrant.options)
            design = study.design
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


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _specs(methods: Any) -> list[Any]:
    return [methods] if _is_pair(methods) else _listed(methods)


def _is_pair(spec: Any) -> bool:
    return isinstance(spec, list | tuple) and len(spec) == 2 and isinstance(spec[1], Mapping)
