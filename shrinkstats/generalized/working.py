"""A generalised fit as the weighted ridge regression of its last Newton step.

That regression has the same coefficients, and its error variance is known, so its leverage is the
fit's and its posterior is Laplace's approximation.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import scipy

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.memory_study import MemoryStudy, independent_units
from shrinkstats.analysis.robust import saved_sandwich
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import EPS, Floats
from shrinkstats.formula.aliases import redundant_sums
from shrinkstats.generalized.newton import DivergenceError
from shrinkstats.generalized.parts import fitted_link, training_set
from shrinkstats.generalized.reading import outcomes_of
from shrinkstats.inference.influence import ridge_leverage
from shrinkstats.inference.linear_spreads import LeastSquaresSpread, RidgeSpread, Sandwich
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.inference.targets import Coordinates
from shrinkstats.methods.ridge import Ridge
from shrinkstats.methods.sparse.columnwise import Columnwise
from shrinkstats.notes import Note
from shrinkstats.problem import Geometry
from shrinkstats.validation.plan import Model

_OVERDISPERSED = 0.05
# So many degrees of freedom make a t law normal to eight digits.
_NORMAL = 1e9
# The logit of the share of signal, as for plain ridge.
_LOGITS = np.arange(-25.0, 20.0, 0.1)
_NEGLIGIBLE = 1e-7
_LEAST_FACTOR = 1e-12  # as good as no penalty
_KNOTS = np.logspace(1.5, -1.5, 7)


@dataclass(frozen=True, eq=False)
class Laplace:
    """What the errors rest on. ``dispersion`` is 1 unless the counts show that it is larger.

    ``shortfall`` holds some log δ, and how far the regression's marginal deviance is off at each.
    """

    geometry: Geometry
    sandwich: Sandwich | Note | None
    dispersion: float
    shortfall: Floats


@dataclass(frozen=True, eq=False)
class KnownVariance(RidgePosterior):
    """The posterior of ridge regression when the error variance is ``dispersion``."""

    dispersion: float = 1.0

    @classmethod
    def over_deltas(cls, whole: Geometry, dispersion: float, shortfall: Floats) -> Self:
        """Integrate δ out, taking any share of signal as equally likely."""
        deltas = np.exp(_LOGITS) * (np.sum(whole.d**2) or 1.0) / whole.dof
        deviance = _marginal_deviances(whole, deltas, dispersion)
        deviance += np.interp(np.log(deltas), shortfall[0], shortfall[1])
        weights = scipy.special.softmax(-deviance / 2 - 2 * np.logaddexp(_LOGITS / 2, -_LOGITS / 2))
        kept = weights > _NEGLIGIBLE
        return cls(whole, deltas[kept], weights[kept] / weights[kept].sum(), dispersion=dispersion)

    @property
    def dof(self) -> float:
        """The laws are normal."""
        return _NORMAL

    @cached_property
    def variances(self) -> Floats:
        """The same at every δ."""
        return np.full(len(self.deltas), self.dispersion)


@dataclass(frozen=True, eq=False)
class _RobustRidge(Ridge):
    """Ridge whose errors come from a sandwich even if each row stands alone."""

    cov_type: str | None = None


def _settings(analysis: Analysis) -> Floats | None:
    return cast(Columnwise, analysis.method).settings


def delta_of(analysis: Analysis) -> float:
    """Give the ridge constant, which is 0 for the lasso."""
    return estimate(analysis).tuning.get("delta", 0.0)


@part("working_leverage")
def leverage(analysis: Analysis) -> Floats:
    """Give the diagonal of the hat matrix, taking the selection and the penalties as given."""
    working, slopes = _regression(analysis), estimate(analysis).coefficients[1:, 0]
    design, whole = working.study.design, geometry(working)
    slopes = slopes[whole.layout.penalized]
    used = (slopes != 0) | (not analysis.method.selects)
    if (settings := _settings(analysis)) is not None:
        is_bound = np.isclose(slopes, settings[1:], rtol=1e-12, atol=0).any(axis=0)
        used &= np.isfinite(settings[0]) & ~is_bound
    return design.weights * ridge_leverage(whole, design.x, delta_of(analysis), used)


def degrees_of_freedom(analysis: Analysis) -> float:
    """Give the trace of the hat matrix, without the intercept."""
    return float(leverage(analysis).sum()) - analysis.recipe.intercept


def pearson_residuals(analysis: Analysis) -> Floats:
    """Divide the residuals by the deviations that the family expects."""
    outcomes = outcomes_of(analysis)
    mean = outcomes.family.mean(fitted_link(analysis))
    variance = np.maximum(outcomes.family.variance(mean), EPS**2)
    residuals: Floats = (outcomes.y - mean) * np.sqrt(outcomes.weights / variance)
    return residuals


@part("dispersion")
def dispersion(analysis: Analysis) -> float:
    """Give Pearson's estimate of the dispersion; NaN for single trials, which cannot show any."""
    design, dof = analysis.study.design, analysis.study.n - leverage(analysis).sum()
    is_binary = design.y.shape[1] == 2 and (design.y.sum(axis=1) == 1).all()
    return np.nan if is_binary or dof < 1 else float(np.sum(pearson_residuals(analysis) ** 2) / dof)


