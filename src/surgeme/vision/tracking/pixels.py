"""The two steps that visit every pixel of what is searched, written to vectorise."""

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.ridges import Sight, compiled

_TILE = 24  # px; a seed is sought in each square of this side


@compiled
def smoothed(picture: Array, left: int, top: int, right: int, bottom: int) -> Array:
    """A box of a picture, blurred by σ = 1 px: `cv2.GaussianBlur` in a third of the time."""
    width, last = right - left, len(picture) - 1
    result, line = np.empty((bottom - top, width), np.uint8), np.empty(width + 4, np.uint16)
    inner = line[2:]
    for y in range(top, bottom):
        a, b = picture[max(y - 2, 0), left:], picture[max(y - 1, 0), left:]
        c, d, e = (
            picture[y, left:],
            picture[min(y + 1, last), left:],
            picture[min(y + 2, last), left:],
        )
        for x in range(width):
            inner[x] = a[x] + e[x] + 4 * (b[x] + d[x]) + 6 * c[x]
        line[0] = line[1] = line[2]
        line[width + 2] = line[width + 3] = line[width + 1]
        row = result[y - top]
        for x in range(width):
            total = line[x] + line[x + 4] + 4 * (line[x + 1] + line[x + 3]) + 6 * line[x + 2]
            row[x] = np.uint16(total + 128) >> 8
    return result


@compiled
def peaks(sight: Sight, flank: int) -> Array:
    """The most line-like pixel of each tile, on every few rows: x, y and a rough evidence."""
    f, b = sight.frame, sight.background
    rows, inner = len(f), max(f.shape[1] - 2 * flank, 0)
    best, count = np.empty(((rows // _TILE + 1) * (inner // _TILE + 1), 3)), 0
    line, where = np.empty(inner, np.float32), np.empty(inner, np.float32)
    sign, gain = np.float32(sight.sign), np.float32(sight.gain)
    doubt = np.float32(min(sight.doubt, 1.0))
    for first in range(flank, rows - flank, _TILE):
        line[:] = 0
        for y in range(first, min(first + _TILE, rows - flank), max(3, 2 * flank // 3)):
            centre, centre0, row = f[y, flank:], b[y, flank:], np.float32(y)
            for k in range(2):
                dx, dy = flank * k, flank * (1 - k)
                left, left0 = f[y - dy, flank - dx :], b[y - dy, flank - dx :]
                right, right0 = f[y + dy, flank + dx :], b[y + dy, flank + dx :]
                for x in range(inner):
                    c, c0 = np.float32(centre[x]), np.float32(centre0[x])
                    p, q = sign * (c - np.float32(left[x])), sign * (c - np.float32(right[x]))
                    p0 = sign * gain * (c0 - np.float32(left0[x]))
                    q0 = sign * gain * (c0 - np.float32(right0[x]))
                    new = min(p - p0, q - q0)
                    found = max(new - doubt * max(abs(p0), abs(q0)), min(new, min(p, q)))
                    where[x] = row if found > line[x] else where[x]
                    line[x] = max(found, line[x])
        for start in range(0, inner, _TILE):
            at = start
            for x in range(start, min(start + _TILE, inner)):
                at = x if line[x] > line[at] else at
            if line[at] > 1.5 * sight.floor:
                best[count, 0], best[count, 1], best[count, 2] = at + flank, where[at], line[at]
                count += 1
    return best[:count]
