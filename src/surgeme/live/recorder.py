"""A plain motion table that grows, and is whole after every write."""

import os
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from surgeme.core.units import UNKNOWN
from surgeme.io.atomic import replacing
from surgeme.io.columns import AXES, COUNTERS, TIME, parse_key
from surgeme.io.formats import MAX_HOURS
from surgeme.io.sheets import MAX_CELLS
from surgeme.io.text import MAX_TEXT_BYTES
from surgeme.live.igtl.contents import Reading
from surgeme.live.intake import MAX_TOOLS, Channel

_RESERVED = (*TIME, *COUNTERS, "tool", "valid", "tx", "ty", "tz", "q0")
_FULL = 0.95  # of what the reader takes


class _Row(NamedTuple):
    time: float
    tool: str
    channels: dict[str, Sequence[float]]


class Recorder:
    """A row for each tool and time, in a new file. A channel that comes late adds its columns."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self._file = _created(folder)
        self.rows = 0
        self.first = self._last = 0.0
        self._channels: dict[str, Channel] = {}
        self._formats: dict[tuple[str, ...], tuple[str, list[str]]] = {}
        # The last moment's rows are written again if more of their channels follow.
        self._tail: list[_Row] = []
        self._tail_text = b""

    @property
    def full(self) -> bool:
        """Whether more would make the file too large to read."""
        cells = self.rows * (2 + sum(channel.width for channel in self._channels.values()))
        size, hours = self._file.tell(), self._last / 3600
        return max(size / MAX_TEXT_BYTES, cells / MAX_CELLS, hours / MAX_HOURS) > _FULL

    def write(self, batch: Sequence[Reading], channels: Mapping[str, Channel]) -> None:
        if len(channels) > len(self._channels):
            self._widen(channels)
        rows = self._merged(batch)
        lines = list(map(self._line, rows))
        start = self._file.seek(-len(self._tail_text), os.SEEK_END)
        data = memoryview(b"".join(lines))
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError:  # a full disk must not leave half a row
            self._file.seek(start)
            self._file.write(self._tail_text)
            self._file.truncate()
            raise
        self.rows += len(rows) - len(self._tail)
        self._last = max(self._last, rows[-1].time)
        same = takewhile(lambda row: row.time == rows[-1].time, rows[: -MAX_TOOLS - 1 : -1])
        self._tail = list(same)[::-1]
        self._tail_text = b"".join(lines[-len(self._tail) :])

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())
        if not self.rows:
            self.path.unlink()

    def _merged(self, batch: Sequence[Reading]) -> list[_Row]:
        rows = list(self._tail)
        latest = {(row.time, row.tool): row for row in rows}
        for reading in batch:
            row = latest.get(key := (reading.time, reading.tool))
            if row and row.channels.keys().isdisjoint(reading.channels):
                row.channels.update(reading.channels)
            else:
                latest[key] = _Row(*key, dict(reading.channels))
                rows.append(latest[key])
        earliest = min(row.time for row in rows)
        self.first = min(self.first, earliest) if self.rows else earliest
        return rows

    def _line(self, row: _Row) -> bytes:
        if (key := tuple(row.channels)) not in self._formats:
            cells = ((",%.9g" if n in key else ",") * c.width for n, c in self._channels.items())
            self._formats[key] = "".join(cells), [name for name in self._channels if name in key]
        cells_format, names = self._formats[key]
        values = cells_format % tuple(value for name in names for value in row.channels[name])
        return f"{row.time:.6f},{row.tool}{values.replace('nan', '')}\n".encode()

    def _widen(self, channels: Mapping[str, Channel]) -> None:
        added = sum(own.width for name, own in channels.items() if name not in self._channels)
        ending = b"," * added + b"\n"
        header = ["time (s)", "tool", *(h for own in channels.items() for h in _headings(*own))]
        self._file.close()  # Windows cannot replace an open file
        try:
            with (
                replacing(self.path, durable=False) as scratch,
                self.path.open("rb") as old,
                scratch.open("wb") as new,
            ):
                old.readline()
                new.write(",".join(header).encode() + b"\n")
                while block := old.read(2**20):
                    new.write(block.replace(b"\n", ending))
        finally:
            self._file = self.path.open("rb+", buffering=0)
        self._channels, self._formats = dict(channels), {}
        self._tail_text = self._tail_text.replace(b"\n", ending)


def _created(folder: Path) -> tuple[Path, BinaryIO]:
    stem = datetime.now().strftime("live-%Y%m%d-%H%M%S")
    number = 1
    while True:
        path = folder / (f"{stem}-{number}.csv" if number > 1 else f"{stem}.csv")
        try:
            return path, path.open("xb", buffering=0)
        except FileExistsError:
            number += 1


def _headings(name: str, channel: Channel) -> list[str]:
    if name in AXES:
        names = list(AXES[name][: channel.width])
    elif channel.width > 1:
        names = [f"{name}_{axis + 1}" for axis in range(channel.width)]
    else:  # a sensor's name must not pass for one of the table's own columns
        taken = any(word in _RESERVED or parse_key(word) for word in (name, *name.split("_")))
        names = [f"{name}_value" if taken else name]
    unit = re.sub(r"[^\w/%°]", "", channel.unit)[:20]
    return names if unit in ("", UNKNOWN) else [f"{own} ({unit})" for own in names]
