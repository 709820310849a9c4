"""A wire's shape as evenly spaced points on a spline."""

import numba
import numpy as np
from numpy.typing import ArrayLike

from surgeme.core.track import SHAPE_POINTS
from surgeme.core.types import Array

_STEPS = 8  # chords per output point, to measure length along the spline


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
    return _evenly(np.ascontiguousarray(line), count)


@numba.njit(cache=True, nogil=True)
def _evenly(line: Array, count: int) -> Array:
    line, knots = _distinct(line)
    at = np.empty(count * _STEPS + 1)
    for k in range(len(at)):
        at[k] = knots[-1] * k / (len(at) - 1)
    along, even = _distinct(_spline(knots, line, at))[1], np.zeros(count)
    k = 0
    for i in range(1, count if len(knots) > 1 else 0):
        goal = along[-1] * i / (count - 1)
        while k < len(along) - 2 and along[k + 1] < goal:
            k += 1
        even[i] = (k + (goal - along[k]) / (along[k + 1] - along[k])) * knots[-1] / (len(along) - 1)
    return _spline(knots, line, even)


@numba.njit(cache=True, nogil=True)
def _distinct(points: Array) -> tuple[Array, Array]:
    """A line without its repeated points, and the distance along it to each."""
    line, along, count = points.copy(), np.zeros(len(points)), 1
    for k in range(1, len(points)):
        square = 0.0
        for axis in range(points.shape[1]):
            square += (points[k, axis] - points[k - 1, axis]) ** 2
            line[count, axis] = points[k, axis]
        along[count] = along[count - 1] + np.sqrt(square)
        count += along[count] > along[count - 1]
    return line[:count], along[:count]


@numba.njit(cache=True, nogil=True)
def _spline(knots: Array, line: Array, at: Array) -> Array:
    """A local (Hermite) spline: one stray point cannot make the rest of the wire ring."""
    last = len(knots) - 1
    slope, result = np.empty(last + 1), np.empty((len(at), line.shape[1]))
    for axis in range(line.shape[1]):
        y = line[:, axis]
        if last == 0:
            result[:, axis] = y[0]
            continue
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
