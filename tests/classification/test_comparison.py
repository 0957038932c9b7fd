import numpy as np
import pytest
from matplotlib.figure import Figure

import shrinkstats as ss
from tests.classification.common import classes

DATA = classes([40, 30, 25], 6, gap=3)


def test_classifiers_are_ranked_by_their_own_nested_errors():
    found = ss.compare(
        "kind ~ .", DATA, methods=["simca", ss.plsda], standardize=[True, False], cv=5
    )
    errors = [fit.balanced_error_nested for fit in found.fits.values()]
    assert found.table["balanced_error_nested"].tolist() == pytest.approx(sorted(errors))
    assert found.table["difference"].tolist() == pytest.approx(np.subtract(errors, errors[0]))
    assert isinstance(found.best, ss.PLSDAResult)
    assert "simca, not scaled" in repr(found)
    assert found.plot(ax=Figure().add_subplot()).get_xlabel() == "Nested balanced error"


def test_fits_are_put_on_the_same_folds_and_a_clear_loser_is_named():
    good, blind = ss.plsda("kind ~ .", DATA, seed=1), ss.plsda("kind ~ x4 + x5", DATA, seed=2)
    found = ss.compare({"good": good, "blind": blind})
    assert found.table["within_noise"].to_dict() == {"good": True, "blind": False}
    assert found.fits["blind"].cv_table.equals(blind.refit(seed=1).cv_table)


def test_what_cannot_be_ranked_is_refused():
    with pytest.raises(ss.OptionError, match="not both"):
        ss.compare(ss.plsda("kind ~ .", DATA), ss.pls("x0 ~ x1", DATA))
    with pytest.raises(ss.DataError, match="one class"):
        ss.compare([ss.simca("kind ~ .", DATA.query("kind == 'a'"), ncomp=k) for k in (1, 2)])
