"""What is kept of a stream once it has been measured: its quality, and enough to draw it."""

from itertools import pairwise

import numpy as np

from surgeme.core.types import Array
from surgeme.metrics.force import magnitude
from surgeme.metrics.window import Tool
from surgeme.pipeline.results import Quality, Trace

TRACE_POINTS = 1500


def quality(tool: Tool) -> Quality:
    stream = tool.stream
    samples = tool.samples(stream.main)
    gaps = [samples.time[b.start] - samples.time[a.stop - 1] for a, b in pairwise(samples.runs)]
    observed = float(samples.steps.sum()) if len(samples.time) else 0.0
    return Quality(
        tool.name,
        len(stream),
        int(stream.valid.sum()),
        samples.rate if samples.rate > 0 else None,
        stream.duration,
        list(stream.channels),
        {channel: stream.unit(channel) for channel in stream.channels},
        stream.role,
        len(gaps),
        float(max(gaps, default=0)),
        min(1.0, observed / stream.duration) if stream.duration else 0.0,
    )


def trace(tool: Tool, points: int = TRACE_POINTS) -> Trace | None:
    """None for a stream with no position or force to draw."""
    channels = tool.stream.channels
    moves = "position" in channels and bool(tool.motion.runs)
    if not moves and not ("force" in channels and tool.samples("force").runs):
        return None
    base = tool.motion if moves else tool.samples("force")
    every = -(-len(base.time) // points)
    kept = [np.r_[run.start : run.stop - 1 : every, run.stop - 1] for run in base.runs]
    rows, gaps = np.concatenate(kept), np.cumsum([len(own) for own in kept[:-1]], dtype=int)
    time = base.time[rows]

    def broken(values: Array) -> Array:
        return np.insert(values.astype(np.float32), gaps, np.nan, axis=0)

    def extreme(channel: str, pick: np.ufunc) -> Array | None:
        if channel not in channels:
            return None
        samples = tool.samples(channel)
        values = tool.once(magnitude, channel) if channel == "force" else samples.values.ravel()
        picked = np.full(len(time), np.nan)
        pick.at(picked, np.minimum(time.searchsorted(samples.time), len(time) - 1), values)
        return broken(picked)

    position = speed = None
    if moves:
        motion = tool.motion
        position = broken(motion.position[rows])
        speeds = np.add.reduceat(np.r_[motion.speed, 0], rows) / np.diff(rows, append=rows[-1] + 1)
        ends = np.r_[gaps, len(rows)] - 1
        speeds[ends] = speeds[ends - 1]  # no step leaves a run's last sample
        speed = broken(speeds)
    return Trace(
        np.insert(time, gaps, (time[gaps - 1] + time[gaps]) / 2),
        position,
        speed,
        extreme("force", np.fmax),
        extreme("wall_distance", np.fmin),
        tool.stream.unit("position"),
        tool.stream.unit("force"),
    )
