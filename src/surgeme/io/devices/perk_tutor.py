"""Perk Tutor's transform logs. Each tool has its own clock, and messages mark the tasks."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.io.devices import transforms
from surgeme.io.devices.clocks import ordered_stream
from surgeme.io.devices.xml import read_xml

_CLOSING = ("", "end", "done")

_Entry = dict[str, str]


def recognise(path: Path, head: str) -> bool:
    return "<TransformRecorderLog" in head


def read(path: Path, source: Source) -> Recording:
    tools, messages = defaultdict(list), []
    for entry in read_xml(path).iter("log"):
        if entry.get("type") == "message":
            messages.append(entry.attrib)
        elif "transform" in entry.attrib:
            tools[entry.get("DeviceName") or "tool"].append(entry.attrib)
    streams = {name: _stream(name, entries, path) for name, entries in tools.items()}
    recording = Recording(transforms.with_roles(streams))
    if streams and (tasks := _tasks(messages, recording.extent[1], path)):
        return recording.with_segments("stage", tasks)
    return recording


def _times(entries: list[_Entry], path: Path) -> Array:
    stamps = [(e.get("TimeStampSec", ""), e.get("TimeStampNSec", "0")) for e in entries]
    try:
        times = np.array(stamps, dtype=float).reshape(-1, 2) @ [1, 1e-9]
    except ValueError:
        times = np.array([np.nan])
    if not np.isfinite(times).all():
        raise InputError("an entry's TimeStampSec is not a number. Save it again.", path)
    return times


def _stream(name: str, entries: list[_Entry], path: Path) -> Stream:
    def error(row: int, message: str) -> InputError:
        return InputError(f"in entry {row + 1} of {name}, {message}", path)

    matrices = transforms.parse_matrices([entry["transform"] for entry in entries], error)
    matrices[transforms.placeholders(matrices)] = np.nan
    channels = transforms.pose_channels(matrices)
    return ordered_stream(_times(entries, path), channels, {"position": "mm"}, error)


def _tasks(messages: list[_Entry], end: float, path: Path) -> Segments:
    """Each task lasts until the next message."""
    texts = [message.get("message", "").strip() for message in messages]
    marks = sorted(zip(_times(messages, path).tolist(), texts, strict=True))
    return Segments(
        Segment(start, max(start, stop), label)
        for (start, label), (stop, _) in pairwise([*marks, (end, "")])
        if label.casefold() not in _CLOSING
    )
