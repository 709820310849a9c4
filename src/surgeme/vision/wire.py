"""A wire over time in scene pixels, and the geometry of its shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from surgeme.core.segments import Segment
from surgeme.core.types import Array

#: The width in pixels that is assumed of a wire that was not measured.
USUAL_WIDTH = 3.0
_GLITCH = 0.15  # seconds; what lasts under half of this is taken for a slip of the tracker
_QUARTILE_PER_SIGMA = 0.3186 * 20**0.5  # of the size of third differences of white noise
_NEAREST_BLOCK = 256  # shapes compared at once, to bound memory


@dataclass(frozen=True, eq=False)
class Wire:
    """The samples in which the tip was seen. `until` is when each one's successor, seen or not,
    was due; `shape` is None for a wire known by its tip alone, and NaN where unknown."""

    time: Array
    until: Array
    tip: Array
    shape: Array | None
    width: float

    @classmethod
    def seen(cls, time: Array, tip: Array, shape: Array | None, width: float) -> Self:
        seen = np.isfinite(tip).all(axis=1)
        steps = np.diff(time)
        usual = np.median(steps) if len(steps) else 0.0
        # Rows that are absent altogether are as unseen as rows that are empty.
        until = time + np.append(np.where(steps > 5 * usual, usual, steps), usual)
        shape = None if shape is None else shape[seen]
        return cls(time[seen], until[seen], tip[seen], shape, width if width > 0 else USUAL_WIDTH)

    def __len__(self) -> int:
        return len(self.time)

    def span(self, rows: Array, label: str) -> Segment:
        return Segment(float(self.time[rows[0]]), float(self.until[rows[-1]]), label)

    @cached_property
    def glitch(self) -> int:
        """The odd number of samples over which a running median outvotes a slip."""
        interval = float(np.median(self.until - self.time)) if len(self) else 0.0
        return min(int(_GLITCH / interval / 2 + 0.1) * 2 + 1, 31) if interval else 1

    @cached_property
    def steady_tip(self) -> Array:
        return running_median(self.tip, self.glitch)

    @cached_property
    def noise(self) -> float:
        """The tip's jitter on each axis. Third differences leave little of true motion."""
        distinct = self.tip[np.diff(self.tip, axis=0, prepend=np.nan).any(axis=1)]
        if len(distinct) < 20:
            return 0.0
        quartile = np.quantile(np.abs(np.diff(distinct, 3, axis=0)), 0.25)
        # In frames that are far apart, motion looks like jitter, so there is a ceiling.
        return min(float(quartile) / _QUARTILE_PER_SIGMA, max(1.5, self.width / 2))

    @cached_property
    def shaped(self) -> Array:
        """Which samples have a shape."""
        if self.shape is None:
            return np.zeros(len(self), dtype=bool)
        return np.asarray(np.isfinite(self.shape).all(axis=(1, 2)))

    @property
    def followed(self) -> bool:
        """Whether the shape is known often enough to tell how it changes."""
        return bool(self.shaped.sum() > 0.5 * len(self))


def running_median(values: Array, size: int) -> Array:
    """Along the first axis. The ends take the nearest whole window, to outvote a slip there too."""
    size = min(size, len(values))
    if size < 3:
        return values
    medians = np.median(sliding_window_view(values, size, axis=0), axis=-1)
    return np.asarray(medians[np.clip(np.arange(len(values)) - size // 2, 0, len(medians) - 1)])


def wire_length(shape: Array) -> Array:
    """The length of each shape (… × points × 2)."""
    return np.asarray(np.linalg.norm(np.diff(shape, axis=-2), axis=-1).sum(axis=-1))


def nearest_on(lines: Array, points: Array) -> tuple[Array, Array]:
    """For each of n lines (n × k × 2) and its points (n × m × 2): how far each point is from
    the line, and where along it the nearest place is, from 0 (entry) to 1 (tip)."""
    distances, places = [], []
    for first in range(0, len(lines), _NEAREST_BLOCK):
        line, point = (a[first : first + _NEAREST_BLOCK] @ [1, 1j] for a in (lines, points))
        step = np.diff(line)[:, None]
        offset = point[:, :, None] - line[:, None, :-1]
        along = np.clip((offset * step.conj()).real / np.maximum(np.abs(step) ** 2, 1e-12), 0, 1)
        distance = np.abs(offset - along * step)
        chord = distance.argmin(axis=-1)
        distances.append(distance.min(axis=-1))
        places.append(chord + np.take_along_axis(along, chord[..., None], -1)[..., 0])
    return np.concatenate(distances), np.concatenate(places) / (lines.shape[1] - 1)


def curvature(shape: Array, chord: float) -> Array:
    """Radians per unit of length along each even shape (n × points × 2); NaN near its ends.

    It is the turn between chords of about the length `chord`: shorter ones would measure noise.
    """
    line, count = shape @ [1, 1j], shape.shape[1]
    spacing = np.maximum(wire_length(shape) / (count - 1), 1e-9)[:, None]
    reach, middle = np.maximum(np.rint(chord / spacing), 1).astype(int), np.arange(count)
    behind, ahead = (
        np.take_along_axis(line, np.clip(middle + side * reach, 0, count - 1), axis=1)
        for side in (-1, 1)
    )
    turn = np.abs(np.angle((ahead - line) * (line - behind).conj()))
    return np.where((middle >= reach) & (middle + reach < count), turn / (reach * spacing), np.nan)
