"""The S-plot (Wiklund and others 2008): how strongly and closely predictors follow a factor."""

from typing import Any

import numpy as np

from shrinkstats.analysis.factors import factor_model
from shrinkstats.arrays import ratio
from shrinkstats.display.plots import points
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.points import Cloud, Tag
from shrinkstats.plots.predictors import factor_numbers
from shrinkstats.results.view import view_of

_TAGS_A_SIDE = 4


def s_plot(fit: Any, factor: int = 1) -> Chart:
    """Chart each scaled predictor's covariance with a factor's scores against its correlation."""
    (number,) = factor_numbers([factor], fit.ncomp, default=1)
    design, scores = view_of(fit).analysis.study.design, fit.scores[number].to_numpy()
    shares = design.weights / design.weights.sum()
    x = design.x - design.recipe.intercept * (shares @ design.x)
    if (free := factor_model(view_of(fit).analysis).covariates) is not None:
        x = x[:, ~free.columns] - x[:, free.columns] @ free.x_slopes
    variance = shares @ scores**2
    covariance = fit.loadings[number].to_numpy() * variance
    correlation = ratio((shares * scores) @ x, np.sqrt(shares @ x**2) * np.sqrt(variance))
    cloud = Cloud(covariance, correlation)
    order = np.argsort(covariance * np.abs(correlation), kind="stable")
    ends = dict.fromkeys(np.ravel([order[::-1][:_TAGS_A_SIDE], order[:_TAGS_A_SIDE]], order="F"))
    named = [Tag(covariance[j], correlation[j], str(fit.loadings.index[j])) for j in ends]
    labels = (f"Covariance with factor {number}", f"Correlation with factor {number}")
    return Chart(
        "S-plot",
        lambda ax: points.score_map(ax, [cloud], labels, tags=named),
        f"Each predictor's covariance and correlation with the scores of factor {number}. Those in "
        "the upper right and lower left corners follow it both strongly and closely.",
    )
