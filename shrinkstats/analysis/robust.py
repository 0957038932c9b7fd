"""The errors of linear fits, which allow for groups, replicates and time unless told otherwise."""

from dataclasses import replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.jackknife import deletions
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.posterior import (
    coordinates,
    integrated_posterior,
    posterior_at,
    posterior_law,
)
from shrinkstats.analysis.priors import (
    fitted_delta,
    models_groups,
    named_columns,
    prior_geometry,
)
from shrinkstats.analysis.units import Units, has_groups, units_of
from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.inference.clusters import Clusters
from shrinkstats.inference.linear_spreads import LeastSquaresSpread, RidgeSpread, Sandwich
from shrinkstats.inference.serial import cosine_root, serial_root
from shrinkstats.methods.covariance import CLUSTERED, POWERS, SERIAL
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.ridge import Ridge
from shrinkstats.notes import Note, note
from shrinkstats.problem import Blocks
from shrinkstats.problem.blocks import stack_factor

# With this share of the rows' dimensions, X'X and a sandwich together give the rows away.
_REVEALING_RANK = 0.75
_LEAST_DELTA = 1e-6  # of the largest eigenvalue
_WINDOW = 2_000


def sandwich(analysis: Analysis) -> Sandwich | Note | None:
    """Give the sandwich; None if the rows are taken as independent; or why it cannot be had."""
    return saved_sandwich(analysis) if analysis.source is None else _sandwich(analysis)


def linear_spread(analysis: Analysis) -> LeastSquaresSpread | RidgeSpread | Note:
    """Give the errors of least squares or ridge, or the reason why there are none."""
    found, fit = sandwich(analysis), estimate(analysis)
    if isinstance(found, Note):
        return found
    law = posterior_law(analysis, None) if analysis.method.shrinks else posterior_at(analysis, 0.0)
    if law.is_classical:
        return LeastSquaresSpread(fit.coefficients[:, 0], law, found)
    # Random intercepts and wiggles alone leave an unpenalized term the errors of a mixed model.
    confounded = bool((named_columns(analysis) & ~analysis.recipe.unpenalized).any())
    return RidgeSpread(fit.coefficients[:, 0], law, found, fitted_delta(analysis), confounded)


@part("sandwich")
def saved_sandwich(analysis: Analysis) -> Sandwich | Note | None:
    """Reduce the sandwich to what a saved model may keep."""
    found, spread = _sandwich(analysis), linear_spread(analysis)
    if not isinstance(found, Sandwich) or isinstance(spread, Note):
        return found
    if found.root.shape[1] >= _REVEALING_RANK * analysis.study.n:
        return note("errors_withheld")
    every = np.arange(1 + analysis.recipe.n_columns)
    return found.anonymous(np.hstack([spread.dof(every[k]) for k in slices(len(every), _WINDOW)]))


@part("sandwich_of_rows")
def _sandwich(analysis: Analysis) -> Sandwich | Note | None:
    kind = getattr(analysis.method, "cov_type", None)
    if analysis.recipe.filling is not None:
        return _refilled_sandwich(analysis, kind)
    if kind == "nonrobust" or models_groups(analysis):
        return None
    units = units_of(analysis)
    is_clustered = units.kind in ("group", "sample") or has_groups(analysis)
    if kind is None and not is_clustered:
        if not (isinstance(analysis.study, MemoryStudy) and analysis.study.is_a_series):
            return None
        kind = "EWC"
    delta = _residual_delta(analysis, units)
    kind = kind or ("cluster" if delta == 0 else "CR3")
    if kind not in CLUSTERED:
        if units.kind == "fold":
            return note("errors_need_rows", kind=kind)
        units = Units(units.rows, np.arange(analysis.study.n), "row")
    if units.number < 2:
        return note("one_cluster")
    basis, y, constant, labels = _canonical_rows(analysis, units)
    d, n_free = prior_geometry(analysis).d, prior_geometry(analysis).layout.n_free
    kept = np.concatenate([np.ones(n_free), d**2 / (d**2 + delta)])
    clusters = Clusters.of(basis, kept, y, labels, POWERS[kind], constant * (kind == "cluster"))
    if kind == "EWC":
        root = cosine_root(_by_time(analysis, clusters.scores))
        return Sandwich(kind, "row", units.number, _short(root), clusters.decided, float(len(root)))
    if kind == "cluster" or delta > 0:
        return Sandwich(
            kind, units.kind, units.number, _short(clusters.scores), clusters.decided, clusters
        )
    return _plain_sandwich(analysis, kind, units, clusters)


