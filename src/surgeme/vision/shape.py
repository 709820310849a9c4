"""A wire's shape as evenly spaced points on a spline."""

import numpy as np
from numpy.typing import ArrayLike

from surgeme.core.track import SHAPE_POINTS
from surgeme.core.types import Array

_STEPS = 8  # chords per output point, to measure length along the spline


def arc_length(points: Array) -> Array:
    """The distance along a line of points (k × d) from the first to each."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def resample_shape(points: ArrayLike, count: int = SHAPE_POINTS) -> Array:
    """`count` points evenly spaced on a cubic spline through `points` (k × d), ends included.

    Missing and repeated points are passed over. With no point at all, the result is NaN.
    """
    line = np.asarray(points, float)
    dimensions = line.shape[1] if line.ndim == 2 else 2
    line = line.reshape(-1, dimensions)
    line = line[np.isfinite(line).all(axis=1)]
    if not len(line):
        return np.full((count, dimensions), np.nan)
    knots, distinct = np.unique(arc_length(line), return_index=True)
    if len(knots) == 1:
        return np.repeat(line[:1], count, axis=0)
    line = line[distinct]
    dense = np.linspace(0, knots[-1], max(count, len(line)) * _STEPS)
    along = arc_length(_spline(knots, line, dense))
    return _spline(knots, line, np.interp(np.linspace(0, along[-1], count), along, dense))


def _spline(knots: Array, line: Array, at: Array) -> Array:
    """A local (Hermite) spline: one stray point cannot make the rest of the wire ring."""
    slope = np.gradient(line, knots, axis=0, edge_order=min(2, len(line) - 1))  # type: ignore[call-overload]
    i = np.clip(np.searchsorted(knots, at) - 1, 0, len(knots) - 2)
    step = np.diff(knots)[i, None]
    t = (at - knots[i])[:, None] / step
    bend = (1 - t) * slope[i] - t * slope[i + 1]
    return line[i] + t * t * (3 - 2 * t) * (line[i + 1] - line[i]) + step * t * (1 - t) * bend
