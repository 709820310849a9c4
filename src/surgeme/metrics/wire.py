"""A wire in its vessel, from the channels and segments that the anatomy adds to a recording."""

import math

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.segments import Segments
from surgeme.core.types import Array
from surgeme.metrics.registry import metric
from surgeme.metrics.sources import FIELD, GUIDEWIRE, TAVI
from surgeme.metrics.window import Tool, Window
from surgeme.vision.wire import Wire, curvature, running_median, wire_length

_CHORD_WIDTHS = 6  # the length over which a bend is measured, in widths of the wire
_BLOCK = 1024  # shapes worked on at once, to bound memory
_NO_SHAPE = "the wire's shape is not known in most frames; it comes from tracking the video"


def _has_walls(tool: Tool) -> bool:
    scene = tool.recording.scene
    failed = scene.why_no_lumen is not None and tool.name == scene.tool
    return failed or "wall_distance" in tool.stream.channels


def _has_difficulty(tool: Tool) -> bool:
    return tool.name in tool.recording.tools and tool.recording.scene.difficulty is not None


def _require_walls(window: Window) -> None:
    if reason := window.recording.scene.why_no_lumen:
        raise Unmeasurable(reason)


def _events(window: Window, kind: str, why_none: str) -> Segments:
    if kind not in window.recording.segments:
        raise Unmeasurable(why_none)
    return window.recording.segments[kind]


def _count(window: Window, kind: str) -> int:
    """An event belongs to the stage in which it begins."""
    return window.count(np.array([event.start for event in _events(window, kind, _NO_SHAPE)]))


def _wire(tool: Tool) -> Wire:
    scene, stream = tool.recording.scene, tool.stream
    shape = scene.in_pixels(stream, "shape") if "shape" in stream.channels else None
    return Wire.seen(stream.time, scene.in_pixels(stream), shape, scene.wire_width or math.nan)


def _known(window: Window, values: Array) -> tuple[Array, Array]:
    """Of a value for each sighting of the tip, those in the window, and the time each lasted."""
    wire = window.tool.once(_wire)
    values, seconds = window.cut(wire.time, values), window.cut(wire.time, wire.until - wire.time)
    known = np.isfinite(values) & (seconds > 0)
    if not known.any():
        raise Unmeasurable("too little of the wire was seen in this time")
    return values[known], seconds[known]


def _mean(window: Window, values: Array) -> float:
    values, seconds = _known(window, values)
    return float(values @ seconds / seconds.sum())


def _peak(window: Window, values: Array) -> float:
    """A single frame's slip is no peak, unless shapes were only drawn on scattered frames."""
    wire = window.tool.once(_wire)
    return float(
        running_median(_known(window, values)[0], wire.glitch if wire.followed else 1).max()
    )


def _mean_distance(window: Window, channel: str) -> float:
    _require_walls(window)
    if channel not in window.stream.channels:
        raise Unmeasurable("it needs the wire's shape, from the video or from annotations")
    return _mean(window, window.stream.channels[channel].ravel()[window.stream.valid])


@metric(unit="count", when=_has_walls, better="lower", total=True, source=GUIDEWIRE)
def collisions(window: Window) -> float:
    """How often the tip was held at the wall while the shaft changed shape. Resting is none."""
    _require_walls(window)
    return _count(window, "collision")


@metric(
    unit="{position}", when=_has_walls, better="higher", title="Tip's distance to the wall",
    source=TAVI,
)  # fmt: skip
def tip_wall_distance(window: Window) -> float:
    """The mean over time of the distance from the tip to the nearest wall, in the picture."""
    return _mean_distance(window, "wall_distance")


@metric(
    unit="{position}", when=_has_walls, better="higher", title="Wire's distance to the wall",
    source=TAVI,
)  # fmt: skip
def shape_wall_distance(window: Window) -> float:
    """The same for the whole visible wire: the mean along it, then over time."""
    return _mean_distance(window, "shape_wall_distance")


@metric(
    unit="s", when=_has_walls, better="lower", total=True, title="Time in contact", source=FIELD
)
def contact_time(window: Window) -> float:
    """The time that the tip spent at the wall, be it resting, sliding or colliding."""
    _require_walls(window)
    contacts = _events(window, "contact", "it needs the lumen. Give its mask")
    return sum(max(min(c.end, b) - max(c.start, a), 0) for c in contacts for a, b in window.spans)


@metric(unit="", when=_has_difficulty, source=f"{GUIDEWIRE}; our formula")
def vascular_difficulty(window: Window) -> float:
    """The target's: as given, or log2(1 + distance ÷ diameter) × (1 + angle ÷ 90°). It
    describes the task, not the surgeon."""
    return window.recording.scene.difficulty or 0.0


def _lengths(tool: Tool) -> Array:
    return wire_length(tool.stream.channels["shape"][tool.stream.valid])


def _bends(tool: Tool) -> tuple[Array, Array]:
    """The mean and the greatest curvature of each shape."""
    wire, scale = tool.once(_wire), tool.recording.scene.scale(tool.stream)
    mean, greatest = np.full((2, len(wire)), np.nan)
    if wire.shape is None:
        return mean, greatest
    for rows in np.array_split(np.flatnonzero(wire.shaped), len(wire) // _BLOCK + 1):
        bends = curvature(wire.shape[rows], _CHORD_WIDTHS * wire.width) / scale
        count = np.isfinite(bends).sum(axis=1)
        mean[rows] = np.nansum(bends, axis=1) / np.where(count, count, np.nan)
        greatest[rows] = np.fmax.reduce(bends, axis=1)
    return mean, greatest


@metric(unit="{position}", needs=("position", "shape"), source=FIELD)
def inserted_length(window: Window) -> float:
    """The greatest length of wire in view. Wire that is outside the picture, or has faded from
    it, does not count."""
    return _peak(window, window.tool.once(_lengths))


@metric(unit="1/{position}", needs=("position", "shape"), source=FIELD)
def mean_curvature(window: Window) -> float:
    """How sharply the wire bends, over chords of six widths: the mean along it, then over time.
    The vessel's own course sets most of it."""
    return _mean(window, window.tool.once(_bends)[0])


@metric(
    unit="1/{position}", needs=("position", "shape"), better="lower", total=True,
    title="Maximum curvature", source=FIELD,
)  # fmt: skip
def max_curvature(window: Window) -> float:
    """The sharpest bend anywhere on the wire that lasted beyond a single frame."""
    return _peak(window, window.tool.once(_bends)[1])


@metric(unit="count", needs=("position", "shape"), better="lower", total=True, source=FIELD)
def retractions(window: Window) -> float:
    """How often the tip went back along the wire's own line by four widths or more."""
    return _count(window, "retraction")
