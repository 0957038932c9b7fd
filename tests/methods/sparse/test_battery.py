from typing import ClassVar

import numpy as np
import pytest

import shrinkstats as ss
from tests.methods.battery import Battery


class TestLasso(Battery):
    method = staticmethod(ss.lasso)
    fixed: ClassVar = {"lam": 1.5}
    candidates: ClassVar = {"lam": [0, 0.3, 3, 10, float("inf")]}


class TestElasticNet(Battery):
    method = staticmethod(ss.elastic_net)
    fixed: ClassVar = {"lam": 1.5, "delta": 2.0}
    candidates: ClassVar = {"lam": [0.3, 3, 10], "delta": [0, 5]}


class TestBestSubset(Battery):
    method = staticmethod(ss.best_subset)
    fixed: ClassVar = {"size": 2}
    candidates: ClassVar = {"size": range(6)}


@pytest.mark.parametrize(("n", "p"), [(1600, 8), (32, 120)])
@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        (ss.lasso, {"budget": 1.0, "relax": 0.5}),
        (ss.best_subset, {"size": 3, "search": "forward"}),
    ],
)
def test_other_forms_equal_literal_refits_with_several_responses(method, arguments, n, p):
    battery = Battery()
    battery.method, battery.fixed, battery.responses = method, arguments, ("y", "y2")
    battery.check_folds(battery.data(n, p), np.arange(n) % 4)


FACTORS = {"x1": 0.0, "x2": 0.3, "x3": 4.0}


class TestBoundedElasticNet(Battery):
    method = staticmethod(ss.elastic_net)
    own: ClassVar = {"penalty_factor": FACTORS, "lower": 0}
    fixed: ClassVar = {"lam": 1.5, "delta": 2.0, **own}
    candidates: ClassVar = {"lam": [0.3, 3, 10], "delta": [0, 5], **own}


class TestAdaptiveLasso(Battery):
    method = staticmethod(ss.lasso)
    fixed: ClassVar = {"lam": 0.5, "adaptive": True}
    candidates: ClassVar = {"lam": [0.03, 0.3, 3, float("inf")], "adaptive": True}
    exceptions: ClassVar = {
        "test_integer_weights_are_repeated_rows": "The first fit's GCV counts rows, not weights.",
        "test_residual_identity": "It would need the weights, which are not kept.",
    }


class TestGroupLasso(Battery):
    method = staticmethod(ss.group_lasso)
    fixed: ClassVar = {"lam": 1.5}
    candidates: ClassVar = {"lam": [0, 0.3, 3, 10, float("inf")]}

    def fit(self, data, rhs=".", **options):
        blocks = "block(x0 + x1) + block(x2 + x3) + ."
        return super().fit(data, blocks if rhs == "." else rhs, **options)


class TestSparsePLS(Battery):
    method = staticmethod(ss.spls)
    fixed: ClassVar = {"ncomp": 2, "keep": 3}
    candidates: ClassVar = {"ncomp": [1, 2, 3], "keep": [4]}


class TestOPLS(Battery):
    method = staticmethod(ss.opls)
    fixed: ClassVar = {"ncomp": 3}
    candidates: ClassVar = {"ncomp": range(4)}


class TestBoundedRidge(Battery):
    method = staticmethod(ss.ridge)
    own: ClassVar = {"penalty_factor": FACTORS, "lower": 0}
    fixed: ClassVar = {"delta": 2.0, **own}
    candidates: ClassVar = {"delta": [0, 0.3, 5, float("inf")], **own}
