"""Charts along the tuning parameters: errors, coefficient paths, and the continuum."""

from functools import partial
from typing import Any

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate, facts
from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.display.plots import curves
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.scales import Scale
from shrinkstats.errors import DataError, OptionError, UnavailableError
from shrinkstats.formula import as_frame
from shrinkstats.methods.continuum import Continuum
from shrinkstats.notes.rules import rule_name
from shrinkstats.plots.sweeps import Sweep, sweep_of, with_method, words
from shrinkstats.results.base import Result
from shrinkstats.results.new_rows import weights_of
from shrinkstats.results.view import view_of
from shrinkstats.validation.crossval import Errors

_ALL_NAMED, _MOST_NAMED, _MOST_PATHS, _MOST_CURVES = 12, 7, 500, 5


def require_folds(analysis: Analysis) -> None:
    """Refuse a plot of held-out errors if there are none."""
    if analysis.options.cv is False:
        raise UnavailableError("This plot needs cross-validation, which cv=False turned off.")


def cv(fit: Result, along: str | None = None, test: Any = None) -> Chart:
    """Chart the cross-validated error: a curve, or a surface for two parameters."""
    require_folds(view_of(fit).analysis)
    sweep = sweep_of(view_of(fit).analysis)
    free = (
        sweep.varied[: 2 if test is None else 1]
        if along is None
        else [_varied_parameter(sweep, along)]
    )
    rows = sweep.through_choice(free)
    error, se, measure = _rmse(fit, sweep.errors(), "RMSECV" if test is None else "RMSE")
    rule = choice(view_of(fit).analysis).rule
    how = rule_name(rule) if rule else "given"
    is_one_of_several = len(fit.responses) < len(view_of(fit).analysis.response_names)
    label = f"{sweep.describe(free)} ({'chosen jointly' if rule and is_one_of_several else how})"
    title = f"Cross-validation{sweep.held(free)}"
    against = " and the ".join(words(name)[0] for name in free)
    caption = f"Cross-validated error against the {against}{sweep.held(free)}"
    if len(free) == 1:
        scale, chosen = _scale(sweep, free[0], rows), int(np.searchsorted(rows, sweep.chosen))
        outside = None if test is None else _test_errors(fit, sweep, rows, test)
        return Chart(
            title,
            lambda ax: curves.error_curve(
                ax, scale, error[rows], se[rows], chosen, label, measure, outside
            ),
            f"{caption}, ± one standard error. The dashed line marks the fit."
            + " The test set's error took no part in the choice." * (test is not None),
        )
    (xs, across), (ys, up) = (np.unique(sweep.grid[n][rows], return_inverse=True) for n in free)
    surface = np.full((len(ys), len(xs)), np.nan)
    surface[up, across] = error[rows]
    if xs.dtype.kind == "i" and xs[0] == 0:
        surface[:, 0] = np.nanmax(surface[:, 0])
    x, y = Scale.of(_axis_name(free[0]), xs), Scale.listed(_axis_name(free[1]), ys)
    cell = [int(place[np.searchsorted(rows, sweep.chosen)]) for place in (across, up)]
    return Chart(
        f"{title}\nstar: {label}",
        lambda ax: curves.error_surface(ax, x, y, surface, cell, measure),
        f"{caption}. The star marks the fit."
        + " Blank cells were not tried." * bool(np.isnan(surface).any()),
    )


def path(one: Result, along: str | None = None) -> Chart:
    """Chart each coefficient, per standard deviation of its predictor, along one parameter."""
    sweep = sweep_of(view_of(one).analysis)
    name = sweep.varied[0] if along is None else _varied_parameter(sweep, along)
    rows = sweep.through_choice([name])
    chosen = int(np.searchsorted(rows, sweep.chosen))
    paths = (
        sweep.coefficients(rows)[:, 1:, view_of(one).column] * estimate(view_of(one).analysis).sd
    )
    moving = np.flatnonzero(paths.any(axis=0))
    sizes = np.abs(paths[:, moving])
    drawn = moving[np.lexsort([-sizes.mean(axis=0), -sizes[chosen]])][:_MOST_PATHS]
    n_named = len(drawn) if len(drawn) <= _ALL_NAMED else _MOST_NAMED
    named = dict(enumerate(view_of(one).analysis.recipe.names[drawn[:n_named]]))
    some = f" ({len(drawn)} largest of {len(moving):,})" if len(drawn) < len(moving) else ""
    scale, measure = _scale(sweep, name, rows), "Coefficient × sd of predictor"
    return Chart(
        f"Coefficient path{sweep.held([name])}{some}",
        lambda ax: curves.coefficient_paths(ax, scale, paths[:, drawn], named, chosen, measure),
        f"Coefficients, per standard deviation of their predictors, against the {words(name)[0]}"
        f"{sweep.held([name])}. The dashed line marks the fit; its largest are named.",
    )


