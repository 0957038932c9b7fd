"""Text that standard output can encode, as when Windows prints to a pipe in its code page."""

import sys
import unicodedata

_STAND_INS = {
    **dict(zip("×·−–—‘’“”′", "x*---''\"\"'", strict=True)),
    **{"±": "+/-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "∞": "inf", "√": "sqrt", "→": "->"},
    **{"‖": "||", "λ": "lambda"},
}


def printable(text: str) -> str:
    """Spell out the characters that `print` would fail on."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if _can_encode(text, encoding):
        return text
    return "".join(char if _can_encode(char, encoding) else _stand_in(char) for char in text)


def _can_encode(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def _stand_in(char: str) -> str:
    if char in _STAND_INS:
        return _STAND_INS[char]
    # This takes ² to 2, and é to e.
    parts = unicodedata.normalize("NFKD", char)
    plain = "".join(part for part in parts if not unicodedata.combining(part))
    if plain.isascii():
        return plain
    if (name := unicodedata.name(plain[0], "")).startswith("GREEK"):
        letter = name.split()[-1]
        return letter.title() if char.isupper() else letter.lower()
    return ascii(char)[1:-1]
