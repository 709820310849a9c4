"""From messages to readings that fit one table: named, timed, and alike in unit and width."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from surgeme.core.units import UNKNOWN
from surgeme.live.clock import Clock
from surgeme.live.events import Reporter
from surgeme.live.igtl.contents import END, Reading, readings, with_poses
from surgeme.live.igtl.framing import NAME_BYTES, Fault, Message

MAX_TOOLS = 64  # as many as a plain table may name
MAX_VALUES = 1000
_NEAR_ORIGIN = 5.0  # mm
_MOST_HELD = 1000


class Channel(NamedTuple):
    width: int
    unit: str


class Intake:
    def __init__(
        self, report: Reporter, units: Mapping[str, str], rename: Mapping[str, str]
    ) -> None:
        self.clock = Clock(report.note)
        self.channels: dict[str, Channel] = {}
        self.messages = 0
        self.posed = self.ended = False
        self._report, self._units, self._rename = report, units, rename
        self._names: dict[tuple[str, str], str] = {}
        self._columns: dict[tuple[str, int, str], str] = {}
        self._stamps: dict[str, int] = {}
        self._at_origin: dict[str, bool] = {}
        self._held: dict[str, list[Reading]] = {}

    def take(self, arrivals: Iterable[tuple[float, Message | Fault]]) -> list[Reading]:
        batch = []
        for arrival, message in arrivals:
            if isinstance(message, Fault):
                self._report.reject(message.text)
                continue
            try:
                for reading in (found := readings(message, self._units)):
                    self._check_cut(reading, message.stamp)
                    reading.tool = self._name(reading)
                    reading.time = self.clock.time(reading.tool, message.stamp, arrival)
                    batch.append(reading)
            except ValueError as error:
                self._report.reject(str(error))
                continue
            self.messages += bool(found)
            if message.kind == "STATUS":  # PLUS also sends these to keep the connection alive
                self.ended |= message.device == END
            elif not found:
                self._report.note(f"{message.kind} messages with no pose or force are skipped.")
        return self._fitted(r for own in with_poses(batch) for r in self._unblanked(own))

    def rest(self) -> list[Reading]:
        """The readings that were held back, once no more will come."""
        return self._fitted(r for tool in list(self._held) for r in self._released(tool, False))

    def _check_cut(self, reading: Reading, stamp: int) -> None:
        """Two tools whose long names were cut to one would look like a single, frantic tool."""
        name = reading.tool
        if len(name) == NAME_BYTES and reading.kind == "pose" and (name, "pose") in self._names:
            if stamp and self._stamps.get(name) == stamp:
                self._report.error(
                    f"{name!r} has two poses at one time. If two tools' names start with these "
                    f"{NAME_BYTES} characters, their figures are mixed: give them shorter names."
                )
            self._stamps[name] = stamp

    def _name(self, reading: Reading) -> str:
        key = (reading.tool, reading.kind)
        if key not in self._names:
            name = self._rename.get(reading.tool, reading.tool)
            name = re.sub(r"[^\w .-]", "_", name)[:80].strip(" -") or "tool"
            # Sources that merely share a name need not share a clock, or a rate.
            while reading.kind and name in (n for (_, kind), n in self._names.items() if kind):
                name += f"_{reading.kind}"
            if len({*self._names.values(), name}) > MAX_TOOLS or len(self._names) > MAX_VALUES:
                raise ValueError(f"A message names a device beyond the limit of {MAX_TOOLS}.")
            self._names[key] = name
            self.posed |= reading.kind == "pose"
        return self._names[key]

    def _unblanked(self, reading: Reading) -> list[Reading]:
        """PLUS sends the identity for a tool that it cannot see. It is a true pose only if the
        tool was just beside it; at the start, only the pose that follows can tell."""
        tool, position = reading.tool, reading.channels.get("position")
        if position is None:
            return [reading]
        if not reading.blank:
            self._at_origin[tool] = near = math.hypot(*position) < _NEAR_ORIGIN
            return [*self._released(tool, near), reading] if self._held else [reading]
        if tool not in self._at_origin:
            self._held.setdefault(tool, []).append(reading)
            if len(self._held[tool]) < _MOST_HELD:
                return []
            self._at_origin[tool] = False
            return self._released(tool, False)
        if not self._at_origin[tool]:
            reading.lose()
        return [reading]

    def _released(self, tool: str, true: bool) -> list[Reading]:
        held = self._held.pop(tool, [])
        for reading in () if true else held:
            reading.lose()
        return held

    def _fitted(self, batch: Iterable[Reading]) -> list[Reading]:
        fitted = []
        for reading in batch:
            try:
                reading.channels = {
                    self._column(reading, name, len(values)): values
                    for name, values in reading.channels.items()
                }
            except ValueError as error:
                self._report.reject(str(error))
            else:
                fitted.append(reading)
        return fitted

    def _column(self, reading: Reading, name: str, width: int) -> str:
        key = (name, width, unit := reading.units.get(name, UNKNOWN))
        if key in self._columns:
            return self._columns[key]
        if width + sum(channel.width for channel in self.channels.values()) > MAX_VALUES:
            raise ValueError(f"A message brings a channel beyond the limit of {MAX_VALUES} values.")
        own = name
        while own in self.channels:
            own = f"other_{own}"
        if own != name:
            self._report.note(
                f"The {name} of {reading.tool} differs in unit or axes from the first {name} that "
                f"came, so it is recorded as {own}, and not measured."
            )
        elif name in ("force", "torque") and unit == UNKNOWN:
            self._report.note(
                f"{reading.tool} is read as a {name}, but states no unit for it. Give one with "
                f"--{name}-unit."
            )
        self._columns[key], self.channels[own] = own, Channel(width, unit)
        return own
