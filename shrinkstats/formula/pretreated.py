"""Rewrite a formula so that its spectra pass through a pretreatment."""

import re
from collections.abc import Sequence

from shrinkstats.errors import OptionError
from shrinkstats.formula.selectors import SELECTORS
from shrinkstats.formula.syntax import Leaf, parse

_SELECTORS = {".", *SELECTORS}
_PLACEHOLDER = re.compile(r"(?<=\()\s*x\s*(?=[,)])")


def pretreated(
    formula: str, pretreatment: str | None, spans: Sequence[tuple[float, float]] = ()
) -> str:
    """Wrap each selector among the terms, or else the only term, less what is subtracted.

    With ``spans``, only those wavelengths of the result are kept.

    Examples
    --------
    >>> pretreated("fat ~ cols(850, 1050) + site", "snv")
    'fat ~ snv(cols(850, 1050)) + site'
    >>> pretreated("fat ~ X", "savgol(snv(x), 11, 2)")
    'fat ~ savgol(snv(X), 11, 2)'
    >>> pretreated("fat ~ cols(850, 1050) - cols(900, 920)", "snv")
    'fat ~ snv(cols(850, 1050) - cols(900, 920))'
    >>> pretreated("fat ~ cols(850, 1050)", "snv", [(850.0, 900.5)])
    'fat ~ cols(snv(cols(850, 1050)), 850, 900.5)'
    """
    if pretreatment is None and not spans:
        return formula
    is_name = isinstance(pretreatment, str) and pretreatment.isidentifier()
    template = f"{pretreatment}(x)" if is_name else pretreatment
    pieces = _PLACEHOLDER.split(template) if isinstance(template, str) else []
    if pretreatment is not None and len(pieces) < 2:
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
    written = {term: syntax.label(term) for term in terms}
    treated = spectra or terms
    written |= {term: (written[term] + cut).join(pieces or ["", ""]) for term in treated}
    if spans:
        joined = ", ".join(written[term] for term in treated)
        whole = joined if len(treated) == 1 else f"cbind({joined})"
        ends = ([repr(end).removesuffix(".0") for end in span] for span in spans)
        written |= dict.fromkeys(treated, "")
        written[treated[0]] = " + ".join(f"cols({whole}, {low}, {high})" for low, high in ends)
    right = " + ".join(filter(None, written.values())) + " - 1" * ("1" in removed)
    return f"{syntax.label(syntax.masked.partition('~')[0]).strip()} ~ {right}"
