"""Grasping, and working with two hands."""

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.types import Array
from surgeme.metrics.registry import metric
from surgeme.metrics.sources import FIELD
from surgeme.metrics.window import Tool, Window

_SMALLEST_GRASP = {"rad": 0.1, "mm": 0.5, "%": 5.0}


@metric(unit="", better="higher", hands=2, source=FIELD)
def bimanual_coordination(window: Window) -> float:
    """The correlation of the two tools' speeds, −1 to 1, while both are seen."""
    first, second = window.motion, window.partner.motion
    time = window.cut(first.midtimes, first.midtimes)
    step = np.clip(second.time.searchsorted(time) - 1, 0, len(second.steps) - 1)
    seen = (window.cut(first.midtimes, first.steps) > 0) & (second.steps[step] > 0)
    seen &= (time >= second.time[0]) & (time <= second.time[-1])
    if seen.sum() < 5:
        raise Unmeasurable("the two tools are hardly seen together")
    a = window.cut(first.midtimes, first.speed)[seen]
    b = np.interp(time[seen], second.midtimes, second.speed)
    if min(np.ptp(a) - 1e-6 * a.max(), np.ptp(b) - 1e-6 * b.max()) <= 0:
        raise Unmeasurable("one tool's speed does not change")
    a, b = a - a.mean(), b - b.mean()
    return float(a @ b / np.sqrt((a @ a) * (b @ b)))


@metric(unit="count", needs=("gripper",), better="lower", total=True, source=FIELD)
def gripper_actuations(window: Window) -> float:
    """Closings: falls from above 60% to below 40% of the gripper's range in this trial."""
    return window.count(window.tool.once(_closings))


def _closings(tool: Tool) -> Array:
    samples = tool.samples("gripper")
    opening = samples.values
    ordered, steps = np.sort(opening), np.sort(np.abs(np.diff(opening)))
    margin = min(2, len(ordered) // 50)  # a glitch does not set the range
    low, high = ordered[margin], ordered[-1 - margin]
    # Noise has a range too, but of only about ten of its steps; a grasp holds its ends.
    noise = 30 * steps[len(steps) // 4] if np.mean(steps > 0.05 * (high - low)) > 0.5 else 0
    if high - low <= max(noise, _SMALLEST_GRASP.get(tool.stream.unit("gripper"), 0)):
        return np.empty(0)
    share = (opening - low) / (high - low)
    decided = np.flatnonzero(np.abs(share - 0.5) > 0.1)
    return samples.time[decided[1:][(share[decided[:-1]] > 0.5) & (share[decided[1:]] < 0.5)]]
