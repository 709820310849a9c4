"""Unit names as people write them, and their factors to the units used inside."""

import math

from surgeme.core.errors import InputError

UNKNOWN = "unknown"

_LBF = 4.4482216152605

# quantity -> unit used inside -> spellings -> factor
_UNITS: dict[str, dict[str, dict[str, float]]] = {
    "time": {
        "s": {
            "s sec secs second seconds": 1.0,
            "ms msec millis millisecond milliseconds": 1e-3,
            "us μs usec micros microsecond microseconds": 1e-6,
            "ns nsec nanosecond nanoseconds": 1e-9,
            "min minute minutes": 60.0,
            "hr hour hours": 3600.0,
            "days": 86400.0,
        }
    },
    "position": {
        "mm": {
            "mm millimetre millimetres millimeter millimeters": 1.0,
            "cm centimetre centimetres centimeter centimeters": 10.0,
            "m metre metres meter meters": 1e3,
            "um μm micron microns": 1e-3,
            "in inch inches": 25.4,
        },
        "px": {"px pixel pixels": 1.0},
    },
    "force": {
        "N": {
            "n newton newtons": 1.0,
            "mn": 1e-3,
            "kn": 1e3,
            "lbf lb lbs": _LBF,
            "gf": 9.80665e-3,
            "klbf": 1e3 * _LBF,
            "kgf": 9.80665,
        }
    },
    "torque": {
        "N·m": {
            "nm": 1.0,
            "nmm mnm": 1e-3,
            "ncm": 1e-2,
            "knm": 1e3,
            "kgfcm kgcm": 9.80665e-2,
            "lbfin inlbf lbin inlb": _LBF * 0.0254,
            "lbfft ftlbf lbft ftlb": _LBF * 0.3048,
        }
    },
    "gripper": {
        "rad": {"rad radian radians": 1.0, "deg degree degrees °": math.pi / 180},
        "mm": {"mm": 1.0, "m": 1e3},
        "%": {"% percent": 1.0},
    },
}
QUANTITIES = tuple(_UNITS)
_SPELLINGS = {
    word
    for units in _UNITS.values()
    for s in units.values()
    for words in s
    for word in words.split()
}


def is_unit(word: str) -> bool:
    return word in _SPELLINGS


def standard(quantity: str, unit: str) -> tuple[float, str]:
    """The factor and the name that turn `unit` into s, mm (or px), N, N·m or rad."""
    key = "".join(c for c in unit.casefold() if c not in " .·*-_")
    if key in ("", UNKNOWN):
        return 1.0, UNKNOWN
    for name, spellings in _UNITS[quantity].items():
        for words, factor in spellings.items():
            if key in words.split():
                return factor, name
    known = [words.split()[0] for spellings in _UNITS[quantity].values() for words in spellings]
    raise InputError(f"'{unit}' is not a unit of {quantity}. Use one of: {', '.join(known)}.")
