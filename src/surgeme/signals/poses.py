"""From a marker's pose in the tracker's frame to the tip's on the anatomy."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.signals import rotations

_LONGEST_BRIDGE = 0.25  # seconds


def at_tip(marker: Stream, tip: Sequence[float] | Array) -> Stream:
    """The stream of the point `tip`, which is fixed in the marker's frame."""
    lever = rotations.rotate(marker.channels["orientation"], np.asarray(tip, dtype=float))
    return marker.with_channel("position", marker.channels["position"] + lever)


def relative_to(tool: Stream, reference: Stream) -> Stream:
    """The tool's pose in the frame of a reference marker; a gap wherever either is lost."""
    origin, turn = _pose_at(tool.time, reference)
    back = rotations.inverse(turn)
    tool = tool.with_channel("position", rotations.rotate(back, tool.channels["position"] - origin))
    if "orientation" not in tool.channels:
        return tool
    return tool.with_channel("orientation", rotations.multiply(back, tool.channels["orientation"]))


def _pose_at(time: Array, marker: Stream) -> tuple[Array, Array]:
    position, orientation = marker.channels["position"], marker.channels["orientation"]
    if np.array_equal(time, marker.time):
        return position, orientation
    index = np.interp(time, marker.time, np.arange(len(marker)))
    before, after = np.floor(index).astype(int), np.ceil(index).astype(int)
    origin = position[before] + (index - before)[:, None] * (position[after] - position[before])
    usual = float(np.median(np.diff(marker.time))) if len(marker) > 1 else 0.0
    span = np.maximum(marker.time[after], time) - np.minimum(marker.time[before], time)
    origin[span > max(_LONGEST_BRIDGE, 2 * usual)] = np.nan
    turn = rotations.interpolate(time, marker.time, orientation)
    return origin, np.where(np.isnan(origin[:, :1]), np.nan, turn)
