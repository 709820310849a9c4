"""What a metric is given: one tool, during one stretch of a trial."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.recording import Recording
from surgeme.core.segments import Segments, rows_between
from surgeme.core.settings import Settings
from surgeme.core.types import Array
from surgeme.signals.clock import Samples, regularise
from surgeme.signals.integral import Integral
from surgeme.signals.motion import Motion


class Tool:
    """A stream, and what has been derived from it for the whole trial."""

    def __init__(self, name: str, recording: Recording, settings: Settings) -> None:
        self.name, self.recording, self.settings = name, recording, settings
        self.stream = recording.streams[name]
        self.cutoff: float | None = None
        self.master: Tool | None = None
        self.partner: Tool | None = None
        self._derived: dict[Any, Any] = {}

    def once[T](self, derive: Callable[..., T], *args: Any) -> T:
        """`derive(tool, *args)`, worked out once however many windows ask for it."""
        key = (derive, *args)
        if key not in self._derived:
            self._derived[key] = derive(self, *args)
        result: T = self._derived[key]
        return result

    def samples(self, channel: str) -> Samples:
        """The distinct, valid, unsmoothed samples of a channel."""
        return self.once(_samples, channel)

    @cached_property
    def motion(self) -> Motion:
        return Motion(self.samples("position"), self.cutoff)


def _samples(tool: Tool, channel: str) -> Samples:
    return regularise(tool.stream, channel, tool.settings.max_gap)


def _observed(tool: Tool, channel: str) -> Integral:
    samples = tool.samples(channel)
    ends = samples.time[[i for run in samples.runs for i in (run.start, run.stop - 1)]]
    seen = ends[1:] - ends[:-1]
    seen[1::2] = 0
    return Integral(ends, seen)


class Window:
    """From `start` to `end`, less breaks. `pieces` holds the rest, as rows of start and end."""

    def __init__(self, tool: Tool, start: float, end: float, breaks: Segments) -> None:
        self.tool, self.start, self.end, self.breaks = tool, start, end, breaks
        self.stream, self.recording, self.settings = tool.stream, tool.recording, tool.settings
        pieces = []
        for pause in breaks:
            if pause.start < end and pause.end > max(start, pause.start):
                pieces.append((start, pause.start))
                start = pause.end
        self.spans = [(a, b) for a, b in (*pieces, (start, end)) if b > a]
        self.pieces = np.array(self.spans).reshape(-1, 2)
        self.duration = float(sum(b - a for a, b in self.spans))
        self._observed: dict[str, float] = {}

    def on(self, tool: Tool) -> Window:
        """The same stretch of time, for another tool."""
        return Window(tool, self.start, self.end, self.breaks)

    @property
    def motion(self) -> Motion:
        """The whole trial's filtered motion; `sum` and `rows` cut it to this window."""
        if not self.tool.motion.runs:
            raise Unmeasurable("the tool was never seen in two samples in a row")
        return self.tool.motion

    @property
    def partner(self) -> Window:
        if self.tool.partner is None:
            raise Unmeasurable("there is no second tool")
        return self.on(self.tool.partner)

    def sum(self, integral: Integral) -> float:
        return integral.over(self.pieces)

    def observed(self, channel: str = "position") -> float:
        """The seconds in this window that lie outside the channel's long gaps."""
        if channel not in self._observed:
            self._observed[channel] = self.sum(self.tool.once(_observed, channel))
        return self._observed[channel]

    def valid(self, channel: str) -> float:
        return min(1.0, self.observed(channel) / self.duration) if self.duration else 0.0

    def slices(self, time: Array) -> list[slice]:
        """The rows of a sorted `time` in each piece. Only the trial's last includes its end."""
        last = self.tool.once(_task_end)
        return [rows_between(time, a, b + 2e-6 * (b == last)) for a, b in self.spans]

    def cut(self, time: Array, values: Array) -> Array:
        """The `values` whose `time` lies in this window."""
        parts = [values[rows] for rows in self.slices(time)]
        return parts[0] if len(parts) == 1 else np.concatenate([values[:0], *parts])

    def count(self, times: Array) -> int:
        """How many of these sorted times lie in this window."""
        return sum(rows.stop - rows.start for rows in self.slices(times))

    def values(self, channel: str) -> Array:
        """The channel's distinct, valid, unsmoothed samples in this window."""
        samples = self.tool.samples(channel)
        values = self.cut(samples.time, samples.values)
        if not len(values):
            raise Unmeasurable(f"no {channel} sample falls in this time")
        return values

    def mean(self, channel: str, values: Array | None = None) -> float:
        """The mean over time of a channel, or of `values` derived from each of its samples."""
        samples = self.tool.samples(channel)
        weights = self.cut(samples.time, self.tool.once(_weights, channel))
        if not weights.any():
            raise Unmeasurable(f"no {channel} sample falls in this time")
        own = self.cut(samples.time, samples.values if values is None else values)
        return float(own @ weights / weights.sum())


def _task_end(tool: Tool) -> float:
    return tool.recording.span[1]


def _weights(tool: Tool, channel: str) -> Array:
    """The time that each sample stands for; the same for all on an even clock."""
    samples = tool.samples(channel)
    steps = np.r_[0, samples.steps, 0]
    steps[[run.start for run in samples.runs] + [-1]] = samples.interval
    return (steps[1:] + steps[:-1]) / 2
