"""A wire's shape as evenly spaced points on a spline."""

import numba
import numpy as np
from numpy.typing import ArrayLike

from surgeme.core.track import SHAPE_POINTS
from surgeme.core.types import Array

_STEPS = 8  # chords per output point, to measure length along the spline


def arc_length(points: Array) -> Array:
    """The distance along a line of points (k × d) from the first to each."""
    steps = points[1:] - points[:-1]
    return np.concatenate([[0.0], np.sqrt(np.einsum("kd,kd->k", steps, steps)).cumsum()])


def resample_shape(points: ArrayLike, count: int = SHAPE_POINTS) -> Array:
    """`count` points evenly spaced on a cubic spline through `points` (k × d), ends included.

    Missing and repeated points are passed over. With no point at all, the result is NaN.
    """
    line = np.asarray(points, float)
    dimensions = line.shape[1] if line.ndim == 2 else 2
    line = line.reshape(-1, dimensions)
    if not np.isfinite(line.sum()):
        line = line[np.isfinite(line).all(axis=1)]
    if not len(line):
        return np.full((count, dimensions), np.nan)
    knots = arc_length(line)
    distinct = np.concatenate([[True], knots[1:] > knots[:-1]])
    line, knots = line[distinct], knots[distinct]
    if len(knots) == 1:
        return np.repeat(line, count, axis=0)
    dense = np.arange(count * _STEPS + 1) * (knots[-1] / (count * _STEPS))
    along = arc_length(_spline(knots, line, dense))
    even = np.arange(count) * (along[-1] / max(count - 1, 1))
    return _spline(knots, line, np.interp(even, along, dense))


@numba.njit(cache=True, nogil=True)
def _spline(knots: Array, line: Array, at: Array) -> Array:
    """A local (Hermite) spline: one stray point cannot make the rest of the wire ring."""
    last = len(knots) - 1
    slope, result = np.empty(last + 1), np.empty((len(at), line.shape[1]))
    for axis in range(line.shape[1]):
        y = line[:, axis]
        slope[0] = slope[last] = (y[last] - y[0]) / knots[last]
        for i in range(1, last):  # of the parabola through three points
            before, after = knots[i] - knots[i - 1], knots[i + 1] - knots[i]
            into, out = (y[i] - y[i - 1]) / before, (y[i + 1] - y[i]) / after
            slope[i] = (into * after + out * before) / (before + after)
            if i == 1:
                slope[0] = 2 * into - slope[i]
            slope[last] = 2 * out - slope[i]
        i = 0
        for k in range(len(at)):
            while i < last - 1 and at[k] > knots[i + 1]:
                i += 1
            step = knots[i + 1] - knots[i]
            t = (at[k] - knots[i]) / step
            bend = step * t * (1 - t) * ((1 - t) * slope[i] - t * slope[i + 1])
            result[k, axis] = y[i] + t * t * (3 - 2 * t) * (y[i + 1] - y[i]) + bend
    return result
