"""Values below a detection limit, as laboratories write them."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import shrinkstats as ss
from shrinkstats.errors import DataError
from shrinkstats.formula.binding import _Translator
from tests.formula.common import build, table


def substituted(term, cells):
    design = build(f"y ~ {term}", pd.DataFrame({"y": [1.0, 3, 2], "x": cells}))
    return design.x[:, 0].tolist(), design.notes[0]["count"]


@pytest.mark.parametrize(
    "cell", ["ND<10", "ND <10", "nd (<10)", "ND(10)", "<LOD (10)", "10U", "10 UJ", "<10 U", "<1e1"]
)
def test_ways_to_state_a_limit(cell):
    assert substituted("lod(x)", [cell, "12J", "<.5"]) == ([5, 12, 0.25], 2)


def test_in_a_numeric_column_the_limit_is_a_threshold():
    cells = [0, 3.5, 3.4]
    assert substituted("lod(x, limit=3.5)", cells) == ([1.75, 3.5, 1.75], 2)
    assert substituted("lod(x, 3.5, keep_measured=True)", cells) == (cells, 0)
    recipe = build("y ~ lod(x, 3.5)", {"y": [1, 3, 2], "x": cells}).recipe
    assert recipe.transform({"x": ["ND", "1", "4"]}).x[:, 0].tolist() == [1.75, 1.75, 4]


def test_among_marked_cells_a_number_is_a_measurement():
    cells = ["ND", "3.5", "3.4"]
    design = build("y ~ lod(x, 3.5)", {"y": [1, 3, 2], "x": cells})
    assert design.x[:, 0].tolist() == [1.75, 3.5, 3.4]
    assert "1 measured value below the limit" in str(design.notes[0])
    assert substituted("lod(x, 3.5, keep_measured=False)", cells) == ([1.75, 3.5, 1.75], 2)


def test_a_comma_before_three_digits_follows_the_rest_of_its_column():
    assert_allclose(substituted("lod(x)", ["4,791", "<0,5", "12"])[0], [4.791, 0.25, 12])
    doubtful = ["4,791", "<5", "12"]
    with pytest.raises(DataError, match=r'lod\(x, decimal=","\).*lod\(x, decimal="."\)'):
        substituted("lod(x)", doubtful)
    assert substituted('lod(x, decimal=",")', doubtful)[0] == [4.791, 2.5, 12]
    assert substituted('lod(x, decimal=".")', doubtful)[0] == [4791, 2.5, 12]


def test_a_point_before_three_digits_is_doubted_among_decimal_commas():
    cells = ["1.250", "<0,5", "2.000,5"]
    with pytest.raises(DataError, match=r"'1\.250' \(row 0\)"):
        substituted("lod(x)", cells)
    assert substituted('lod(x, decimal=",")', cells)[0] == [1250, 0.25, 2000.5]


def test_a_model_saved_when_all_numbers_were_kept_still_keeps_them(monkeypatch, tmp_path):
    data = table()
    with monkeypatch.context() as patch:
        patch.setattr(_Translator, "_is_numeric", lambda self, argument: False)
        ss.ols("y ~ lod(x, 3)", data).save(tmp_path / "fit", data=True)
    loaded, expected = ss.load(tmp_path / "fit"), ss.ols("y ~ x", data)
    assert_allclose(loaded.resid, expected.resid)
    assert_allclose(loaded.predict(data), expected.fittedvalues)
