"""Linear functions of labelled coefficients."""

import pandas as pd
import pytest

from shrinkstats.errors import OptionError
from shrinkstats.formula.hypotheses import linear_functions

LABELS = pd.Index(["Cu", "Cu2", "Cu:f[a, b]", "poly(x, 2)[1]", "850.5", "a - b"])


@pytest.mark.parametrize(
    ("given", "rows"),
    [
        ("Cu - 2*Cu2", [[1, -2, 0, 0, 0, 0, 0]]),
        ("-(Cu:f[a, b] + poly(x, 2)[1]) / 2 = 1e1", [[0, 0, -0.5, -0.5, 0, 0, 10]]),
        ("850.5 * 3, `a - b`", [[0, 0, 0, 0, 3, 0, 0], [0, 0, 0, 0, 0, 1, 0]]),
        ("Cu = Cu2 = 1", [[1, -1, 0, 0, 0, 0, 0], [0, 1, 0, 0, 0, 0, 1]]),
        ([{850.5: 2}, "Cu"], [[0, 0, 0, 0, 2, 0, 0], [1, 0, 0, 0, 0, 0, 0]]),
        (pd.DataFrame({"Cu2": [1.0], "Cu": [4.0]}), [[4, 1, 0, 0, 0, 0, 0]]),
    ],
)
def test_forms(given, rows):
    read = linear_functions(given, LABELS)
    assert [[*row, q] for row, q in zip(read.matrix, read.constants, strict=True)] == rows


def test_names():
    assert linear_functions({"gap": "Cu - Cu2", "one": {"Cu": 1}}, LABELS).names == ["gap", "one"]
    assert linear_functions(["Cu -Cu2", {"Cu": 1, "Cu2": -2}], LABELS).names == [
        "Cu -Cu2",
        "Cu - 2 * Cu2",
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("Cu3", "labelled 'Cu3'"),
        ("poly(x, 2)", r"Its columns are 'poly\(x, 2\)\[1\]'"),
        ("Cu * Cu2", "not a linear"),
        ("Cu / 0", "not a linear"),
        ("Cu +", "not a linear"),
        ("", "not a linear"),
        ("Cu - Cu", "no coefficient any weight"),
        ({"Cu": float("nan")}, "finite"),
        ([1, 2], "one for each of the 6"),
        (None, "as text"),
    ],
)
def test_refusals(given, message):
    with pytest.raises(OptionError, match=message):
        linear_functions(given, LABELS)
