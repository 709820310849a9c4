"""When the tip touches the wall, and when it is driven into it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from surgeme.core.segments import Segments
from surgeme.core.types import Array
from surgeme.vision.lumen import sample
from surgeme.vision.wire import Wire, nearest_on, running_median, wire_length

_WALL_DOUBT = 2.5  # pixels: a mask's edge and a tracked tip are each good to about one
_UNSEEN = 2.0  # seconds for which a hidden tip, found again where it was, is taken to have stayed
_ONE_PUSH = 0.75  # seconds of relief within which pushes are one collision
_STRETCH = 3  # neighbouring points of a shape that must all have moved


def contact_distance(wire: Wire) -> float:
    """The wall distance up to which the tip touches: its centre stays half a width away."""
    return wire.width / 2 + max(_WALL_DOUBT, 2 * wire.noise)


def find_contacts(wire: Wire, distances: Array, reach: float) -> Segments:
    """The spans with the tip within `reach` of the wall, on a map of wall `distances`."""
    return Segments(wire.span(rows, "contact") for rows in _touches(wire, distances, reach))


def find_collisions(
    wire: Wire, distances: Array, reach: float, *, clear_shaft: bool = False
) -> Segments:
    """The spans in which the tip is held at the wall while the shaft is bent out of its shape.

    With `clear_shaft`, only those in which the shaft was off the wall when the tip was stopped.
    """
    if wire.shape is None or not wire.shaped.any():
        return Segments()
    least = max(2 + wire.width / 2, 4 * _shape_noise(wire, wire.shape))
    collisions = []
    for touch in _touches(wire, distances, reach):
        pushes = [
            push
            for hold in _holds(wire, touch)
            for push in _pushes(wire, wire.shape, hold[wire.shaped[hold]], least)
        ]
        for rows in _joined(wire, pushes):
            if not clear_shaft or _shaft_is_clear(wire.shape[rows[0]], distances, reach):
                collisions.append(wire.span(rows, "collision"))
    return Segments(collisions)


def runs(near: Array, sure: Array, cuts: Array | None = None) -> list[Array]:
    """The rows of each run of `near` that holds a `sure` one; a run also ends before a cut."""
    edges = np.diff(near) if cuts is None else np.diff(near) | cuts
    runs = np.split(np.arange(len(near)), np.flatnonzero(edges) + 1)
    return [rows for rows in runs if sure[rows].any()]


def _touches(wire: Wire, distances: Array, reach: float) -> Iterator[Array]:
    """The rows of each contact. Jitter about the limit does not end one."""
    distance = running_median(sample(distances, wire.tip), wire.glitch)
    unseen = wire.time[1:] - wire.until[:-1]
    moved = np.linalg.norm(np.diff(wire.steady_tip, axis=0), axis=1) > 2 * reach
    cuts = (unseen > _UNSEEN) | (moved & (unseen > 0.25))
    for rows in runs(distance <= reach + max(1, 2 * wire.noise), distance <= reach, cuts):
        touching = rows[distance[rows] <= reach]
        yield np.arange(touching[0], touching[-1] + 1)


def _slack(wire: Wire) -> float:
    """How far a tip that is held may seem to move."""
    return max(2.0, wire.width / 2, 4 * wire.noise)


def _holds(wire: Wire, touch: Array) -> Iterator[Array]:
    """A contact's rows, split wherever the tip leaves the place that it has been in."""
    first, total, slack = 0, 0j, _slack(wire)
    for count, place in enumerate((wire.steady_tip[touch] @ [1, 1j]).tolist()):
        if count > first and abs(place - total / (count - first)) > slack:
            yield touch[first:count]
            first, total = count, 0j
        total += place
    yield touch[first:]


def _pushes(wire: Wire, shape: Array, hold: Array, least: float) -> Iterator[Array]:
    """The rows in which the shaft is away from the shape that it had when the tip was stopped."""
    if len(hold) <= wire.glitch // 2 + 1:
        return
    # A hold opens with the last of the tip's approach, which is not yet its resting place.
    off = np.linalg.norm(wire.steady_tip[hold] - np.median(wire.steady_tip[hold], axis=0), axis=1)
    arrival = int(np.argmax(off[: wire.glitch] <= _slack(wire) / 2))
    rest = _resting_row(shape, hold[arrival : arrival + wire.glitch])
    bend = _bend(shape[[rest] * len(hold)], shape[hold])
    # A shaft that only follows a creeping tip moves no further than the tip does.
    bend -= np.linalg.norm(wire.steady_tip[hold] - wire.steady_tip[rest], axis=1)
    bend = running_median(bend, wire.glitch)
    bend[hold < rest] = 0
    for rows in runs(bend > least / 3, bend > least):
        yield hold[max(rows[0] - 1, 0) : rows[-1] + 2]


def _resting_row(shape: Array, early: Array) -> int:
    """The first of a hold, unless the next agree with each other far better than with it."""
    first, middle, last = early[[0, len(early) // 2, -1]]
    slip, later = _bend(shape[[first, middle]], shape[[middle, last]])
    return int(middle if middle < last and later < slip / 3 else first)


def _bend(before: Array, after: Array) -> Array:
    """The farthest that a stretch of each shape has moved sideways.

    A shaft that fades is seen for a different length each time, so only what both show counts.
    """
    distance, place = nearest_on(before, after)
    distance[(place <= 0) | (place >= 1)] = 0
    stretches = np.lib.stride_tricks.sliding_window_view(
        distance, min(_STRETCH, distance.shape[1]), axis=1
    )
    return np.asarray(stretches.min(axis=-1).max(axis=-1))


def _shape_noise(wire: Wire, shape: Array) -> float:
    """How far the shaft seems to move between samples when the tip does not."""
    step = np.linalg.norm(np.diff(wire.tip, axis=0), axis=1)
    still = (step > 0) & (step < max(0.3, 3 * wire.noise)) & wire.shaped[1:] & wire.shaped[:-1]
    rows = np.flatnonzero(still)
    if len(rows) < 10:
        return 0.0
    rows = rows[:: len(rows) // 100 + 1]
    # The lower quartile, as the still tips include those that are colliding.
    return float(np.quantile(_bend(shape[rows], shape[rows + 1]), 0.25))


def _joined(wire: Wire, pushes: list[Array]) -> list[Array]:
    joined = pushes[:1]
    for last, push in pairwise(pushes):
        if wire.time[push[0]] - wire.until[last[-1]] < _ONE_PUSH:
            joined[-1] = np.concatenate([joined[-1], push])
        else:
            joined.append(push)
    return joined


def _shaft_is_clear(shape: Array, distances: Array, reach: float) -> bool:
    """The last few widths are the tip itself: they cannot help being near the wall with it."""
    from_tip = np.linspace(wire_length(shape), 0, len(shape))
    return bool((sample(distances, shape[from_tip > 5 * reach]) > reach).all())
