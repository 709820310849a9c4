"""Finding taps on a landmark: short pulses of force, or a tip's returns to one place.

Neither the size nor the direction of a tap is known, so both are sought at a ladder of scales.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from surgeme.core.stream import Stream
from surgeme.core.types import Array

_COUNTS = range(3, 7)  # the paper asks for three; a few more do no harm
_LONGEST_TOUCH = 1.0  # seconds
_GAPS = (0.15, 3.0)  # seconds from one tap to the next
_APART = 1.5  # a train stands this many of its longest gaps away from other touches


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
        found = [train for rows in parts for train in _returns(time[rows], values[rows], least)]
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
    quiet = np.flatnonzero(unrest <= 3 * np.percentile(unrest, 10) + 0.01 * unrest.max())
    return np.asarray(np.linalg.norm(force - np.median(spells[quiet[end]], axis=0), axis=1))


def _same(first: Train, second: Train) -> bool:
    return len(first.times) == len(second.times) and np.abs(first.times - second.times).max() < 0.07


def _noise(values: Array) -> float:
    """The standard deviation on one axis, from second differences, which motion hardly touches."""
    return float(np.median(np.abs(np.diff(values, 2, axis=0)), axis=0).max() / 1.652)


def _ladder(top: float, floor: float) -> Array:
    rungs = top / 1.6 ** np.arange(1, 11)
    return np.asarray(rungs[rungs > floor])


def _pulses(time: Array, force: Array, end: int) -> Iterator[Train]:
    if len(time) < 10:
        return
    pressed = load(time, force, end)
    for level in _ladder(pressed.max(), 6 * _noise(force)):
        touches = _touches(time, pressed > level, pressed < level / 2)
        for train, alone in _trains(time, touches):
            peaks = np.array([pressed[first:last].max() for first, last in train])
            lulls = [pressed[a:b].min() for a, b in zip(train[:-1, 1], train[1:, 0], strict=True)]
            if max(lulls) < 0.3 * peaks.min():
                times = [
                    _middle(time, pressed, rows, 0.5 * p)
                    for rows, p in zip(train, peaks, strict=True)
                ]
                yield Train(np.array(times), float(peaks.min()), alone)


def _returns(time: Array, position: Array, least: float) -> Iterator[Train]:
    if len(time) < 10:
        return
    noise = _noise(position)
    for row in _halts(time, position):
        near = slice(*time.searchsorted([time[row] - 10, time[row] + 10]))
        times, points = time[near], position[near] - position[row]
        distance = np.sqrt(np.einsum("ij,ij->i", points, points))
        reach = distance[np.abs(times - time[row]) < _GAPS[1] / 2].max()
        tried = set()
        for radius in _ladder(reach / 1.3, max(4 * noise, least / 2)):
            touches = _touches(times, distance < radius, distance > 2 * radius)
            for train, alone in _trains(times, touches):
                # Each train is met from every tap in it; the second is enough.
                key = len(train), alone
                if key not in tried and train[1, 0] <= row - near.start < train[1, 1]:
                    tried.add(key)
                    yield from _timed(times, points, train, alone, noise)


def _halts(time: Array, position: Array) -> Array:
    """The rows where the tool is slower than at any time nearby."""
    reach = max(1, round(0.04 * len(time) / max(time[-1] - time[0], 0.1)))
    padded = np.pad(position, ((reach, reach), (0, 0)), mode="edge")
    travel = np.linalg.norm(padded[2 * reach :] - padded[: -2 * reach], axis=1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(travel, reach + 1), 2 * reach + 3)
    # Of equal speeds, as in a pause without noise, the first counts.
    return np.flatnonzero(around.argmin(axis=1) == reach + 1)


def _timed(time: Array, points: Array, train: Array, alone: bool, noise: float) -> Iterator[Train]:
    """The train's times, if the tool lifts off to the same side each time."""
    flights = [points[a:b] for a, b in zip(train[:-1, 1], train[1:, 0], strict=True)]
    tops = np.array([flight[np.linalg.norm(flight, axis=1).argmax()] for flight in flights])
    lifts = np.linalg.norm(tops, axis=1)
    up = (tops / lifts[:, None]).mean(axis=0)
    if np.linalg.norm(up) < 0.8:
        return
    depth = -points @ up / np.linalg.norm(up)
    margin = max(0.06 * lifts.min(), 4 * noise)
    times = []
    for first, last in train:
        level = depth[first:last].max() - margin
        if max(depth[first - 1], depth[last]) > depth[first:last].max() + margin:
            return  # it passes through and does not bounce
        times.append(_middle(time, depth, (first, last), level))
    yield Train(np.array(times), float(lifts.min()), alone)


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


def _trains(time: Array, touches: Array) -> Iterator[tuple[Array, bool]]:
    """Runs of touches that stand apart on both sides, and threes that do on one."""
    if len(touches) < _COUNTS[0]:
        return
    middles = (time[touches[:, 0]] + time[touches[:, 1] - 1]) / 2
    gaps = [np.inf, *np.diff(middles).tolist(), np.inf]
    for count in _COUNTS:
        for first in range(len(touches) - count + 1):
            inner = gaps[first + 1 : first + count]
            longest = max(inner)
            if min(inner) < max(_GAPS[0], longest / 3) or longest > _GAPS[1]:
                continue
            room = _APART * longest
            before, after = gaps[first] > room, gaps[first + count] > room
            # Endless strokes also begin with three, but only where the recording begins.
            opens = before and middles[first] - time[0] > room
            closes = after and time[-1] - middles[first + count - 1] > room
            if (before and after) or (count == _COUNTS[0] and (opens or closes)):
                yield touches[first : first + count], before and after


def _middle(time: Array, signal: Array, rows: Array | tuple[int, int], level: float) -> float:
    """Half way between a pulse's rise through `level` and its fall."""
    above = rows[0] + np.flatnonzero(signal[rows[0] : rows[1]] >= level)
    crossings = []
    for row, step in (above[0], -1), (above[-1], 1):
        while 0 < row + step < len(time) - 1 and signal[row + step] >= level:
            row += step
        pair = [row + step, row]
        crossings.append(np.interp(level, signal[pair], time[pair]))
    return float(np.mean(crossings))
