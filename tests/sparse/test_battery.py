from typing import ClassVar

import shrinkstats as ss
from tests.battery import Battery


class TestLasso(Battery):
    method = staticmethod(ss.lasso)
    fixed: ClassVar = {"lam": 1.5}
    candidates: ClassVar = {"lam": [0, 0.3, 3, 10, float("inf")]}


class TestRelaxedLassoByBudget(Battery):
    method = staticmethod(ss.lasso)
    fixed: ClassVar = {"budget": 1.0, "relax": 0.5}
    candidates: ClassVar = {"budget": [0.5, 2], "relax": True}
    exceptions: ClassVar = {"test_residual_identity": "A relaxed fit has no such identity."}


class TestElasticNetWithSeveralResponses(Battery):
    method = staticmethod(ss.elastic_net)
    fixed: ClassVar = {"lam": 1.5, "delta": 2.0}
    candidates: ClassVar = {"lam": [0.3, 3, 10], "delta": [0, 5]}
    responses = ("y", "y2")


class TestBestSubset(Battery):
    method = staticmethod(ss.best_subset)
    fixed: ClassVar = {"size": 2}
    candidates: ClassVar = {"size": range(6)}


class TestForwardSelection(Battery):
    method = staticmethod(ss.best_subset)
    fixed: ClassVar = {"size": 3, "search": "forward"}
    candidates: ClassVar = {"max_size": 4, "search": "forward"}
