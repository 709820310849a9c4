"""How far, how fast and how directly a tool moved."""

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.stream import Stream
from surgeme.metrics.registry import metric
from surgeme.metrics.sources import FIELD, GUIDEWIRE, TAVI
from surgeme.metrics.window import Tool, Window
from surgeme.signals import rotations
from surgeme.signals.clock import Samples, regularise
from surgeme.signals.integral import Integral
from surgeme.signals.motion import Motion


@metric(unit="{position}", better="lower", total=True, source=f"{TAVI}; {GUIDEWIRE}")
def path_length(window: Window) -> float:
    """The summed length of the tip's steps. A long gap adds nothing."""
    return window.sum(window.motion.path)


@metric(unit="{position}/s", source=TAVI)
def mean_speed(window: Window) -> float:
    """Path length ÷ observed time, pauses included."""
    return path_length(window) / window.observed()


@metric(unit="{position}/s²", source=TAVI)
def mean_acceleration(window: Window) -> float:
    """The mean magnitude of the acceleration vector."""
    acceleration, _, known = window.motion.derivatives
    return window.sum(acceleration) / known_time(window, known)


def known_time(window: Window, known: Integral) -> float:
    seconds = window.sum(known)
    if seconds < 0.5 * window.observed():
        raise Unmeasurable("derivatives need six samples in a row")
    return seconds


def travelled(window: Window) -> float:
    """The path length, for metrics that mean nothing without movement."""
    if not window.cut(window.motion.midtimes, window.motion.speed).any():
        raise Unmeasurable("the tool did not move")
    return path_length(window)


@metric(
    unit="{position}", better="lower", total=True, title="Slope variation in x", source=GUIDEWIRE
)
def slope_variation_x(window: Window) -> float:
    """The summed absolute steps in x, as the paper prints it. It depends on the camera's axes."""
    return window.sum(window.tool.once(_along_axis, 0))


@metric(
    unit="{position}", better="lower", total=True, title="Slope variation in y", source=GUIDEWIRE
)
def slope_variation_y(window: Window) -> float:
    """The summed absolute steps in y."""
    return window.sum(window.tool.once(_along_axis, 1))


def _along_axis(tool: Tool, axis: int) -> Integral:
    time, moves = tool.motion.travel
    return Integral(time, np.abs(moves[:, axis]))


@metric(unit="", better="higher", total=True, source=FIELD)
def path_efficiency(window: Window) -> float:
    """The straight distance from start to end ÷ path length, 0 to 1. It says little about a task
    that ends where it began."""
    path = travelled(window)
    ends = window.tool.once(_displacement)
    straight = np.linalg.norm([window.sum(axis) for axis in ends])
    return min(1.0, float(straight) / path)


def _displacement(tool: Tool) -> list[Integral]:
    time, moves = tool.motion.travel
    return [Integral(time, axis) for axis in moves.T]


@metric(unit="{position}{power}", better="lower", source="D'Angelo et al. 2016")
def working_volume(window: Window) -> float:
    """The volume of the ball (in 2-D, the area of the disc) whose radius is the tip's mean
    distance from its mean position."""
    points = window.cut(window.motion.time, window.motion.position)
    if len(points) < 2:
        raise Unmeasurable("fewer than two samples fall in this time")
    offsets = points - points.mean(axis=0)
    radius = float(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)).mean())
    return np.pi * radius**2 if points.shape[1] == 2 else 4 / 3 * np.pi * radius**3


@metric(unit="deg", needs=("orientation",), better="lower", total=True, source=FIELD)
def angular_path(window: Window) -> float:
    """The summed angle through which the tool turns, about any axis; filtered like position."""
    return float(np.degrees(window.sum(window.tool.once(_turning))))


def _attitude(tool: Tool) -> Samples:
    quaternions = rotations.continuous(tool.stream.channels["orientation"])
    stream = Stream(tool.stream.time, {"orientation": quaternions})
    return regularise(stream, max_gap=tool.settings.max_gap)


def _turning(tool: Tool) -> Integral:
    time, moves = Motion(tool.once(_attitude), tool.cutoff, derivatives=False).travel
    chords = np.sqrt(np.einsum("ij,ij->i", moves, moves))
    return Integral(time, 4 * np.arcsin(np.minimum(chords / 2, 1)))


@metric(unit="{position}", better="lower", total=True, source=FIELD)
def depth_path(window: Window) -> float:
    """The distance travelled in and out along the tool's own z axis; with no orientation, along
    the tracker's z axis."""
    if window.motion.position.shape[1] < 3:
        raise Unmeasurable("a 2-D recording has no depth")
    return window.sum(window.tool.once(_in_and_out))


def _in_and_out(tool: Tool) -> Integral:
    if "orientation" not in tool.stream.channels or not tool.stream.present("orientation").any():
        return _along_axis(tool, 2)
    time, moves = tool.motion.travel
    attitude = tool.once(_attitude)
    middle = (time[1:] + time[:-1]) / 2
    w, x, y, z = (np.interp(middle, attitude.time, part) for part in attitude.values.T)
    along = (
        2 * (x * z + w * y) * moves[:, 0]
        + 2 * (y * z - w * x) * moves[:, 1]
        + (w * w - x * x - y * y + z * z) * moves[:, 2]
    )
    return Integral(time, np.abs(along) / (w * w + x * x + y * y + z * z))
