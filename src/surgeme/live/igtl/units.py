"""The unit field of a SENSOR message: a prefix of 4 bits, then six units with their exponents."""

from functools import lru_cache

from surgeme.core.units import UNKNOWN

_METRE, _GRAM, _SECOND, _RADIAN, _NEWTON = 0x01, 0x02, 0x03, 0x08, 0x0B
_POWERS = (0, 1, 2, 3, 6, 9, 12, 15, None, -1, -2, -3, -6, -9, -12, -15)
#: Our units, as the protocol's units with their exponents, and how many of ours make one of those.
_UNITS = (
    ("N", {_NEWTON: 1}, 1.0),
    ("N·m", {_NEWTON: 1, _METRE: 1}, 1.0),
    ("rad", {_RADIAN: 1}, 1.0),
    ("mm", {_METRE: 1}, 1e3),
    ("N", {_GRAM: 1, _METRE: 1, _SECOND: -2}, 1e-3),
    ("N·m", {_GRAM: 1, _METRE: 2, _SECOND: -2}, 1e-3),
)
_SHIFTS = range(50, -1, -10)


@lru_cache(maxsize=256)
def unit_of(field: int) -> tuple[float, str]:
    """The factor that turns readings into one of our units, and its name; or 1 and `unknown`."""
    parts: dict[int, int] = {}
    for shift in _SHIFTS:
        unit, exponent = field >> shift + 4 & 0x3F, (field >> shift & 0xF ^ 8) - 8
        if unit and exponent:
            parts[unit] = parts.get(unit, 0) + exponent
    power = _POWERS[field >> 60]
    for name, own, factor in _UNITS:
        if own == parts and power is not None:
            return factor * 10.0**power, name
    return 1.0, UNKNOWN


def field_of(unit: str) -> int:
    """0, which states nothing, for a unit that the field cannot hold as it is."""
    parts = next((own for name, own, factor in _UNITS if (name, factor) == (unit, 1)), {})
    pairs = zip(parts.items(), _SHIFTS, strict=False)
    return sum((code << 4 | exponent) << shift for (code, exponent), shift in pairs)
