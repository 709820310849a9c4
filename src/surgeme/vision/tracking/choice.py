"""Which curve is the wire and which end is its tip, decided over the whole video at once."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.track import transform
from surgeme.core.types import Array
from surgeme.vision.tracking.ridges import compiled
from surgeme.vision.tracking.sightings import Sighting, Traits

_REFERENCES = 24  # curves against which an end's wandering is measured
_SWITCH = 12.0  # the cost of leaping to another line, and again if that points the other way
_TURN = 1000.0  # and of one line's two ends changing places, which no wire's can
_LIVELY = 1.5  # the bonus, each frame, of an instrument that moves over one that is parked
_DECIDED = 0.4  # by how much a tip must be more like a tip than its other end is
_HINTED = 4.0  # and of one that fits a hint
_MANUAL = 200.0  # the bonus of a curve that was clicked on


class Options(NamedTuple):
    """A row for each way to read a curve: rows 2k and 2k + 1 are one sighting's two directions."""

    frame: Array
    shape: Array  # in the frame's pixels, ending at the tip
    outline: Array  # a few of those points, in the scene
    weight: Array
    tip: Traits

    def take(self, rows: Array) -> Options:
        tip = Traits(*(column[rows] for column in self.tip))
        return Options(
            self.frame[rows], self.shape[rows], self.outline[rows], self.weight[rows], tip
        )


def options_of(frames: Sequence[Sequence[Sighting] | None], to_scene: Array) -> Options:
    seen = [found or () for found in frames]
    frame = np.repeat(np.arange(len(seen)), [2 * len(found) for found in seen])
    shape, weight, ends = map(np.array, zip(*(s for found in seen for s in found), strict=True))
    shape = np.stack([shape[:, ::-1], shape], axis=1).reshape(-1, *shape.shape[1:])
    outline = np.ascontiguousarray(transform(to_scene[frame], shape[:, ::7]))
    return Options(frame, shape, outline, weight.repeat(2), Traits(*np.concatenate(ends).T))


def choose(
    options: Options, entry: Array | None, manual: Mapping[int, Array]
) -> tuple[Array, bool]:
    """A row of `options` for each frame that has any; and whether the ends could be told apart.

    `entry` is in the scene.
    """
    starts = np.flatnonzero(np.diff(options.frame, prepend=-1, append=-1))
    heaviest = options.weight[starts[:-1]].repeat(np.diff(starts))
    cost = np.log(heaviest / options.weight)
    likeness = _tip_likeness(options, starts[:-1])
    cost -= _LIVELY * _moving(options)
    marks = _marked_rows(options, manual)
    if entry is not None:
        away = np.linalg.norm(options.outline - entry, axis=2)
        likeness -= 15 * np.exp(-away[:, -1] / 100)
        cost -= _HINTED * np.exp(-away.min(axis=1) / 100)
    if len(marks):  # favour curves that come from where a marked one does
        nearest = marks[_nearest(options.frame[marks], options.frame)]
        away = np.linalg.norm(options.outline - options.outline[nearest, :1], axis=2).min(axis=1)
        cost -= _HINTED * np.exp(-away / 100 - np.abs(options.frame - options.frame[nearest]) / 200)
        cost[np.r_[marks, marks ^ 1]] -= _MANUAL
    leaning = np.clip(likeness - likeness[np.arange(len(cost)) ^ 1], -4, 4)
    cost -= 0.25 * leaning
    width = float(np.median(options.tip.width))
    path = _cheapest(cost, options.outline, starts, width)
    # A point on the other end turns the wire round, for as long as it is the same wire.
    leaps = np.linalg.norm(np.diff(options.outline[path, -1], axis=0), axis=1) > 30 * width
    for run in np.split(path, np.flatnonzero(leaps) + 1):
        if len(own := np.flatnonzero(np.isin(run | 1, marks | 1))):
            run ^= ~np.isin(run[own], marks)[_nearest(own, np.arange(len(run)))]
    return path, bool(len(marks) or leaning[path].mean() > _DECIDED)


def _nearest(ordered: Array, values: Array) -> Array:
    return np.searchsorted((ordered[1:] + ordered[:-1]) / 2, values)


