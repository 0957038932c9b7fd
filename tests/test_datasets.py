import runpy
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shrinkstats import datasets

SCRIPT = Path(__file__).parents[1] / "scripts" / "simulate_datasets.py"


def test_tecator_has_evenly_spaced_wavelengths_as_headers():
    meats = datasets.tecator()
    assert meats.shape == (215, 103)
    assert list(meats.columns[:3]) == ["water", "fat", "protein"]
    wavelengths = meats.columns[3:].astype(float)
    np.testing.assert_allclose(wavelengths, np.linspace(850, 1050, 100), atol=0.005)
    assert meats.notna().all(axis=None)
    assert "note" not in meats.attrs


def test_tecator_ships_with_its_permission_note():
    note = resources.files(datasets).joinpath("tecator_permission.txt").read_text()
    assert "permission note is attached" in note


@pytest.mark.parametrize("name", ["wastewater", "qsar"])
def test_simulated_tables_say_so_and_come_from_the_script(name):
    load = getattr(datasets, name)
    assert "simulated" in load().attrs["note"]
    assert load.__doc__.startswith("Simulated")
    pd.testing.assert_frame_equal(load(), runpy.run_path(str(SCRIPT))[name]())


def test_each_call_gives_a_fresh_frame():
    changed = datasets.wastewater()
    changed.loc[0, "tox"] = -1.0
    assert (datasets.wastewater() > 0).all(axis=None)


def test_ridge_clearly_beats_least_squares_on_wastewater():
    samples = datasets.wastewater()
    x, y = samples.drop(columns="tox").to_numpy(), samples["tox"].to_numpy()
    assert samples.loc[:, "Cd":"Zn"].corr().min(axis=None) > 0.9

    def press(model):
        scaled = make_pipeline(StandardScaler(), model)
        return np.sum((y - cross_val_predict(scaled, x, y, cv=LeaveOneOut())) ** 2)

    assert press(Ridge(alpha=3)) < 0.6 * press(LinearRegression())


def test_qsar_has_two_factors_and_unmeasured_outliers():
    compounds = datasets.qsar()
    measured = compounds["activity"].notna().to_numpy()
    x = StandardScaler().fit_transform(compounds.drop(columns="activity"))
    u, d, _ = np.linalg.svd(x, full_matrices=False)
    assert d[1] > 3 * d[2]
    within = len(x) * np.sum(u[:, :2] ** 2, axis=1) > 14
    off_plane = np.sum((u[:, 2:] * d[2:]) ** 2, axis=1)
    off = off_plane > 4 * np.median(off_plane)
    assert (within.sum(), off.sum(), (within & off).sum()) == (3, 4, 1)
    assert not (measured & (within | off)).any()
