"""A small fit of every method to simulated data, and what each must give after loading."""

import numpy as np
import pandas as pd

import shrinkstats as ss
from tests.simulate import table

TERMS = "x0 + scale(x1) + x2 + I(x3^2) + site"


def simulated(n=40, seed=0):
    data, random = table(n, 4, seed, responses=("y", "z")), np.random.default_rng(seed + 1)
    data["site"] = np.array(["north", "east", "west"])[np.arange(n) % 3]
    data["kind"] = np.where(data["y"] > data["y"].median(), "high", "low")
    data["w"] = random.uniform(0.5, 2, n)
    data.loc[3, "x2"] = np.nan
    return data.set_axis([f"sample {seed}-{row}" for row in range(n)])


def walks():
    steps = np.random.default_rng(0).standard_normal((80, 3))
    trend = steps[:, 0].cumsum()
    days = pd.DatetimeIndex(pd.date_range("2020-01-01", periods=80), freq=None)
    return pd.DataFrame({"a": trend + steps[:, 1], "b": 2 * trend + steps[:, 2]}, days)


DATA, NEW = simulated(), simulated(6, seed=5)
CALLS = {
    "ols": (f"y ~ {TERMS}", {"weights": "w"}),
    "ridge": (f"log(y + 9) ~ {TERMS}", {"unpenalized": "x0"}),
    "lsrr": ("y ~ x0 + x1 + x2 + offset(x3)", {}),
    "pcr": ("y + z ~ starts_with('x')", {}),
    "pls": ("y + z ~ msc(starts_with('x')) + poly(w, 2)", {"standardize": False}),
    "continuum": (f"y ~ {TERMS}", {"gamma": [0.5, 1, 2], "ncomp": range(1, 3)}),
    "lasso": (f"y ~ {TERMS}", {"select": "1se"}),
    "elastic_net": ("y ~ x0 + x1 + bs(x2, df=4)", {"delta": 1, "lam": np.array([0.1, 1, 10])}),
    "best_subset": (f"y ~ {TERMS}", {}),
    "group_lasso": ("y ~ block(x0 + x1) + poly(x2, 2) + site", {"penalty_factor": {"site": 2}}),
    "opls": (f"y ~ {TERMS}", {"ncomp": [2, 3]}),
    "spls": (f"y + z ~ {TERMS}", {"keep": [2, 4]}),
    "rrr": (f"y + z ~ {TERMS}", {"estimator": "ml"}),
    "pcovr": ("y + z ~ x0 + x1 + x2", {"alpha": 0.5}),
    "curds_whey": ("y + z ~ x0 + x1 + x2", {}),
    "plsda": (f"kind ~ {TERMS}", {}),
    "simca": ("kind ~ scale(x0) + x1 + x2 + x3", {}),
    "pca": ("~ scale(x0) + x1 + x2 + x3 + y", {"ncomp": [1, 2]}),
}
NAMES = [*CALLS, "johansen"]

# Members that need no training rows, with their arguments if they are methods.
WITHOUT_ROWS = {
    **dict.fromkeys(
        [
            *("params", "params_std", "bse", "tvalues", "pvalues", "tuning", "path", "nobs"),
            *("rsquared", "rsquared_adj", "rsquared_cv", "rsquared_nested", "df_resid", "aic"),
            *("shrinkage_factors", "loadings", "x_weights", "vip", "components", "ncomp"),
            *("selectivity_ratio", "selected", "entry_order", "subsets", "canonical_correlations"),
            *("cv_table", "balanced_error_nested", "tests", "beta", "gamma", "lag_criteria"),
        ]
    ),
    **dict.fromkeys(["summary", "conf_int", "cov_params", "posterior", "orthogonality"], ()),
    **dict.fromkeys(["outliers", "validate"], (NEW,)),
    "contributions": (NEW[:1],),
    **dict.fromkeys(["tidy", "glance", "confusion", "acceptance"], ()),
    **dict.fromkeys(["predict", "transform", "predict_proba", "membership", "distances"], (NEW,)),
}


def fitted(name):
    if name == "johansen":
        return ss.johansen("a + b", walks())
    formula, options = CALLS[name]
    return getattr(ss, name)(formula, DATA, cv=4, **options)


def answers(fit):
    """Evaluate every member that the fit has and that needs no rows."""
    found = {"repr": repr(fit)}
    for name, arguments in WITHOUT_ROWS.items():
        if hasattr(type(fit), name):
            member = getattr(fit, name)
            found[name] = member if arguments is None else member(*arguments)
    if hasattr(fit, "get_prediction"):
        found["intervals"] = fit.get_prediction(NEW).summary_frame()
        found["wide intervals"] = fit.get_prediction(NEW).summary_frame(alpha=0.001)
    return found


def assert_identical(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for key in expected:
            assert_identical(actual[key], expected[key])
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(actual, expected, check_exact=True)
    else:
        assert repr(actual) == repr(expected)
