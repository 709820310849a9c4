"""Time in logs that count frames, or that have no clock at all."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.io.timeline import in_order

_WRAP = 2.0**32


class NoClock(InputError):
    """The file is sound, but says nothing of time. It can be read once a rate is given."""


def given_rate(source: Source, path: Path, what: str) -> float:
    if source.rate is None:
        raise NoClock(f"{what}. Give the rate (--rate, or `rate` under [motion] or [force]).", path)
    return source.rate


def unwrapped(counts: Array, path: Path) -> Array:
    """A 32-bit counter that runs on past its end, and may be written with a sign."""
    if (broken := counts > np.floor(counts)).any():
        raise InputError(
            f"its counter reads {counts[broken][0]:g}, which is no whole number. Save the file "
            "without thousands separators.",
            path,
        )
    seen = ~np.isnan(counts)
    if not seen.any() or np.fmax.reduce(counts) - np.fmin.reduce(counts) < _WRAP / 2:
        return counts
    counts = counts.copy()
    counts[seen] = np.unwrap(counts[seen], period=_WRAP)
    return counts


def ordered_stream(
    time: Array,
    channels: Mapping[str, Array],
    units: Mapping[str, str],
    error: Callable[[int, str], InputError],
) -> Stream:
    """A stream of these rows in order of time. `error` places a message at a row."""
    time, rows = in_order(time, error)
    return Stream(time, {name: values[rows] for name, values in channels.items()}, units)
