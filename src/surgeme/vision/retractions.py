"""When the wire is pulled back."""

from collections.abc import Iterator

import numpy as np

from surgeme.core.segments import Segment, Segments
from surgeme.core.types import Array
from surgeme.vision.wire import Wire, nearest_on, running_median, wire_length

_WIDTHS = 4  # the shortest retraction, in widths of the wire


def find_retractions(wire: Wire) -> Segments:
    """The spans in which the tip goes back along the line where the wire lay.

    The visible length would not do: it also falls when the shaft fades or a bow straightens.
    """
    if wire.shape is None or wire.shaped.sum() < 2:
        return Segments()
    time, tip, shape = (a[wire.shaped] for a in (wire.time, wire.steady_tip, wire.shape))
    least = max(_WIDTHS * wire.width, 10 * wire.noise)
    # The chord of the last third points the way in, even if the tip is hooked.
    chord = running_median(shape[:, -1] - shape[:, 2 * (shape.shape[1] - 1) // 3], wire.glitch)
    heading = chord / np.maximum(np.linalg.norm(chord, axis=1, keepdims=True), 1e-9)
    steps = np.sum(np.diff(tip, axis=0) * (heading[1:] + heading[:-1]) / 2, axis=1)
    depth = np.r_[0, steps.cumsum()]
    found = []
    for top, bottom in _falls(depth, least):
        # A pause at either end is no part of the movement.
        fall, margin = depth[top : bottom + 1], least / 8
        first = top + np.flatnonzero(fall >= fall[0] - margin)[-1]
        last = first + np.flatnonzero(depth[first : bottom + 1] <= fall[-1] + margin)[0]
        if _went_back(shape[first], tip[last], least - 2 * margin):
            found.append(Segment(float(time[first]), float(time[last]), "retraction"))
    return Segments(found)


def _falls(depth: Array, least: float) -> Iterator[tuple[int, int]]:
    """The top and bottom of each fall of `least` or more; a rise of as much ends a fall."""
    values = depth.tolist()
    top, bottom = 0, None
    for row, value in enumerate(values):
        if bottom is None:
            top = row if value >= values[top] else top
            bottom = row if value <= values[top] - least else None
        elif value < values[bottom]:
            bottom = row
        elif value >= values[bottom] + least:
            yield top, bottom
            top, bottom = row, None
    if bottom is not None:
        yield top, bottom


def _went_back(shape: Array, tip: Array, least: float) -> bool:
    """Whether `tip` lies well back along a shape. A tip that only swings ends up beside it."""
    aside, place = (a.item() for a in nearest_on(shape[None], tip[None, None]))
    back = (1 - place) * wire_length(shape)
    return bool(back >= least and (back >= 2 * aside or place <= 0))
