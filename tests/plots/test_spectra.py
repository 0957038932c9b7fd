"""plot.spectra, and the label of a spectral axis."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import shrinkstats as ss
from shrinkstats.errors import UnavailableError
from tests.formula.common import spectra, table

DATA = spectra(p=30).assign(kind=list("ab") * 10)
X = DATA.iloc[:, :30].to_numpy()


def drawn(ax):
    return np.array([path.vertices for path in ax.collections[0].get_paths()])


def test_raw_and_pretreated_spectra_are_drawn_with_their_gaps():
    fit = ss.pls("y ~ diff(cols(900, 958) - cols(920, 938))", DATA, ncomp=2)
    raw, treated = fit.plot.spectra(ax=Figure().subplots(1, 2))
    np.testing.assert_array_equal(drawn(raw)[:, :10, 1], X[:, :10])
    np.testing.assert_array_equal(drawn(treated)[:, 10:, 1], np.diff(X[:, 20:]))
    assert np.isnan(drawn(treated)[:, 9]).all()
    np.testing.assert_array_equal(raw.collections[0].get_array(), DATA["y"])


@pytest.mark.parametrize("method", [ss.plsda, ss.simca])
def test_a_classifier_colours_its_spectra_by_class(method):
    ax = method("kind ~ cols(900, 958)", DATA, ncomp=1).plot.spectra(ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
    colors = ax.collections[0].get_color()
    assert (colors[::2] == colors[0]).all()
    assert (colors[1] != colors[0]).any()


def test_a_fit_without_spectra_says_so():
    fit = ss.ridge("y ~ x + z", table())
    assert "spectra" not in repr(fit.plot)
    with pytest.raises(UnavailableError, match="no spectra"):
        fit.plot.spectra()


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("{}", "Spectral axis"),
        ("spectrum[{}.5]", "Spectral axis"),
        ("{} nm", "Wavelength (nm)"),
        ("{} cm-1", "Wavenumber (cm⁻¹)"),
        ("wn_{}", "Wavenumber"),
        ("Raman shift {}", "Raman shift"),
        ("{} Δcm-1", "Raman shift (cm⁻¹)"),
    ],
)
def test_an_axis_claims_only_what_the_headers_say(header, label):
    data = DATA.rename(columns=lambda name: header.format(name) if name.isdigit() else name)
    fit = ss.pls("y ~ snv(resample(cols(900, 959), 3))", data, ncomp=2)
    axes = [*fit.plot.spectra(ax=Figure().subplots(1, 2)), fit.plot.vip(ax=Figure().add_subplot())]
    assert {ax.get_xlabel() for ax in axes} == {label}
