"""The battery's tables must go on reaching every route when the thresholds between them move."""

import pytest

import shrinkstats as ss
from shrinkstats.problem.batching import Assembler
from shrinkstats.validation.leave_one_out import Shortcut
from tests.methods.routes import FOLDS, TABLES, route_case

ASSEMBLIES = ("_from_pool", "_downdated", "_by_halves", "_from_rows")
ALWAYS = {
    *("fast from_rows", "fast by_halves", "fast downdated", "fast from_rows rotated"),
    *("exact from_rows", "exact by_halves"),
}
FEW_BLOCKS = {"fast from_pool", "exact from_rows factored"}
SHORTCUTS = {"fast shortcut", "exact shortcut", "exact shortcut factored"}
EXPECTED = dict.fromkeys(FOLDS, ALWAYS | FEW_BLOCKS) | {
    # Most forward sets omit too many rows to subtract them.
    "forward": ALWAYS - {"fast downdated"} | FEW_BLOCKS,
    "loo": ALWAYS | SHORTCUTS,
}


@pytest.fixture
def reached(monkeypatch):
    found = set()

    def watch(owner, name, describe):
        original = getattr(owner, name)

        def watched(self, *arguments):
            found.add(describe(self, name.lstrip("_")))
            return original(self, *arguments)

        monkeypatch.setattr(owner, name, watched)

    def route(exact, name, rotated, factored):
        return (
            f"{'exact' if exact else 'fast'} {name}" + " rotated" * rotated + " factored" * factored
        )

    def assembly(self, name):
        rotated = self.blocks.layout.rotated_magnitude is not None
        described = route(self.exact, name, rotated, not self.blocks.are_observations)
        return described if len(self.left_out) > 1 else "all rows"

    def shortcut(self, _):
        problem = self.problem
        return route(problem.exact, "shortcut", False, problem.exact and not problem.raw.literal)

    for name in ASSEMBLIES:
        watch(Assembler, name, assembly)
    watch(Shortcut, "split_errors", shortcut)
    return found


def test_every_assembly_is_watched():
    yields_batches = {
        name
        for name, member in vars(Assembler).items()
        if "Iterator" in str(getattr(member, "__annotations__", {}).get("return"))
    }
    assert yields_batches == {"batches", *ASSEMBLIES}


@pytest.mark.parametrize("folds", FOLDS)
def test_the_battery_reaches_every_route(folds, reached):
    for name in TABLES:
        data, dealing = route_case(name, folds)
        for method, fixed in [(ss.ols, {}), (ss.pls, {"ncomp": 3})]:
            assert method("y ~ .", data, standardize=False, **dealing, **fixed).rmse_cv > 0
    assert EXPECTED[folds] - reached == set()
