"""How numbers and users' text are written, wherever they are shown."""

import unicodedata


def number(x: float) -> str:
    """Write four significant digits, so that nothing small is shown as 0."""
    if 1e4 <= abs(x) < 1e6:
        return f"{x:.0f}"
    return f"{x + 0.0:.4g}"  # adding 0.0 turns -0.0 into 0.0


def printable(text: object) -> str:
    """Spell out the characters that cannot be shown, and that XML forbids, as Python does."""
    return "".join(ascii(c)[1:-1] if _unshowable(c) else c for c in str(text))


def _unshowable(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or character in "\ufffe\uffff"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
