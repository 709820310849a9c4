"""How hard a tool pressed and twisted. Nothing here is smoothed."""

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.types import Array
from surgeme.metrics.registry import metric
from surgeme.metrics.sources import FIELD, GUIDEWIRE
from surgeme.metrics.window import Tool, Window
from surgeme.signals.integral import Integral


def magnitude(tool: Tool, channel: str) -> Array:
    """At each of the channel's samples, less the sensor's bias if the settings ask for it."""
    samples = tool.samples(channel)
    values = samples.values
    if tool.settings.force_bias and len(values):
        values = values - values[samples.time < samples.time[0] + tool.settings.force_bias].mean(0)
    return np.sqrt(np.einsum("ij,ij->i", values, values))


def _peak(window: Window, channel: str) -> float:
    window.values(channel)
    time = window.tool.samples(channel).time
    return float(window.cut(time, window.tool.once(magnitude, channel)).max())


@metric(unit="{force}", needs=("force",), better="lower", source=GUIDEWIRE)
def mean_force(window: Window) -> float:
    """The mean magnitude of the force. Without `force_bias`, the sensor's bias is in it."""
    return window.mean("force", window.tool.once(magnitude, "force"))


@metric(
    unit="{force}", needs=("force",), better="lower", total=True, title="Maximum force",
    source=GUIDEWIRE,
)  # fmt: skip
def max_force(window: Window) -> float:
    """The largest magnitude in any one sample."""
    return _peak(window, "force")


@metric(unit="{force}·s", needs=("force",), better="lower", total=True, source=FIELD)
def force_impulse(window: Window) -> float:
    """The magnitude's integral over time."""
    return window.sum(window.tool.once(_impulse))


def _impulse(tool: Tool) -> Integral:
    samples = tool.samples("force")
    return Integral.of_rate(samples.time, tool.once(magnitude, "force"), samples.steps)


@metric(
    unit="s", needs=("force",), better="lower", total=True, title="Time above the force threshold",
    source=FIELD,
)  # fmt: skip
def time_above_force(window: Window) -> float:
    """The time with a magnitude above `force_threshold`. What is too much depends on the tissue,
    so there is no default."""
    if window.settings.force_threshold is None:
        raise Unmeasurable("no force_threshold is set")
    if window.stream.unit("force") != "N":
        raise Unmeasurable("the force has no stated unit, and the threshold is in newtons")
    return window.sum(window.tool.once(_time_above))


def _time_above(tool: Tool) -> Integral:
    samples = tool.samples("force")
    above = tool.once(magnitude, "force") > tool.settings.force_threshold
    return Integral.of_rate(samples.time, above.astype(float), samples.steps)


@metric(unit="{torque}", needs=("torque",), better="lower", source=FIELD)
def mean_torque(window: Window) -> float:
    """The mean magnitude of the torque, about the sensor's origin."""
    return window.mean("torque", window.tool.once(magnitude, "torque"))


@metric(
    unit="{torque}", needs=("torque",), better="lower", total=True, title="Maximum torque",
    source=FIELD,
)  # fmt: skip
def max_torque(window: Window) -> float:
    """The largest magnitude in any one sample."""
    return _peak(window, "torque")
