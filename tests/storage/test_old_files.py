"""Every release's saved models still open whole, and give what they gave."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from tests.simulate import assert_close
from tests.storage.families import NAMES
from tests.storage.make_models import MODELS, as_json, outputs, outputs_of_rows

FILES = sorted(MODELS.glob("*/*.model"))


def document(path):
    return json.loads(zipfile.ZipFile(path).read("model.json"))


def method_of(path):
    return path.name.split(".")[0]


def rounded_labels(table):
    """Make a frame, without the last digits of the penalties among its labels."""
    index = [re.sub(r"\d+\.\d+", lambda m: f"{float(m[0]):.9g}", each) for each in table["index"]]
    return pd.DataFrame(table["data"], index, table["columns"])


def assert_same(actual, expected):
    if isinstance(expected, dict) and "columns" in expected:
        expected, actual = rounded_labels(expected), rounded_labels(actual)
        pd.testing.assert_frame_equal(actual[expected.columns], expected, rtol=1e-9, atol=2e-12)
    else:
        pd.testing.assert_frame_equal(
            *(pd.json_normalize({"value": value}) for value in (actual, expected)), rtol=1e-9
        )


def drop_corrected_errors(fit, found, expected):
    """Set aside the coefficients' errors that 0.1.0 had wrong, once their new kind is checked."""
    if isinstance(fit, ss.FactorResult) and not np.any(fit.ncomp):
        # They were 0, with intervals of [0, 0].
        assert fit.bse.isna().all(axis=None)
    elif isinstance(fit, ss.RidgeResult):
        # They were about the posterior's own centre, and held the prior's shift of all the levels.
        old, numeric = rounded_labels(expected["conf_int"]), ["x0", "scale(x1)", "x2", "I(x3^2)"]
        assert_close(fit.posterior().interval().loc[numeric], old.loc[numeric])
        assert_close(fit.conf_int().mean(axis=1), fit.params)
        found.pop("posterior", None)
    else:
        return
    for name in ("bse", "conf_int", "cov_params", "tidy"):
        del found[name]


def test_every_released_method_has_saved_models_with_and_without_rows():
    kinds = {(method_of(path), document(path)["rows"] is not None) for path in FILES}
    schemas = [json.loads(path.read_text()) for path in MODELS.glob("*/schema.json")]
    released = {"johansen"}.union(*(schema["records"].keys() & NAMES for schema in schemas))
    assert kinds == {(name, rows) for name in released for rows in (True, False)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_saved_model_gives_what_it_gave(path):
    fit, new = ss.load(path), pd.read_csv(path.with_name("new.csv"), index_col=0)
    expected = json.loads(path.with_name("expected.json").read_text())[method_of(path)]
    found = outputs(fit, new)
    if document(path)["rows"] is not None:
        found |= outputs_of_rows(fit, new)
        assert found.keys() >= expected.keys()
    drop_corrected_errors(fit, found, expected)
    if "validate" in expected:  # it has since gained two tests
        found["validate"] = found["validate"].drop(["bias_pvalue", "slope_pvalue"])
    for name in found.keys() & expected.keys():
        try:
            assert_same(as_json(found[name]), expected[name])
        except AssertionError as error:
            raise AssertionError(f"{name}: {error}") from None
