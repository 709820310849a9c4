"""The registry of recording formats, and what every reader's result goes through.

A format is a module with `recognise(path, head) -> bool`, where `head` is the start of the file
as text (empty for a folder), and `read(path, source) -> Recording`. A reader keeps the device's
clock, in seconds, marks missing samples with NaN, and names units in any known spelling.
"""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from surgeme.core.errors import InputError, suggest
from surgeme.core.recording import Recording
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.types import PathArg
from surgeme.core.units import QUANTITIES, UNKNOWN, standard
from surgeme.io.text import decode

#: Names and modules, in the order in which they are tried.
FORMATS = {
    "jigsaws": "surgeme.io.jigsaws",
    "track": "surgeme.io.track",
    "table": "surgeme.io.plain",
}
MAX_HOURS = 24
_HEAD_BYTES = 16384
_SENTINEL = 1e15  # no device measures this much; several write more to mean "missing"


def read_head(path: Path) -> str:
    """The start of a file as text, to recognise it by."""
    if not path.exists():
        raise InputError("no such file. Check the path.", path)
    if path.is_dir():
        return ""
    with path.open("rb") as file:
        raw = file.read(_HEAD_BYTES)
    # A text header stays legible when binary data follows it.
    return decode(raw) or raw.decode("ascii", "replace")


def detect_format(path: PathArg) -> str:
    path = Path(path)
    head = read_head(path)
    return next(name for name in FORMATS if _module(name).recognise(path, head))


def read_recording(path: PathArg, source: Source | None = None) -> Recording:
    """A file's streams in s, mm (or px), N and N·m, or in `unknown` where no unit is stated."""
    path, source = Path(path), source or Source()
    name = detect_format(path)
    name = source.format.lower() if source.format else name
    if name not in FORMATS:
        raise InputError(f"there is no format '{name}'. {suggest(name, FORMATS)}", path)
    recording = _module(name).read(path, source)
    for tool in source.keep:
        if tool not in recording.streams:
            raise InputError(f"has no tool '{tool}'. {suggest(tool, recording.streams)}", path)
    streams = {
        tool: _clean(stream, source)
        for tool, stream in recording.streams.items()
        if len(stream) and (tool in source.keep or not source.keep)
    }
    if not any(stream.valid.any() for stream in streams.values()):
        raise InputError("has no valid sample. Check that the tool was in view.", path)
    if (hours := max(stream.duration for stream in streams.values()) / 3600) > MAX_HOURS:
        raise InputError(
            f"spans {hours:.3g} hours, and the limit is {MAX_HOURS}. Check the unit of time, and "
            "look for a row with a wrong time.",
            path,
        )
    return replace(recording, streams=streams, format=name)


def _module(name: str) -> ModuleType:
    return import_module(FORMATS[name])


def _clean(stream: Stream, source: Source) -> Stream:
    channels, units = dict(stream.channels), dict(stream.units)
    for channel in channels.keys() & QUANTITIES:
        stated = stream.unit(channel)
        unit = source.units.get(channel, UNKNOWN) if stated == UNKNOWN else stated
        factor, units[channel] = standard(channel, unit)
        values = channels[channel]
        channels[channel] = np.where(np.abs(values) < _SENTINEL, values * factor, np.nan)
    if (quaternions := channels.get("orientation")) is not None:
        norm = np.sqrt(np.einsum("ij,ij->i", quaternions, quaternions))
        lost = (norm < 0.5) | (norm > 2)
        channels["orientation"] = quaternions / np.where(lost, np.nan, norm)[:, None]
        if "position" in channels:
            channels["position"][lost] = np.nan
    return replace(stream, channels=channels, units=units)
