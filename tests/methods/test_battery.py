from typing import ClassVar

import shrinkstats as ss
from tests.methods.battery import Battery


class TestLeastSquares(Battery):
    method = staticmethod(ss.ols)


class TestRidge(Battery):
    method = staticmethod(ss.ridge)
    fixed: ClassVar = {"delta": 2.0}
    candidates: ClassVar = {"delta": [0, 0.1, 1, 3, 10, float("inf")]}


class TestRidgeByBudget(Battery):
    method = staticmethod(ss.ridge)
    fixed: ClassVar = {"budget": 0.3}
    candidates: ClassVar = {"df": [1, 3, 4.5]}


class TestRidgeWithSeveralResponses(TestRidge):
    responses = ("y", "y2")


class TestLSRR(Battery):
    method = staticmethod(ss.lsrr)
    fixed: ClassVar = {"delta": 2.0}
    candidates: ClassVar = {"delta": [0, 1, 30, float("inf")]}


class TestPCR(Battery):
    method = staticmethod(ss.pcr)
    fixed: ClassVar = {"ncomp": 3}
    candidates: ClassVar = {"ncomp": range(7)}


class TestPLS(TestPCR):
    method = staticmethod(ss.pls)


class TestPLS2(TestPLS):
    responses = ("y", "y2", "y3")


class TestSIMPLS(TestPLS2):
    fixed: ClassVar = {"ncomp": 3, "algorithm": "simpls"}
    candidates: ClassVar = {"ncomp": range(7), "algorithm": "simpls"}
