"""The compiled core: evidence for a line at a place, and marching along one.

Every function takes a `Sight`: a frame, the same scene without the wire, and how to compare them.
"""

from typing import NamedTuple

import numba
import numpy as np

from surgeme.core.types import Array

THINNEST = 2.4  # px; no line is narrower than this after smoothing
TILE = 24  # px; a seed is sought in each square of this side
_LONGEST = 3000  # steps in one march
_TURN = 0.2  # radians between the directions tried

compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class Sight(NamedTuple):
    frame: Array  # smoothed, 8 bits, contiguous
    background: Array  # likewise
    sign: float  # 1 for a bright wire, -1 for a dark one
    gain: float  # the frame's contrast against the background's; 0 ignores the background
    doubt: float  # the share of a background edge that may be left over in the difference
    floor: float  # the least evidence that is not noise, in grey levels
    reach: float  # the length of a ray, in wire widths


@compiled
def sample(sight: Sight, x: float, y: float) -> tuple[float, float]:
    """The frame and the background between pixels, signed so that the wire is the higher."""
    f, b = sight.frame, sight.background
    x, y = min(max(x, 0.0), f.shape[1] - 1.001), min(max(y, 0.0), f.shape[0] - 1.001)
    i, j = np.uint32(x), np.uint32(y)
    k, m = i + np.uint32(1), j + np.uint32(1)
    u, v = x - i, y - j
    p, q, r, s = (1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v
    seen = p * f[j, i] + q * f[j, k] + r * f[m, i] + s * f[m, k]
    known = p * b[j, i] + q * b[j, k] + r * b[m, i] + s * b[m, k]
    return sight.sign * seen, sight.sign * sight.gain * known


@compiled
def ray(sight: Sight, x: float, y: float, angle: float, width: float, length: float) -> float:
    """By how many grey levels a short straight line stands out from both of its sides.

    It must be new to the scene. Beside an edge of the background, which may not have cancelled
    exactly, it must also be a line in the frame itself.
    """
    dx, dy = np.cos(angle), np.sin(angle)
    count = max(1, int(1.6 * length / width + 0.5))
    left = centre = right = left0 = centre0 = right0 = 0.0
    for k in range(count):
        along = length * (k + 0.7) / count
        px, py = x + along * dx, y + along * dy
        seen, known = sample(sight, px, py)
        centre, centre0 = centre + seen, centre0 + known
        seen, known = sample(sight, px + width * dy, py - width * dx)
        left, left0 = left + seen, left0 + known
        seen, known = sample(sight, px - width * dy, py + width * dx)
        right, right0 = right + seen, right0 + known
    new = centre - centre0 - max(left - left0, right - right0)
    edge = max(left0, centre0, right0) - min(left0, centre0, right0)
    return max(new - sight.doubt * edge, min(new, centre - max(left, right))) / count


@compiled
def rays(sight: Sight, starts: Array, width: float) -> Array:
    """The evidence along each ray (x, y, angle)."""
    evidence = np.empty(len(starts))
    for k in range(len(starts)):
        x, y, angle = starts[k, 0], starts[k, 1], starts[k, 2]
        evidence[k] = ray(sight, x, y, angle, width, sight.reach * width)
    return evidence


@compiled
def fan(
    sight: Sight, x: float, y: float, angle: float, width: float, turns: int
) -> tuple[float, float]:
    """The best direction within so many turns of `angle`, and its evidence. Straight wins ties."""
    best, evidence, merit = angle, 0.0, 0.0
    for turn in range(-turns, turns + 1):
        found = ray(sight, x, y, angle + turn * _TURN, width, sight.reach * width)
        if found * (1 - 0.03 * min(abs(turn), 8)) > merit:
            best, evidence = angle + turn * _TURN, found
            merit = found * (1 - 0.03 * min(abs(turn), 8))
    return best, evidence


@compiled
def section(
    sight: Sight, x: float, y: float, angle: float, width: float, profile: Array
) -> tuple[float, float, float]:
    """Across the line: its centre, and its width at half height. `profile` is working space."""
    dx, dy = np.cos(angle), np.sin(angle)
    last = len(profile) - 1
    middle, pitch = last // 2, 2.5 * width / last
    top = middle
    for k in range(last + 1):
        px, py = x - (k - middle) * pitch * dy, y + (k - middle) * pitch * dx
        a, a0 = sample(sight, px - 0.3 * width * dx, py - 0.3 * width * dy)
        b, b0 = sample(sight, px + 0.3 * width * dx, py + 0.3 * width * dy)
        profile[k] = (a - a0 + b - b0) / 2
    for k in range(middle - 2, middle + 3):
        if profile[k] > profile[top]:
            top = k
    base = max(profile[0], profile[last])
    if profile[top] - base < sight.floor:
        return x, y, width
    half = (profile[top] + base) / 2
    low = high = top
    while profile[low] > half:
        low -= 1
    while profile[high] > half:
        high += 1
    start = low + (half - profile[low]) / (profile[low + 1] - profile[low])
    end = high - (half - profile[high]) / (profile[high - 1] - profile[high])
    shift = ((start + end) / 2 - middle) * pitch
    return x - shift * dy, y + shift * dx, (end - start) * pitch


@compiled
def leap(
    sight: Sight, x: float, y: float, angle: float, width: float, gap: float
) -> tuple[float, float, float, float]:
    """Where the line goes on after a gap of up to `gap` widths: x, y, direction and evidence."""
    best = (x, y, angle, 0.0)
    distance = width
    while distance <= gap * width and best[3] < 3 * sight.floor:
        sides = int(0.8 * distance / width + 1)
        for side in range(-sides, sides + 1):
            bearing = np.arctan(0.5 * side * width / distance)
            px = x + distance * np.cos(angle + bearing)
            py = y + distance * np.sin(angle + bearing)
            for bend in (-0.25, 0.0, 0.25):
                onward = angle + 1.6 * bearing + bend
                found = ray(sight, px, py, onward, width, sight.reach * width)
                if found > max(1.3 * sight.floor, 1.1 * best[3]):
                    best = (px, py, onward, found)
        distance += 1.5 * width
    return best


@compiled
def march(sight: Sight, x: float, y: float, angle: float, width: float, gap: float) -> Array:
    """Follow a line one way. Each row is x, y, width and evidence.

    The march keeps an account, in credit while the evidence is above the floor and in debt over
    gaps, and is cut back to where the account stood highest.
    """
    path, profile = np.empty((_LONGEST, 4)), np.empty(11)
    rows, columns = sight.frame.shape
    count = kept = 0
    account = highest = level = 0.0
    while count < _LONGEST and account > highest - 8:
        onward, found = fan(sight, x, y, angle, width, np.int64(1))
        if found < max(0.75 * level, sight.floor) or count == 0:
            onward, found = fan(sight, x, y, angle, width, np.int64(7))
        if found < max(0.4 * level, sight.floor):  # a wire leaves its catheter, or goes into one
            before = width
            for ratio in (0.6, 0.35, 1.8, 3.0):
                other = max(THINNEST, before * ratio)
                if abs(other - before) > 0.25 * before and other < 20:
                    way, better = fan(sight, x, y, angle, other, np.int64(6 if ratio < 1 else 2))
                    if better > max(1.3 * found, sight.floor, 0.7 * level if ratio > 1 else 0.0):
                        onward, found, width = way, better, other
        if found < sight.floor:
            px, py, onward, found = leap(sight, x, y, angle, width, gap)
            if found == 0:
                break
            account -= 2 + 0.4 * np.hypot(px - x, py - y) / width
            x, y = px, py
        step = 1.1 * width
        px, py = x + step * np.cos(onward), y + step * np.sin(onward)
        px, py, across = section(sight, px, py, onward, width, profile)
        swerve = np.arctan2(py - y, px - x) - onward
        angle = onward + 0.5 * np.sin(swerve)
        x, y = px, py
        if retraces(path, count, x, y, angle):
            break
        width = min(max(THINNEST, 0.75 * width + 0.25 * across), 20.0)
        level = found if count == 0 else 0.7 * level + 0.3 * found
        path[count, 0], path[count, 1], path[count, 2], path[count, 3] = x, y, width, found
        count += 1
        account += min(found / sight.floor - 0.9, 2.5)
        if account > highest:
            highest, kept = account, count
        if not (0 < x < columns - 1 and 0 < y < rows - 1):
            break
    return path[:kept]


@compiled
def retraces(path: Array, count: int, x: float, y: float, angle: float) -> bool:
    """Whether a step runs along the path so far. To cross it, as a loop does, is allowed."""
    for k in range(1, count - 2):
        if (path[k, 0] - x) ** 2 + (path[k, 1] - y) ** 2 < (0.8 * path[k, 2]) ** 2:
            dx, dy = path[k + 1, 0] - path[k - 1, 0], path[k + 1, 1] - path[k - 1, 1]
            if abs(dx * np.cos(angle) + dy * np.sin(angle)) > 0.9 * np.hypot(dx, dy):
                return True
    return False


@compiled
def peaks(sight: Sight, flank: int) -> Array:
    """The most line-like pixel of each tile, on every third row: x, y and a rough evidence."""
    f, b = sight.frame, sight.background
    rows, columns = f.shape
    across = columns // TILE + 1
    best = np.zeros(((rows // TILE + 1) * across, 3))
    inner = columns - 2 * flank
    line = np.zeros(across * TILE, np.float32)
    sign, gain = np.float32(sight.sign), np.float32(sight.gain)
    doubt = np.float32(min(sight.doubt, 1.0))
    for y in range(flank, rows - flank, 3):
        centre, centre0 = f[y, flank:], b[y, flank:]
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
                line[x] = max(found, line[x] * np.float32(k))
        for tile in range(across):
            at = y // TILE * across + tile
            top = max(best[at, 2], sight.floor)
            for x in range(tile * TILE, tile * TILE + TILE):
                if line[x] > top:
                    top = line[x]
                    best[at, 0], best[at, 1], best[at, 2] = x + flank, y, top
    return best
