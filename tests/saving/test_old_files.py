"""Every release's saved models still open, and give what they gave."""

import json

import pandas as pd
import pytest

import shrinkstats as ss
from tests.saving.families import NAMES
from tests.saving.make_models import MODELS, as_json, outputs
from tests.simulate import assert_close

FILES = sorted(MODELS.glob("*/*.model"))


def test_every_method_has_a_saved_model():
    assert {path.stem for path in FILES} >= set(NAMES)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_gives_what_it_gave(path):
    fit, new = ss.load(path), pd.read_csv(path.with_name("new.csv"), index_col=0)
    assert fit.summary().tables
    found = outputs(fit, new)
    for name, table in json.loads(path.with_name("expected.json").read_text())[path.stem].items():
        expected, actual = pd.DataFrame(**table), pd.DataFrame(**json.loads(as_json(found[name])))
        pd.testing.assert_frame_equal(actual[expected.columns], expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("path", sorted(MODELS.glob("*/ridge.model")), ids=lambda p: p.parent.name)
def test_saved_rows_can_be_fitted_again(path):
    fit = ss.load(path)
    again = fit.at(delta=fit.delta)
    assert_close(again.params, fit.params)
    assert_close(again.rmse_cv, fit.rmse_cv)
