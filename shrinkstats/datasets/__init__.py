"""Example tables: one real, two simulated. Each call returns a fresh frame."""

from importlib import resources

import pandas as pd

__all__ = ["qsar", "tecator", "wastewater"]


def tecator() -> pd.DataFrame:
    """Near-infrared spectra of 215 meat samples, with their water, fat and protein.

    Recorded on a Tecator Infratec Food and Feed Analyzer. The data are in the public domain; a
    publication that uses them should name the instrument and the company. The full terms are in
    ``tecator_permission.txt``, beside this module, which must accompany any copy.

    Returns
    -------
    pandas.DataFrame
        ``water``, ``fat`` and ``protein`` in percent, then 100 absorbances. The source numbers
        its channels; the headers here space them evenly from ``"850"`` to ``"1050"`` nm.

    Examples
    --------
    >>> tecator().iloc[:2, :5]
       water   fat  protein      850   852.02
    0   60.5  22.5     16.7  2.61776  2.61814
    1   46.0  40.1     13.5  2.83454  2.83871
    """
    return _read("tecator.csv")


def wastewater() -> pd.DataFrame:
    """Simulated toxicity, pH and seven collinear metals in 19 wastewater samples.

    The metals follow one common discharge, so least squares cannot tell their effects apart.
    In the simulation every metal raises the toxicity, and so does a low pH.

    Returns
    -------
    pandas.DataFrame
        ``tox`` (percent inhibition), ``pH``, and ``Cd``, ``Cr``, ``Cu``, ``Fe``, ``Ni``, ``Pb``
        and ``Zn`` in µg/L. ``attrs["note"]`` says that the data are simulated.

    Examples
    --------
    >>> wastewater().shape
    (19, 9)
    """
    frame = _read("wastewater.csv")
    frame.attrs["note"] = "The wastewater data are simulated."
    return frame


def qsar() -> pd.DataFrame:
    """Simulated descriptors of 154 compounds, 27 of them with a measured activity.

    Two latent factors drive the descriptors and the activity. Six unmeasured compounds were made
    unlike the rest: two lie far out within the plane of the factors, three lie off it, and one
    does both.

    Returns
    -------
    pandas.DataFrame
        ``activity`` (NaN where not measured) and ``d01`` to ``d52``, indexed by compound.
        ``attrs["note"]`` says that the data are simulated.

    Examples
    --------
    >>> compounds = qsar()
    >>> compounds.shape, int(compounds["activity"].count())
    ((154, 53), 27)
    """
    frame = _read("qsar.csv").set_index("compound")
    frame.attrs["note"] = "The QSAR data are simulated."
    return frame


def _read(name: str) -> pd.DataFrame:
    with resources.files(__name__).joinpath(name).open("rb") as file:
        # The copy joins the columns into one block, so adding a column draws no warning.
        return pd.read_csv(file).copy()