def continuum(fit: Result) -> Chart:
    """Chart the cross-validated error of continuum regression, for a few numbers of factors."""
    analysis = view_of(fit).analysis
    require_folds(analysis)
    tuned, ncomp = choice(analysis), factor_model(analysis).rotation.shape[1]
    sweep = Sweep(analysis, tuned.grid, tuned.index, True)
    if "gamma" not in sweep.varied:
        wider = with_method(analysis, Continuum())
        grid = wider.solve(wider.method.grid)
        most = min(max(2 * ncomp, _MOST_CURVES), grid["ncomp"].max())
        sweep = Sweep(wider, grid.take(np.flatnonzero(grid["ncomp"] <= most)), 0, False)
    error, _, measure = _rmse(fit, sweep.errors())
    counts, gammas = sweep.grid["ncomp"], sweep.grid["gamma"]
    offered = np.unique(counts[counts > 0])
    if not len(offered):
        raise UnavailableError("No candidate has a factor, so there is no curve to draw.")
    spread = np.geomspace(1, max(2 * ncomp, _MOST_CURVES), _MOST_CURVES - 1).round()
    shown = np.unique(offered[np.abs(offered[:, None] - [*spread, ncomp]).argmin(axis=0)])
    values = np.unique(gammas[counts > 0])
    # A γ whose factors run out is listed only up to its last one, after which the fit is the same.
    errors = {
        int(k): error[np.argmax(counts * (counts <= k) * (gammas == values[:, None]), axis=1)]
        for k in shown
    }
    is_marked = sweep.is_own and ncomp > 0
    chosen = np.array([gammas[sweep.chosen], error[sweep.chosen]]) if is_marked else None
    return Chart(
        "From least squares through PLS to PCR",
        partial(
            curves.continuum_curves, gammas=values, errors=errors, measure=measure, chosen=chosen
        ),
        "Cross-validated error of continuum regression against γ, for several numbers of factors."
        + " The ring marks the fit." * is_marked,
    )


def _varied_parameter(sweep: Sweep, along: str) -> str:
    if along not in sweep.varied:
        listed = " or ".join(map(repr, sweep.varied))
        raise OptionError(f"along must be a parameter that was varied, {listed}, not {along!r}.")
    return along


def _axis_name(name: str) -> str:
    return words(name)[0][0].upper() + words(name)[0][1:]


def _scale(sweep: Sweep, name: str, rows: Ints) -> Scale:
    return Scale.of(_axis_name(name), sweep.grid[name][rows])


def _test_errors(fit: Result, sweep: Sweep, rows: Ints, test: Any) -> Floats:
    """Give some candidates' error on a test set, on the scale of `_rmse`."""
    view, table = view_of(fit), as_frame(test)
    analysis, columns = view.analysis, [column for _, column in view.places.values()]
    new, y = analysis.recipe.transform(table), analysis.recipe.response(table)
    if y is None:
        raise DataError(f"test needs the columns of {', '.join(analysis.recipe.response_names)}.")
    y = y[:, analysis.model.responses] - (0 if new.offset is None else new.offset[:, None])
    weights, each = weights_of(analysis, table, table, None), sweep.coefficients(rows)
    squares = np.empty((len(rows), len(columns)))
    for place, (name, j) in enumerate(zip(fit.responses, columns, strict=True)):
        if not (used := new.complete & np.isfinite(y[:, j] + weights)).any():
            raise DataError(f"No test row has both {name!r} and all its predictors.")
        errors = new.x[used] @ each[:, 1:, j].T + each[:, 0, j] - y[used, j, None]
        squares[:, place] = np.average(errors**2, axis=0, weights=weights[used])
    if len(columns) > 1:
        squares /= facts(analysis).tss / facts(analysis).total_weight
    rmse: Floats = np.sqrt(squares.mean(axis=1))
    return rmse


def _rmse(fit: Result, errors: Errors, name: str = "RMSECV") -> tuple[Floats, Floats, str]:
    """Give each candidate's error, its standard error, and their name."""
    several = len(fit.responses) > 1
    column = -1 if several else view_of(fit).column
    rmse = np.sqrt(errors.mse[:, column])
    measure = f"{name} ÷ sd, pooled over responses" if several else name
    return rmse, ratio(errors.se[:, column], 2 * rmse), measure
