"""What a recording is like, whoever made it: its devices, and the course of its instruments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.recording import Recording
from surgeme.core.types import Array
from surgeme.metrics.window import Tool, Window
from surgeme.skill.table import ANY_TOOL

POINTS = 160
_CHANNELS = ("position", "orientation", "force")
_STEP = 0.2  # seconds between the positions that measure the way, so that tremor adds little


class Channel(NamedTuple):
    tool: str  # `all` where one stream alone has the channel
    name: str
    width: int
    unit: str

    def __str__(self) -> str:
        return self.name if self.tool == ANY_TOOL else f"{self.name} of '{self.tool}'"


class Course(NamedTuple):
    """`POINTS` poses at equal steps of the way, so that pace and pauses do not show in it."""

    time: Array
    blocks: dict[str, Array]  # places, headings, grips and attitudes, each about its mean


class Signature(NamedTuple):
    rates: dict[Channel, float]  # distinct samples a second
    observed: dict[Channel, float]  # the share of the task that lies outside gaps
    course: Course
    reach: float  # how far the instruments got from where they started
    speed: Array  # of all instruments together, in `POINTS` equal steps of time

    @property
    def instruments(self) -> frozenset[Channel]:
        return frozenset(channel for channel in self.rates if channel.name == "position")


def signature(tools: Sequence[Tool], recording: Recording) -> Signature:
    tools = sorted(tools, key=lambda tool: tool.name)
    rates, observed = {}, {}
    for name in _CHANNELS:
        having = [tool for tool in tools if name in tool.stream.channels]
        for tool in having:
            width = tool.stream.channels[name].shape[1]
            unit = "" if name == "orientation" else tool.stream.unit(name)
            channel = Channel(tool.name if len(having) > 1 else ANY_TOOL, name, width, unit)
            rates[channel] = tool.samples(name).rate
            observed[channel] = Window(tool, *recording.span, recording.breaks).valid(name)
    start, end = recording.span
    edges = np.linspace(start, end, POINTS + 1)
    moving = [tool for tool in tools if tool.name in recording.tools and tool.motion.runs]
    if not moving or end <= start:
        return Signature(rates, observed, Course(edges[1:], {}), 0.0, np.zeros(POINTS))
    ticks = np.linspace(start, end, max(POINTS, int((end - start) / _STEP)))
    places = np.hstack([_at(ticks, t.motion.time, t.motion.position) for t in moving])
    way = np.r_[0, np.linalg.norm(np.diff(places, axis=0), axis=1).cumsum()]
    time = np.interp(np.linspace(0, way[-1], POINTS), way, ticks)
    reach = float(np.quantile(np.linalg.norm(places - places[0], axis=1), 0.99))
    speed = np.diff(np.interp(edges, ticks, way)) / np.diff(edges)
    return Signature(rates, observed, _course(moving, time, _at(time, ticks, places)), reach, speed)


def _at(when: Array, time: Array, values: Array) -> Array:
    return np.column_stack([np.interp(when, time, v) for v in values.reshape(len(time), -1).T])


def _course(tools: Sequence[Tool], time: Array, places: Array) -> Course:
    steps = np.gradient(places, axis=0)
    headings = steps / np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-12)
    blocks = {"place": places, "heading": headings}
    for name in ("gripper", "orientation"):
        streams = [t.stream for t in tools if name in t.stream.channels]
        parts = []
        for stream in streams:
            if len(rows := np.flatnonzero(stream.present(name))):
                nearest = rows[stream.time[rows].searchsorted(time).clip(max=len(rows) - 1)]
                own = stream.channels[name][nearest].reshape(POINTS, -1)
                # A quaternion's outer product is the same for q and −q.
                parts.append(own if name == "gripper" else np.einsum("ni,nj->nij", own, own))
        if parts:
            blocks[name] = np.hstack([part.reshape(POINTS, -1) for part in parts])
    return Course(time, {k: (v - v.mean(axis=0)).astype(np.float32) for k, v in blocks.items()})
