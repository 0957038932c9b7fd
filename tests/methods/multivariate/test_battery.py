from typing import ClassVar

import shrinkstats as ss
from tests.methods.battery import Battery

THREE = ("y", "y2", "y3")
TOO_FEW_ROWS = dict.fromkeys(
    ["square", "wide", "very_wide"], "refused: some canonical correlations would be 1"
)


class TestContinuum(Battery):
    method = staticmethod(ss.continuum)
    fixed: ClassVar = {"gamma": 0.4, "ncomp": 2}
    candidates: ClassVar = {"gamma": [0.2, 1, 3], "ncomp": range(4)}


class TestJointContinuum(TestContinuum):
    responses = THREE
    fixed: ClassVar = {"gamma": 2.5, "ncomp": 2}
    exceptions: ClassVar = dict.fromkeys(
        [
            "many_folds",
            "test_every_route_under_every_kind_of_fold",
            "test_extreme_units_do_not_matter",
        ],
        "slow, and run with one response above",
    )


class TestPCovR(Battery):
    method = staticmethod(ss.pcovr)
    responses = THREE
    fixed: ClassVar = {"alpha": 0.7, "ncomp": 2}
    candidates: ClassVar = {"variance_ratio": [0.1, 1, 10], "ncomp": range(4)}


class TestReducedRank(Battery):
    method = staticmethod(ss.rrr)
    responses = THREE
    fixed: ClassVar = {"rank": 2, "delta": 1.5}
    candidates: ClassVar = {"rank": range(4), "delta": [0, 1, 10]}


class TestReducedRankByLikelihood(TestReducedRank):
    fixed: ClassVar = {"rank": 2, "estimator": "ml"}
    candidates: ClassVar = {"rank": range(4), "estimator": "ml"}
    exceptions: ClassVar = TOO_FEW_ROWS


class TestCurdsWhey(Battery):
    method = staticmethod(ss.curds_whey)
    responses = THREE
    candidates: ClassVar = {"delta": [0, 1, 10]}
    exceptions: ClassVar = {
        "test_residual_identity": "shrinking the variates optimises no criterion",
        "test_integer_weights_are_repeated_rows": "GCV counts rows, not their weights",
    }
