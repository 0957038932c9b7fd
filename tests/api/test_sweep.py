"""Whatever the method, options and table, a member answers or raises one of our own errors."""

import inspect

import pytest

import shrinkstats as ss
from shrinkstats.api.catalogue import CATALOGUE
from tests.api.members import arguments, required
from tests.api.sweep import TRAITS, case, run
from tests.simulate import table

pytestmark = pytest.mark.filterwarnings("ignore::shrinkstats.ShrinkstatsWarning")

CASES = [case(seed) for seed in range(7 * len(CATALOGUE))]


@pytest.mark.parametrize("method", CATALOGUE)
def test_only_our_own_errors_are_raised(method, tmp_path):
    fitted = 0
    for each in (each for each in CASES if each.method == method):
        try:
            fitted += run(each, tmp_path, share_drawn=0.03)
        except Exception as error:
            error.add_note(str(each))
            raise
    assert fitted >= 1


def test_every_trait_is_tried():
    assert {each.trait for each in CASES} == TRAITS.keys()


@pytest.mark.parametrize("method", CATALOGUE)
def test_every_member_can_be_called(method, tmp_path):
    members = inspect.getmembers(CATALOGUE[method].result, inspect.isfunction)
    needed = {key for name, member in members if name[0] != "_" for key in required(member)}
    assert needed <= arguments([], tmp_path).keys()


@pytest.mark.parametrize("column", ["x1", "y"])
@pytest.mark.parametrize(("unit", "word"), [(1e160, "large"), (1e300, "large"), (1e-170, "small")])
def test_numbers_beyond_squaring_are_named(column, unit, word):
    data = table(30, 4)
    data[column] *= unit
    with pytest.raises(ss.DataError, match=f"'{column}' are too {word}"):
        ss.ridge("y ~ .", data, unpenalized="x2")
