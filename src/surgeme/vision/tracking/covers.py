"""Whether something lies over the scene where a curve ends, so that the wire may go on unseen.

A cover has an edge where it cuts the wire off, and hides the scene's pattern. A shadow or a
monitor's flicker does neither: over a few wire widths it is nearly a plane, which is not counted.
"""

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.curves import clear_of
from surgeme.vision.tracking.ends import End
from surgeme.vision.tracking.ridges import Sight, compiled, sample

_ALONG, _ACROSS = 13, 9  # places in a grid around the end
_ROUNDING = 0.5  # grey levels that mean nothing
_PITCH = 1.2  # wire widths between them


@compiled
def disturbance(sight: Sight, end: End, width: float, curve: Array) -> tuple[float, float]:
    """By how many grey levels the scene is not what it was: in all, and thin lines aside."""
    cos, sin = _PITCH * width * np.cos(end.angle), _PITCH * width * np.sin(end.angle)
    places = np.empty((_ALONG * _ACROSS, 4))
    for k in range(len(places)):
        u, v = k // _ACROSS - _ALONG // 2, k % _ACROSS - _ACROSS // 2
        places[k, 0], places[k, 1] = end.x + u * cos - v * sin, end.y + u * sin + v * cos
    clear = clear_of(curve[-40:], places, 1.5)
    rows, columns = sight.frame.shape
    change = np.empty((_ALONG, _ACROSS))
    for k in range(len(places)):
        x, y = places[k, 0], places[k, 1]
        seen, known = sample(sight, x, y)
        usable = clear[k] and 0 < x < columns and 0 < y < rows
        usable = usable and np.hypot(x - end.x, y - end.y) > 1.5 * end.width
        change[k // _ACROSS, k % _ACROSS] = seen - known if usable else np.nan
    return _off_plane(change), _off_plane(_without_lines(change))


@compiled
def _without_lines(grid: Array) -> Array:
    """The median of each cell and its known neighbours."""
    result, near = grid.copy(), np.empty(9)
    for u in range(_ALONG):
        for v in range(_ACROSS):
            count = 0
            for i in range(max(u - 1, 0), min(u + 2, _ALONG)):
                for j in range(max(v - 1, 0), min(v + 2, _ACROSS)):
                    if not np.isnan(grid[i, j]):
                        k, count = count, count + 1
                        while k and near[k - 1] > grid[i, j]:
                            near[k], k = near[k - 1], k - 1
                        near[k] = grid[i, j]
            result[u, v] = near[count // 2] if count > 6 else np.nan
    return result


@compiled
def _off_plane(grid: Array) -> float:
    """The root-mean-square distance of the known cells from the plane that fits them best."""
    sums = np.zeros((4, 4))
    for u in range(_ALONG):
        for v in range(_ACROSS):
            if not np.isnan(grid[u, v]):
                terms = (1.0, float(u), float(v), grid[u, v])
                for i in range(4):
                    for j in range(i, 4):
                        sums[i, j] += terms[i] * terms[j]
    for k in range(3):  # eliminating the plane's terms leaves the residual sum of squares
        for i in range(k + 1, 4):
            for j in range(i, 4):
                sums[i, j] -= sums[k, i] * sums[k, j] / (sums[k, k] + 1e-6)
    return np.sqrt(max(sums[3, 3] / max(sums[0, 0], 1.0) - _ROUNDING**2, 0.0))
