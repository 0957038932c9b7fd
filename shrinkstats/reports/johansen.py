"""The report of a cointegration analysis."""

import hashlib

import numpy as np

from shrinkstats.cointegration.result import JohansenResult, arguments_of, series_of
from shrinkstats.display.page import Page
from shrinkstats.errors import UnavailableError
from shrinkstats.notes.phrases import counted, listed
from shrinkstats.plots.johansen import overview
from shrinkstats.reports import record, setting

_TERMS = {
    "none": "no deterministic terms",
    "restricted constant": "a constant restricted to the relations",
    "constant": "an unrestricted constant",
    "restricted trend": "an unrestricted constant and a trend restricted to the relations",
    "trend": "an unrestricted constant and trend",
}


def johansen_page(fit: JohansenResult) -> Page:
    """Report the tests and the relations."""
    given = arguments_of(fit)
    keywords = {name: record.code(value) or name for name, value in given.items()}
    call = record.call_text("ss.johansen", [record.quoted(fit.formula), "data"], keywords)
    facts, omissions = [("Seed", str(given["seed"]))] if "seed" in given else [], []
    try:
        values = np.ascontiguousarray(series_of(fit), dtype="<f8")
        facts.append(("SHA-256 of the series", hashlib.sha256(values.tobytes()).hexdigest()))
    except UnavailableError:
        omissions.append(setting.LACKS_ROWS)
    return Page(
        "Johansen cointegration",
        fit.summary(),
        overview(fit),
        omissions,
        _paragraph(fit),
        f"import shrinkstats as ss\n\nfit = {call}",
        [*facts, record.versions()],
    )


def _paragraph(fit: JohansenResult) -> str:
    given, names = arguments_of(fit), list(map(str, fit.loadings.index))
    chosen = f", chosen by {given['lags'].upper()}," if isinstance(given["lags"], str) else ""
    source = "the tests' limiting distributions"
    if given["bootstrap"]:
        source = (
            f"{given['bootstrap']:,} samples of a wild bootstrap under each rank (Cavaliere, "
            "Rahbek and Taylor 2014)"
        )
    outcome = f"Successive trace tests at the {100 * fit.level:g}% level gave rank {fit.rank}."
    sentences = [
        f"We tested {listed(names, 'series')} for cointegration by maximum likelihood (Johansen "
        f"1995), on {counted(fit.nobs, 'observation')}.",
        f"The error-correction model had {counted(fit.lags, 'lagged difference')}{chosen} and "
        f"{_TERMS[fit.deterministic]}.",
        f"P-values came from {source}.",
        f"The rank was fixed at {fit.rank}." if "rank" in given else outcome,
    ]
    return " ".join([*sentences, setting.software()])
