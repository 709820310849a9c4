"""Numbers and names as a reader would write them."""

import math
from collections.abc import Iterable

from surgeme.core.words import listed

MISSING = "–"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float | None, digits: int = 3) -> str:
    """To `digits` significant figures, with whole numbers below a million in full."""
    if value is None or not math.isfinite(value):
        return MISSING
    size = abs(value)
    if size >= 1e6 or 0 < size < 1e-3:
        mantissa, power = f"{value:.{digits - 1}e}".split("e")
        text = f"{float(mantissa):g}×{power_of_ten(int(power))}"
    elif size >= 10**digits - 0.5 or size >= 1000:
        text = f"{value:,.0f}"
    else:
        text = f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def power_of_ten(power: int) -> str:
    return f"10{str(power).translate(_RAISED)}"


def fixed(value: float | None, places: int = 2) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{round(value, places) + 0.0:.{places}f}".replace("-", "−")


def p_value(p: float | None) -> str:
    if p is not None and p < 0.001:
        return "<0.001"
    return fixed(p, 3 if p is not None and p < 0.1 else 2)


def short(text: str, letters: int = 24) -> str:
    """A user's name for something, cut to fit in a figure."""
    text = " ".join(text.split())
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def p_equals(p: float) -> str:
    """As in "p = 0.031", on one line."""
    text = p_value(p)
    return "\u00a0".join(["p", "<", text[1:]] if text[0] == "<" else ["p", "=", text])


def percent(value: float | None) -> str:
    """Of a value that is in % already."""
    return MISSING if value is None else f"{value:.0f}%"


def prose(titles: Iterable[str], most: int = 30) -> str:
    """Distinct titles listed within a sentence, so without their capitals; SPARC keeps its own."""
    distinct = dict.fromkeys(titles)
    return listed((t if t[1:2].isupper() else t[:1].lower() + t[1:] for t in distinct), most)
