"""The registry of recording formats, and what every reader's result goes through.

A format is a module with `recognise(path, head) -> bool`, where `head` is the start of the file
as text (empty for a folder), and `read(path, source) -> Recording`. A reader keeps the device's
clock, in seconds, marks missing samples with NaN, and names units in any known spelling.
Every module is imported to tell a format, so each leaves its heavy imports to `read`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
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
from surgeme.core.words import counted
from surgeme.io.devices.transforms import find_tool, roles_by_name
from surgeme.io.sheets import read_table
from surgeme.io.text import decode
from surgeme.io.workbooks import is_workbook
from surgeme.signals.dropouts import drop_frozen, drop_stand_ins

#: Names and modules, in the order in which they are tried.
FORMATS = {
    "jigsaws": "surgeme.io.jigsaws",
    "ndi": "surgeme.io.devices.ndi",
    "ati-netft": "surgeme.io.devices.netft",
    "ati-daq": "surgeme.io.devices.daq",
    "plus": "surgeme.io.devices.plus",
    "perk-tutor": "surgeme.io.devices.perk_tutor",
    "deeplabcut": "surgeme.io.devices.deeplabcut",
    "kinovea": "surgeme.io.devices.kinovea",
    "ros": "surgeme.io.devices.ros",
    "matrix": "surgeme.io.devices.matrices",
    "track": "surgeme.io.track",
    "table": "surgeme.io.plain",
}
MAX_HOURS = 24
MAX_RATE = 100_000  # rows a second
_NEVER_FROZEN = ("jigsaws", "track", "deeplabcut", "kinovea")  # robots, and points in video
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
    if raw.startswith((b"PK", b"\xd0\xcf")) and is_workbook(path):
        with suppress(InputError):
            table = read_table(path)
            rows = map(table.rows.cells, range(min(50, len(table))))
            return "\n".join(map("\t".join, [*table.preamble, table.header, *rows]))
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
    try:
        streams = {tool: _clean(s, source) for tool, s in recording.streams.items() if len(s)}
    except InputError as error:
        raise InputError(str(error), path) from None
    streams = roles_by_name(streams) if name == "table" else streams
    recording = kept(replace(recording, streams=streams, format=name), source.keep, path)
    for stream in recording.streams.values():
        _check_clock(stream, path)
    if name == "table":
        recording = _mended(recording, drop_stand_ins, "was written as zeros or nines")
    if name not in _NEVER_FROZEN:
        recording = _mended(recording, _thawed, "froze and then jumped")
    return recording


def _check_clock(stream: Stream, path: Path) -> None:
    if not (hours := stream.duration / 3600) <= MAX_HOURS:
        raise InputError(
            f"spans {hours:.3g} hours, and the limit is {MAX_HOURS}. Check the unit of time, and "
            "look for a row with a wrong time.",
            path,
        )
    if len(stream) > 10 and len(stream) - 1 > 1.001 * MAX_RATE * stream.duration:
        raise InputError(
            f"has {len(stream):,} rows in {stream.duration:.3g} s, and the limit is {MAX_RATE:,} a "
            "second. Check the time column or the rate; a spreadsheet's times are `time (days)`.",
            path,
        )


def kept(recording: Recording, keep: Sequence[str], path: Path) -> Recording:
    """Only these tools, or all if none is named. At least one must have a valid sample."""
    try:
        names = [find_tool(tool, recording.streams) for tool in keep] or list(recording.streams)
    except InputError as error:
        raise InputError(str(error), path) from None
    streams = {name: stream for name, stream in recording.streams.items() if name in names}
    if not any(stream.valid.any() for stream in streams.values()):
        advice = " ".join(["Check that the tool was in view.", *recording.notes[-1:]])
        raise InputError(f"has no valid sample. {advice}", path)
    if all(stream.role == "reference" for stream in streams.values()):
        streams = {name: replace(stream, role="tool") for name, stream in streams.items()}
    return replace(recording, streams=streams)


def _thawed(stream: Stream) -> Stream:
    # A robot's encoders do rest exactly, and a tip in a picture sticks and then slips.
    exact = "joints" in stream.channels or stream.unit("position") == "px"
    return stream if exact else drop_frozen(stream)


def _mended(recording: Recording, mend: Callable[[Stream], Stream], fault: str) -> Recording:
    for name, stream in recording.streams.items():
        if (mended := mend(stream)) is not stream:
            count = counted(int(stream.valid.sum() - mended.valid.sum()), "sample")
            note = f"The pose of {name} {fault}, so {count} became gaps."
            recording = recording.with_stream(name, mended).with_notes(note)
    return recording


def _module(name: str) -> ModuleType:
    return import_module(FORMATS[name])


def _clean(stream: Stream, source: Source) -> Stream:
    channels, units = dict(stream.channels), dict(stream.units)
    for channel in channels.keys() & QUANTITIES:
        stated = stream.unit(channel)
        unit = source.units.get(channel, UNKNOWN) if stated == UNKNOWN else stated
        factor, units[channel] = standard(channel, unit)
        values = channels[channel]
        if not -_SENTINEL < values.min() <= values.max() < _SENTINEL:
            values = np.where(np.abs(values) < _SENTINEL, values, np.nan)
        channels[channel] = np.ascontiguousarray(values if factor == 1 else values * factor)
    if (quaternions := channels.get("orientation")) is not None:
        norm = np.sqrt(np.einsum("ij,ij->i", quaternions, quaternions))
        lost = (norm < 0.5) | (norm > 2)
        channels["orientation"] = quaternions / np.where(lost, np.nan, norm)[:, None]
        if "position" in channels and lost.any():
            channels["position"] = np.where(lost[:, None], np.nan, channels["position"])
    return replace(stream, channels=channels, units=units)
