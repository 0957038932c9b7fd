"""A new method is its file, its function and a line in the catalogue, and starts out safe."""

import importlib
import inspect
import pkgutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import shrinkstats as ss
import tests
from shrinkstats.api.catalogue import CATALOGUE, KINDS, REGRESSIONS
from shrinkstats.api.fitting import fit
from shrinkstats.methods.base import SHORTCUTS, Factors, Method
from shrinkstats.methods.pls import PLS
from shrinkstats.methods.ridge import Ridge
from shrinkstats.problem import Path as CoefficientPath
from tests.methods.battery import Battery
from tests.simulate import assert_close, table


def descendants(base):
    return {kind for child in base.__subclasses__() for kind in (child, *descendants(child))}


def import_all(package, wanted=""):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if wanted in module.name:
            importlib.import_module(module.name)


def test_every_method_is_in_the_catalogue():
    import_all(ss)
    ours = {kind for kind in descendants(Method) if kind.__module__.startswith("shrinkstats.")}
    ours = {kind for kind in ours if not kind.__name__.startswith("_")}
    concrete = {kind for kind in ours if not inspect.isabstract(kind) and hasattr(kind, "name")}
    assert concrete == {method for method, _ in KINDS.values()}


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_method_has_its_own_words_and_a_public_function(name):
    entry = CATALOGUE[name]
    assert {"name", "title", "phrase"} <= vars(entry.method).keys()
    assert getattr(ss, name) is entry.function
    assert {name, entry.result.__name__} <= set(ss.__all__)


def test_every_regression_passes_the_battery():
    import_all(tests, "battery")
    assert {kind.method for kind in descendants(Battery)} >= {
        entry.function for entry in REGRESSIONS.values()
    }


@dataclass(frozen=True, eq=False)
class Screened(PLS):
    """One PLS factor on the three best columns: it has factors, selects, and does not rotate."""

    name, title, phrase = "screened", "Screened PLS", "screened PLS"
    selects = "columns"

    def factors(self, problem, chosen):
        covariance = problem.sxy[:, :, 0]
        third = np.sort(np.abs(covariance))[:, [-3]]
        weights = (covariance * (np.abs(covariance) >= third))[:, None]
        weights /= np.linalg.norm(weights, axis=2, keepdims=True)
        lengths = np.sqrt((weights * problem.product(weights)).sum(axis=2, keepdims=True))
        return Factors((weights / lengths).mT, weights.mT)

    def path(self, problem, grid):
        rotation = self.factors(problem, grid).rotation
        coefficients = rotation @ (rotation.mT @ problem.sxy)
        count = np.tile(grid["ncomp"].clip(max=1), (problem.n_sets, 1))
        kept = coefficients[:, :, None] * count[:, None, :, None]
        return CoefficientPath(kept, details={"ncomp": count})


@dataclass(frozen=True, eq=False)
class ScreenedTerms(Screened):
    selects = "terms"


class ScreenedResult(ss.FactorResult, ss.SparseResult):
    pass


def screened(data, formula="y ~ .", method=Screened, **options):
    return fit(ScreenedResult, method(1), formula, data, {"standardize": False} | options)


@pytest.mark.parametrize("parent", [PLS, Ridge])
def test_no_shortcut_is_inherited(parent):
    child = type("Child", (parent,), {})
    assert any(getattr(parent, name) != getattr(Method, name) for name in SHORTCUTS)
    assert all(getattr(child, name) == getattr(Method, name) for name in SHORTCUTS)


def test_a_new_method_is_validated_as_literal_refits_are():
    data, folds = table(24, 80), np.arange(24) % 4
    errors = [
        screened(data[folds != k], cv=False).predict(data[folds == k]) - data["y"][folds == k]
        for k in range(4)
    ]
    result = screened(data, cv=folds)
    assert_close(result.rmse_cv, np.sqrt(np.mean(np.concatenate(errors) ** 2)))
    assert np.isnan(result.orthogonality().expected)


def test_a_result_can_have_factors_and_a_selection(tmp_path):
    result = screened(table(40, 8), cv=4)
    assert result.selected == list(result.params.index[1:][result.params[1:] != 0])
    assert result.scores.shape == (40, 1)
    assert_close(result.stability(10).sum(), 3.0)
    assert set(result.split_inference().table.index) > {"Intercept"}
    assert "3 of 8" in result.summary().as_text()
    result.report(tmp_path / "fit.html")
    with pytest.raises(ss.UnavailableError, match="catalogue"):
        result.save(tmp_path / "fit.model")


def test_whole_terms_are_selected_under_their_own_names():
    result = screened(table(40, 3), "y ~ poly(x0, 3) + x1", ScreenedTerms, cv=4)
    assert "poly(x0, 3)" in result.selected
    assert set(result.stability(4).index) == {"poly(x0, 3)", "x1"}


def test_users_type_checkers_see_the_members_types(tmp_path):
    pytest.importorskip("mypy")
    script = tmp_path / "user.py"
    script.write_text(
        "from typing import assert_type\n"
        "import pandas as pd\n"
        "import shrinkstats as ss\n"
        "fit: ss.RidgeResult = ss.ridge('tox ~ .', ss.datasets.wastewater())\n"
        "assert_type(fit.params, pd.Series)\n"
        "assert_type(fit.rsquared_cv, float)\n"
        "assert_type(fit.conf_int(), pd.DataFrame)\n"
        "assert_type(fit.posterior().summary(), ss.Summary)\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(script)]
    checked = subprocess.run(command, cwd=Path(tests.__file__).parents[1], capture_output=True)
    assert checked.returncode == 0, checked.stdout
