"""In a file from 0.1.0, signs between selectors keep the meaning that they had there.

That release wrote the file, with data=True, from ridge on the first 12 rows of Tecator.
"""

from pathlib import Path

import numpy as np
import pytest

import shrinkstats as ss

OLD = "fat ~ diff(cols(850, 855) + cols(856, 861)) + snv(cols(860, 865)) - cols(864, 865)"
SAME = "fat ~ diff(I(cols(850, 855) + cols(856, 861))) + snv(cols(860, 865))"


@pytest.mark.filterwarnings("ignore:Subtracting")
def test_old_signs_are_arithmetic_and_remove_no_channel(tmp_path):
    ss.load(Path(__file__).with_name("signs_0.1.0.shrink")).save(tmp_path / "again", data=True)
    loaded = ss.load(tmp_path / "again")
    expected = ss.ridge(SAME, ss.datasets.tecator().iloc[:12], delta=1)
    assert loaded.model.formula == OLD
    np.testing.assert_allclose(loaded.model.exog, expected.model.exog, atol=1e-12)
    for fit in (loaded.refit(), loaded.refit(weights=np.ones(12))):
        np.testing.assert_allclose(fit.resid, expected.resid, atol=1e-9)