def _moving(options: Options) -> Array:
    """Which curves have a clear end that is not where any was a few frames before."""
    tips, tip = options.outline[:, -1] @ [1, 1j], options.tip
    earlier = np.searchsorted(options.frame, options.frame - 4)
    rows = np.minimum(earlier[:, None] + np.arange(6), len(tips) - 1)
    moved = np.abs(tips[rows] - tips[:, None]).min(axis=1) > 1.5
    moved &= (tip.clarity > 3) & (tip.sharpness > 0.6) & (tip.margin > 2 * tip.width)
    return moved.reshape(-1, 2).any(axis=1).repeat(2)


def _marked_rows(options: Options, manual: Mapping[int, Array]) -> Array:
    """The options whose tips a person has clicked on."""
    marks = []
    for frame, point in sorted(manual.items()):
        rows = np.arange(*np.searchsorted(options.frame, [frame, frame + 1]))
        off = np.linalg.norm(options.shape[rows, -1] - point, axis=1) / options.tip.width[rows]
        if off.min(initial=np.inf) < 4:
            marks.append(rows[off.argmin()])
    return np.array(marks, int)


def _tip_likeness(options: Options, best: Array) -> Array:
    """A tip wanders, stops sharply and lies inside the picture. An entry stays, or fades out."""
    tips, width = options.outline[:, -1], options.tip.width
    ends = options.outline[best][:, [0, -1]]
    change = np.abs(np.diff(ends.sum(axis=1), axis=0, prepend=ends[:1].sum(axis=1))).sum(axis=1)
    # Spread over the movement rather than over time, so that a parked wire counts once.
    travelled = np.cumsum(np.minimum(change, 20) + 0.05)
    picks = np.searchsorted(travelled, np.linspace(0, travelled[-1], _REFERENCES + 2)[1:-1])
    wander = np.zeros(len(tips))
    for outline in options.outline[best[picks]]:
        wander += np.log1p(distance_to(outline, tips) / (2 * width)) / _REFERENCES
    inside = np.minimum(options.tip.margin / (4 * width), 1)
    return (
        2 * wander
        + 2 * options.tip.sharpness
        + 4 * inside
        + 0.2 * np.log(options.tip.margin.clip(0) + 20)
    )


def distance_to(line: Array, points: Array) -> Array:
    corners, at = line @ [1, 1j], (points @ [1, 1j])[:, None]
    steps = np.diff(corners) + 1e-9
    along = ((at - corners[:-1]) / steps).real.clip(0, 1)
    return np.abs(corners[:-1] + along * steps - at).min(axis=1)


@compiled
def _cheapest(cost: Array, outline: Array, starts: Array, width: float) -> Array:
    """Viterbi's path. A step costs more the further the two ends move."""
    total, before = cost.copy(), np.zeros(len(cost), np.int64)
    for k in range(1, len(starts) - 1):
        for row in range(starts[k], starts[k + 1]):
            least = 1e300
            for old in range(starts[k - 1], starts[k]):
                a, b = outline[row], outline[old]
                tip = np.hypot(a[-1, 0] - b[-1, 0], a[-1, 1] - b[-1, 1])
                base = np.hypot(a[0, 0] - b[0, 0], a[0, 1] - b[0, 1])
                along = (a[-1, 0] - a[0, 0]) * (b[-1, 0] - b[0, 0])
                along += (a[-1, 1] - a[0, 1]) * (b[-1, 1] - b[0, 1])
                step = _SWITCH * 0.75 * (tip / (tip + 30 * width) + base / (base + 30 * width))
                step += _SWITCH * (along < 0)
                swapped = np.hypot(a[-1, 0] - b[0, 0], a[-1, 1] - b[0, 1])
                swapped += np.hypot(a[0, 0] - b[-1, 0], a[0, 1] - b[-1, 1])
                step += _TURN * (swapped < 0.3 * (tip + base))
                if total[old] + step < least:
                    least, before[row] = total[old] + step, old
            total[row] += least
    path = np.empty(len(starts) - 1, np.int64)
    path[-1] = starts[-2]
    for row in range(starts[-2], starts[-1]):
        if total[row] < total[path[-1]]:
            path[-1] = row
    for k in range(len(path) - 1, 0, -1):
        path[k - 1] = before[path[k]]
    return path