def _refilled_sandwich(analysis: Analysis, kind: str | None) -> Sandwich | Note:
    """Measure the noise by a jackknife that fills the gaps again without each unit."""
    if kind in SERIAL or analysis.recipe.blocks:
        return note("no_errors_with_gaps")
    design, units = analysis.study.design, units_of(analysis)
    delta = _residual_delta(analysis, units)
    model = replace(analysis.model, method=Ridge(delta=delta))
    if (found := deletions(analysis, model, Grid({"delta": np.array([delta])}))) is None:
        return note("one_cluster")
    # Each deletion moves the fitted values. Undoing the shrinkage gives the response's coordinates.
    moved = (found.root[0, :, :1] + found.root[0, :, 1:] @ design.x.T) * np.sqrt(design.weights)
    basis = _canonical_rows(analysis, Units(units.rows, np.arange(len(design.x)), "row"))[0]
    d, n_free = prior_geometry(analysis).d, prior_geometry(analysis).layout.n_free
    root = moved @ basis * np.concatenate([np.ones(n_free), 1 + delta / d**2])
    dof = min(found.deletions - 1.0, posterior_at(analysis, delta).dof) or np.nan
    return Sandwich("refilled", units.kind, units.number, _short(root), root[:0], dof)


def _plain_sandwich(analysis: Analysis, kind: str, units: Units, clusters: Clusters) -> Sandwich:
    """Apply the factors and the degrees of freedom that statsmodels and R's sandwich use."""
    n, count, root = analysis.study.n, units.number, clusters.scores
    dof = posterior_at(analysis, 0.0).dof or np.nan
    if kind == "HAC":
        root = serial_root(_by_time(analysis, root), getattr(analysis.method, "maxlags", None))
    elif kind in ("HC1", "CR1"):
        root = root * np.sqrt(count / (count - 1) * (n - 1) / dof)
    dof = count - 1.0 if kind in CLUSTERED else dof
    return Sandwich(kind, units.kind, count, _short(root), clusters.decided, dof)


def _by_time(analysis: Analysis, scores: Floats) -> Floats:
    """Put the rows' scores in any declared order, adding up those of one time."""
    study = analysis.study
    if not isinstance(study, MemoryStudy) or study.times is None:
        return scores
    order = np.argsort(study.times)
    return np.add.reduceat(scores[order], np.unique(study.times[order], return_index=True)[1])


def _short(root: Floats) -> Floats:
    """Give at most a square of rows with the same cross-products."""
    return stack_factor(root[:0], root)


def _residual_delta(analysis: Analysis, units: Units) -> float:
    """Give the δ of the ridge fit whose residuals measure the noise, and so hold little signal."""
    method, whole = analysis.method, prior_geometry(analysis)
    if not method.shrinks or (not method.selects and posterior_law(analysis, None).is_classical):
        return 0.0
    delta = integrated_posterior(analysis).typical_delta
    if not method.selects:
        delta = min(delta, fitted_delta(analysis))
    # Leaving a unit out of a fit that passes through it divides one tiny number by another.
    can_memorise = len(whole.d) + whole.layout.n_free >= units.number
    eigenvalues = whole.d**2 if len(whole.d) else np.ones(1)
    return max(delta, _LEAST_DELTA * float(eigenvalues[0 if can_memorise else -1]))


def _canonical_rows(analysis: Analysis, units: Units) -> tuple[Floats, Floats, Floats, Ints]:
    """Give the orthonormal basis of the free columns and U, then y, the constant and units.

    Rotating a unit's rows changes nothing, so large units are first reduced to triangles.
    """
    blocks, whole = Blocks(units.rows, units.labels), prior_geometry(analysis)
    if whole.layout.intercept and blocks.worth_pooling(exact=True):
        blocks = blocks.factored
    layout, root = whole.layout, coordinates(analysis).free_root
    to_left, bases, others = whole.inverse_scale[:, None] * whole.directions / whole.d, [], []
    # The geometry has another origin than the working rows, whose first column is the constant.
    moved = np.zeros(layout.x.stop)
    moved[int(layout.intercept) :] = (blocks.layout.x_shift - layout.x_shift)[layout.order]
    for rows in blocks.windows(np.arange(blocks.n_rows)):
        x = rows[:, : layout.x.stop] + rows[:, :1] * moved
        free = x[:, : layout.n_free]
        left = (x[:, layout.x] - free @ whole.x_regression) @ to_left
        bases.append(np.hstack([free @ root, left]))
        others.append(rows[:, [layout.y.start + analysis.model.responses.start, 0]])
    y, constant = np.vstack(others).T
    if not layout.intercept:
        constant = np.sqrt(blocks.source.weights) * (units.kind != "fold")
    mean_weight = blocks.weights.sum() / blocks.counts.sum()
    return np.vstack(bases), y, constant / np.sqrt(mean_weight), blocks.labels
