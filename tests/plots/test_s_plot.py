import numpy as np
import pytest
from matplotlib.figure import Figure

import shrinkstats as ss
from tests.simulate import assert_close, predictors, table


@pytest.mark.parametrize("factor", [1, 2])
def test_the_s_plot_draws_covariances_against_correlations(factor):
    data = table(40, 12)
    fit, x = ss.opls("y ~ .", data, ncomp=3, standardize="pareto"), predictors(data)
    ax = fit.plot.s_plot(factor, ax=Figure().subplots())
    scores, scaled = fit.scores[factor], x / np.sqrt(x.std(ddof=0))
    expected = np.column_stack([scaled.apply(scores.cov, ddof=0), x.corrwith(scores)])
    assert_close(np.asarray(ax.collections[0].get_offsets()), expected)


def test_the_s_plot_needs_factors():
    with pytest.raises(ss.UnavailableError, match="latent factors"):
        ss.ridge("y ~ .", table(20, 3)).plot.s_plot()
