"""Rewrite a formula so that its spectra pass through a pretreatment."""

import re

from shrinkstats.errors import OptionError
from shrinkstats.formula.selectors import SELECTORS
from shrinkstats.formula.syntax import Leaf, parse

_SELECTORS = {".", *SELECTORS}
_PLACEHOLDER = re.compile(r"(?<=\()\s*x\s*(?=[,)])")


def pretreated(formula: str, pretreatment: str | None) -> str:
    """Wrap each selector among the terms, or else the only term, less what is subtracted.

    Examples
    --------
    >>> pretreated("fat ~ cols(850, 1050) + site", "snv")
    'fat ~ snv(cols(850, 1050)) + site'
    >>> pretreated("fat ~ X", "savgol(snv(x), 11, 2)")
    'fat ~ savgol(snv(X), 11, 2)'
    >>> pretreated("fat ~ cols(850, 1050) - cols(900, 920)", "snv")
    'fat ~ snv(cols(850, 1050) - cols(900, 920))'
    """
    if pretreatment is None:
        return formula
    is_name = isinstance(pretreatment, str) and pretreatment.isidentifier()
    template = f"{pretreatment}(x)" if is_name else pretreatment
    if not isinstance(template, str) or not _PLACEHOLDER.search(template):
        raise OptionError(
            "A pretreatment is None, a name such as 'snv', or a call with x for the spectra, such "
            f"as 'savgol(x, 11, 2, deriv=1)'; not {pretreatment!r}."
        )
    syntax = parse(formula)
    terms = [term.code for sign, term in syntax.right if sign == "+" and isinstance(term, Leaf)]
    removed = [term.code for sign, term in syntax.right if sign == "-" and isinstance(term, Leaf)]
    spectra = [term for term in terms if _SELECTORS & {w.typed for w in syntax.words_in(term)}]
    is_sum = len(terms) + len(removed) == len(syntax.right)
    cut = "".join(f" - {syntax.label(term)}" for term in removed if term != "1")
    if not is_sum or ((cut or not spectra) and len(spectra or terms) > 1):
        raise OptionError(
            "pretreatments needs the spectra as one term of a sum, as in 'y ~ cols(850, 1050) + "
            "site'. Otherwise write each pretreatment into a formula, and give a list of those."
        )
    written = [
        (syntax.label(term) + cut).join(_PLACEHOLDER.split(template))
        if term in (spectra or terms)
        else syntax.label(term)
        for term in terms
    ]
    right = " + ".join(written) + " - 1" * ("1" in removed)
    return f"{syntax.label(syntax.masked.partition('~')[0]).strip()} ~ {right}"
