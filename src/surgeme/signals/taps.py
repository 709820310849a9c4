"""Finding taps on a landmark: short pulses of force, or a tool's bounces off one side.

Drilling strokes are pulses and bounces too. Taps differ in that they are few, and stand apart.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.signals.clock import moving_mean

_COUNTS = range(3, 7)  # the paper asks for three; a few more do no harm
_LONGEST_TOUCH = 1.0  # seconds
_GAPS = (0.15, 3.0)  # seconds from one tap to the next
_APART = 1.5  # a train stands this many of its longest gaps away from other touches
_LIKE = 0.3  # a bounce of this share of a tap's height is a touch too
_FINEST = 0.008  # seconds; positions are searched on no finer a grid


class Train(NamedTuple):
    """The middle of each touch, and the least force or lift among them."""

    times: Array
    size: float
    alone: bool  # no like touch comes just before or after


def find_taps(stream: Stream, window: float) -> list[Train]:
    """Every train within `window` seconds of either end, by force if there is any."""
    channel = "force" if "force" in stream.channels else "position"
    if channel not in stream.channels:
        return []
    seen = stream.present(channel)
    time, values = stream.time[seen], stream.channels[channel][seen]
    if len(time) < 10:
        return []
    head, tail = time <= time[0] + window, time >= time[-1] - window
    if channel == "force":
        found = [*_pulses(time[head], values[head], 0), *_pulses(time[tail], values[tail], -1)]
    else:
        least = {"mm": 1.0, "px": 2.0}.get(stream.unit(channel), 0.0)
        parts = [head | tail] if (head & tail).any() else [head, tail]
        found = [train for rows in parts for train in _bounces(time[rows], values[rows], least)]
    distinct: list[Train] = []
    for train in sorted(found, key=lambda train: (not train.alone, -train.size)):
        if not any(_same(train, other) for other in distinct):
            distinct.append(train)
    return distinct


def load(time: Array, force: Array, end: int = 0) -> Array:
    """The force beyond the sensor's reading at rest, which is its first (or last) quiet spell."""
    count = max(1, min(int((time[-1] - time[0]) / 0.2), len(time) // 4))
    spells = force[: len(force) // count * count].reshape(count, -1, force.shape[1])
    unrest = spells.std(axis=1).sum(axis=1)
    quiet = np.flatnonzero(unrest <= 3 * np.percentile(unrest, 2) + 0.01 * unrest.max())
    return np.asarray(np.linalg.norm(force - np.median(spells[quiet[end]], axis=0), axis=1))


def _same(first: Train, second: Train) -> bool:
    return len(first.times) == len(second.times) and np.abs(first.times - second.times).max() < 0.07


def _noise(values: Array) -> float:
    """The standard deviation on one axis, from second differences, which motion hardly touches."""
    return float(np.median(np.abs(np.diff(values, 2, axis=0)), axis=0).max() / 1.652)


def _pulses(time: Array, force: Array, end: int) -> Iterator[Train]:
    """The size of a tap is not known, so it is sought at a ladder of levels."""
    if len(time) < 10:
        return
    pressed, noise = load(time, force, end), _noise(force)
    levels = pressed.max() / 1.6 ** np.arange(1, 11)
    for level in levels[levels > 6 * noise]:
        touches = _touches(time, pressed > level, pressed < level / 2)
        for which, alone in _trains((time[touches[:, 0]] + time[touches[:, 1] - 1]) / 2, time):
            train = touches[which]
            peaks = np.array([pressed[first:last].max() for first, last in train])
            lulls = [pressed[a:b] for a, b in zip(train[:-1, 1], train[1:, 0], strict=True)]
            # Between taps the tool is in the air, where between strokes it only presses less.
            if max(np.quantile(lull, 0.4) for lull in lulls) < 0.12 * peaks.min() + 2 * noise:
                tops = [first + pressed[first:last].argmax() for first, last in train]
                times = [_middle(time, pressed, top, pressed[top] / 2) for top in tops]
                yield Train(np.array(times), float(peaks.min()), alone)


def _touches(time: Array, on: Array, off: Array) -> Array:
    """The first and one-past-last row of each short spell `on`, which only `off` can end."""
    rows = np.flatnonzero(on)
    if not len(rows):
        return np.empty((0, 2), dtype=int)
    released = np.diff(np.cumsum(off)[rows]) > 0
    cuts = np.flatnonzero(released & (np.diff(time[rows]) > 0.06))  # less is a bounce
    first, last = rows[np.append(0, cuts + 1)], rows[np.append(cuts, -1)]
    whole = (first > 0) & (last < len(time) - 1) & (time[last] - time[first] <= _LONGEST_TOUCH)
    return np.column_stack([first, last + 1])[whole]


def _bounces(time: Array, position: Array, least: float) -> Iterator[Train]:
    """The direction of a tap is not known, so that of each turning point is tried.

    The taps need not meet in one place, so a marker far from the tip shows them too.
    """
    if len(time) < 10 or time[-1] - time[0] < 3 * _GAPS[0]:
        return
    least = max(least, 6 * _noise(position))
    step = max(_FINEST, (time[-1] - time[0]) / (len(time) - 1))
    grid = np.arange(time[0], time[-1], step)
    position = moving_mean(position - position[0], min(int(_FINEST / np.diff(time).mean() / 2), 4))
    points = np.column_stack([np.interp(grid, time, axis) for axis in position.T])
    reach = round(_GAPS[1] / 2 / step) + 1
    for seconds in (0.15, 0.45):
        half = max(1, round(seconds / step))
        padded = np.pad(points, ((half, half), (0, 0)), mode="edge")
        turn = 2 * points - padded[: -2 * half] - padded[2 * half :]
        size = np.linalg.norm(turn, axis=1)
        for row in _summits(size, half // 2 + 1):
            if size[row] <= least:
                continue
            near = slice(max(0, row - 6 * reach), row + 6 * reach)
            depth = points[near] @ turn[row] / size[row]
            trains = _along(grid[near], depth, row - near.start, reach, least)
            yield from (t for t in trains if t.alone or _calm_beside(grid, points, t.times))


def _calm_beside(time: Array, points: Array, taps: Array) -> bool:
    """Whether the tool is much slower just before the taps, or just after, than among them."""
    gap = float(np.diff(taps).mean())
    beats = gap * np.arange(0.6, 1.5, 0.2), gap * np.arange(0, len(taps) - 1, 0.2)
    before, after, among = (
        np.linalg.norm(np.diff([np.interp(at, time, axis) for axis in points.T]), axis=0).mean()
        for at in (taps[0] - beats[0], taps[-1] + beats[0], taps[0] + beats[1])
    )
    sides = [(before, taps[0] - time[0]), (after, time[-1] - taps[-1])]
    return any(speed < 0.4 * among and room > _APART * gap for speed, room in sides)


def _summits(signal: Array, reach: int) -> Array:
    """The rows that are higher than any within `reach`; of equal ones, the first."""
    around = sliding_window_view(np.pad(signal, reach, mode="edge"), 2 * reach + 1)
    rows = 1 + np.flatnonzero((signal[1:-1] > signal[:-2]) & (signal[1:-1] >= signal[2:]))
    return np.asarray(rows[around[rows].argmax(axis=1) == reach])


def _prominences(signal: Array, rows: Array, reach: int) -> Array:
    """How far the signal falls on both sides of each row, within `reach`, before it is higher."""
    drops = []
    for way, higher in (-1, np.greater_equal), (1, np.greater):
        beside = signal[(rows[:, None] + way * np.arange(1, reach + 1)).clip(0, len(signal) - 1)]
        rise = beside - signal[rows, None]
        drops.append(-np.where(np.logical_or.accumulate(higher(rise, 0), axis=1), 0, rise).min(1))
    return np.asarray(np.minimum(*drops))


def _along(time: Array, depth: Array, row: int, reach: int, least: float) -> Iterator[Train]:
    """The trains of deepest points that include the one at `row`."""
    rows = _summits(depth, max(1, reach // 20))
    if len(rows) < _COUNTS[0]:
        return
    lifts = _prominences(depth, rows, reach)
    own = np.argmax(np.where(np.abs(rows - row) <= reach // 6 + 1, lifts, 0))
    if lifts[own] <= least or abs(rows[own] - row) > reach // 6 + 1:
        return
    like = lifts >= _LIKE * lifts[own]
    for which, alone in _trains(time[rows[like]], time):
        taps, heights = rows[like][which], lifts[like][which]
        if rows[own] in taps and heights.min() > max(least, 0.6 * lifts[own]):
            times = [_middle(time, depth, tap, depth[tap] - 0.1 * heights.min()) for tap in taps]
            yield Train(np.array(times), float(heights.min()), alone)


def _trains(touches: Array, time: Array) -> Iterator[tuple[slice, bool]]:
    """Runs of touches that stand apart on both sides, and threes that do on one."""
    gaps = [np.inf, *np.diff(touches).tolist(), np.inf]
    for count in _COUNTS:
        for first in range(len(touches) - count + 1):
            inner = gaps[first + 1 : first + count]
            longest = max(inner)
            room = _APART * longest
            before, after = gaps[first] > room, gaps[first + count] > room
            if not (before or after) or min(inner) < max(_GAPS[0], longest / 3):
                continue
            # Endless strokes also begin with three, but only where the recording begins.
            opens = before and touches[first] - time[0] > room
            closes = after and time[-1] - touches[first + count - 1] > room
            stands = (before and after) or (count == _COUNTS[0] and (opens or closes))
            if stands and longest <= _GAPS[1]:
                yield slice(first, first + count), before and after


def _middle(time: Array, signal: Array, top: int, level: float) -> float:
    """Half way between the rise through `level` before the row `top`, and the fall after it."""
    crossings = []
    for step in (-1, 1):
        row = top
        while 0 < row + step < len(time) - 1 and signal[row + step] >= level:
            row += step
        pair = [row + step, row]
        crossings.append(np.interp(level, signal[pair], time[pair]))
    return float(np.mean(crossings))
