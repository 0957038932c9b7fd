"""Keep users' text as text in each output format."""

import html
import re
import unicodedata

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|inf)(e[-+]\d\d+)?%?")

_MARKDOWN_INLINE = re.compile(r"[\\`*_\[\]|$~#]")
_MARKDOWN_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]+(?: |$)))")

# Where the decimal sign is a comma, spreadsheets start a new cell at each semicolon.
_FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[ "]*[-=+@])')

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_MATH = {
    **{chr(ord("α") + offset): f"\\{name}" for offset, name in enumerate(_GREEK.split())},
    **dict(zip("ΓΔΘΛΞΠΣΥΦΨΩ", (f"\\{name}" for name in _CAPITAL_GREEK.split()), strict=True)),
    **{char: f"^{{{plain}}}" for char, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{char: f"_{{{digit}}}" for digit, char in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "ο": "o",
    "µ": r"\mu",
    "ℓ": r"\ell",
    "−": "-",
    "×": r"\times",
    "·": r"\cdot",
    "±": r"\pm",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "∞": r"\infty",
    "√": r"\surd",
    "→": r"\to",
    "‖": r"\|",
    "′": "'",
    "°": r"^{\circ}",
    "~": r"\sim",
    "<": "<",
    ">": ">",
    "|": "|",
}
_LATEX = {
    **{char: f"\\ensuremath{{{command}}}" for char, command in _MATH.items()},
    **{char: f"\\{char}" for char in "#$%&_{}"},
    # A row that starts with [ or * would be read as an option of the line break before it.
    **{char: f"{{{char}}}" for char in "[]*"},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)),
    **{char: char for char in "ßæÆœŒøØłŁı–—‘’“”…§£€‰"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
}
_LATEX_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def one_line(text: str) -> str:
    """Turn line breaks and tabs into spaces, and spell out other control characters."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else " " if char.isspace() else ascii(char)[1:-1]
        for char in text
    )


def escape_html(text: str) -> str:
    """Return text for an HTML element or a quoted attribute."""
    return html.escape(one_line(text))


def escape_markdown(text: str) -> str:
    """Return text for a Markdown paragraph, heading or table cell."""
    inline = _MARKDOWN_INLINE.sub(r"\\\g<0>", html.escape(one_line(text).strip(), quote=False))
    return _MARKDOWN_BLOCK_START.sub(r"\1\\", inline)


def escape_csv(text: str) -> str:
    """Return a cell that a spreadsheet will not run as a formula."""
    text = one_line(text)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    text = _FORMULA_AFTER_SEMICOLON.sub(";'", text)
    return f"'{text}" if is_formula else text


def escape_latex(text: str) -> str:
    """Return text that pdflatex sets with no package; what its fonts lack becomes ``[U+6C34]``."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))
    return re.sub(r"-(?=-)", "-{}", escaped)


def _latex_character(char: str) -> str:
    if char in _LATEX or char.isascii():
        return _LATEX.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    base, accent = parts[0], parts[1:]
    if base.isascii() and accent in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[accent]}{{{base}}}"
    return f"{{[}}U+{ord(char):04X}{{]}}"