@part("laplace")
def laplace(analysis: Analysis) -> Laplace:
    """Use the family's own variance, unless the rows have groups or vary more than it allows."""
    found, dof = dispersion(analysis), analysis.study.n - leverage(analysis).sum()
    is_overdispersed = bool(scipy.special.chdtrc(dof, found * dof) < _OVERDISPERSED)
    working, scale = _regression(analysis), found if is_overdispersed else 1.0
    if is_overdispersed and saved_sandwich(working) is None:
        working = _working(analysis, by_row=True)
    whole = geometry(working)
    return Laplace(whole, saved_sandwich(working), scale, _shortfall(analysis, whole, scale))


def spread_of(analysis: Analysis) -> LeastSquaresSpread | RidgeSpread | Note:
    """Give the errors of a ridge fit, which at δ = 0 are the classical ones."""
    found, coefficients = laplace(analysis), estimate(analysis).coefficients[:, 0]
    if isinstance(found.sandwich, Note):
        return found.sandwich
    whole, delta = found.geometry, delta_of(analysis)
    law = KnownVariance(whole, np.array([delta]), np.ones(1), dispersion=found.dispersion)
    if choice(analysis).rule is not None:
        law = KnownVariance.over_deltas(whole, found.dispersion, found.shortfall)
    if law.is_classical:
        return LeastSquaresSpread(coefficients, law, found.sandwich)
    pinned = Coordinates.pinning(whole, redundant_sums(analysis.recipe.layout)).pinned
    return RidgeSpread(coefficients, replace(law, pinned=pinned), found.sandwich, delta)


def _marginal_deviances(whole: Geometry, deltas: Floats, dispersion: float) -> Floats:
    lost = 1.0 / (1.0 + whole.d[:, None] ** 2 / deltas)
    deviances: Floats = whole.z[:, 0] ** 2 @ lost / dispersion - np.log(lost).sum(axis=0)
    return deviances


def _shortfall(analysis: Analysis, whole: Geometry, dispersion: float) -> Floats:
    """Refit around the likely δ. One regression alone makes it too large for wide binary data."""
    none = np.zeros((2, 1))
    if choice(analysis).rule is None or not len(whole.d):
        return none
    deltas = KnownVariance.over_deltas(whole, dispersion, none).typical_delta * _KNOTS
    try:
        refitted = training_set(analysis).marginal_deviances(deltas, dispersion)
    except DivergenceError:
        return none
    gaps = refitted - _marginal_deviances(whole, deltas, dispersion)
    return np.array([np.log(deltas), gaps - gaps[0]])[:, ::-1]


@part("working_regression")
def _regression(analysis: Analysis) -> Analysis:
    """Keep the regression, so that the leverage and the errors share its decomposition."""
    return _working(analysis, by_row=False)


def _working(analysis: Analysis, by_row: bool) -> Analysis:
    """Set up the regression. With ``by_row``, its errors are robust even without groups."""
    design, outcomes, eta = analysis.study.design, outcomes_of(analysis), fitted_link(analysis)
    mean, fit = outcomes.family.mean(eta), estimate(analysis)
    variance = np.maximum(outcomes.family.variance(mean), EPS)
    response = eta - outcomes.offset + (outcomes.y - mean) / variance
    extras: dict[str, Any] = {k: v for k, v in design.extras.items() if k == "time"}
    units = independent_units(design, analysis.options)
    if units.max() + 1 < len(units):
        extras["groups"] = units
    extras["weights"] = outcomes.weights * variance
    alone = replace(
        design.recipe.responses[0], names=None, levels=None, separate=False, indicator=False
    )
    recipe = replace(design.recipe, responses=[alone], states={})
    design = replace(design, recipe=recipe, y=response[:, None], offset=None, extras=extras)
    scales = np.where(fit.divisors > 0, fit.divisors, 1.0)
    if (settings := _settings(analysis)) is not None:
        scales[~recipe.unpenalized] *= np.sqrt(settings[0].clip(_LEAST_FACTOR, 1 / _LEAST_FACTOR))
    divisors = dict(zip(recipe.names, scales, strict=True))
    options = replace(
        analysis.options, standardize=divisors, cv=False, select=None, split=None, strata=None,
        repeats=1, groups=extras.get("groups", False), weights=extras["weights"],
    )  # fmt: skip
    delta = delta_of(analysis)
    method = _RobustRidge(delta, cov_type="CR3" if delta else "cluster") if by_row else Ridge(delta)
    model = Model(method, slice(0, 1), standardize_y=False)
    return Analysis(MemoryStudy(design, options), recipe, options, model)
