"""Evidence for a line at a place.

Every function takes a `Sight`: a frame, the same scene without the wire, and how to compare them.
"""

from typing import NamedTuple

import numba
import numpy as np

from surgeme.core.types import Array

# Numba compiles a function anew for each plain integer that it is given, but not for these.
SHORT, LONG = np.int64(4), np.int64(7)  # places sampled along a ray
ALL_ROUND = np.int64(16)  # turns to either side that cover every direction
_PITCH = 0.5  # wire widths between the places sampled along a ray
_TURN = 0.2  # radians between the directions tried

# Without fastmath, with which freshly compiled code and cached code round differently.
compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


class Sight(NamedTuple):
    frame: Array  # smoothed, 8 bits, contiguous
    background: Array  # likewise
    sign: float  # 1 for a bright wire, -1 for a dark one
    gain: float  # the frame's contrast against the background's; 0 ignores the background
    doubt: float  # the share of a background edge that may be left over in the difference
    floor: float  # the least evidence that is not noise, in grey levels
    widest: float  # px; anything wider is no instrument
    noise: float = 0.0  # as much of the floor as is due to noise alone
    reach: np.int64 = SHORT  # a long ray is calmer, but cuts corners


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
def ray(sight: Sight, x: float, y: float, angle: float, width: float) -> float:
    """By how many grey levels a short straight line stands out from both of its sides.

    It must be new to the scene. Beside an edge of the background, which may not have cancelled
    exactly, it must also be a line in the frame itself, and no mere sharpening of an old one.
    """
    dx, dy = np.cos(angle), np.sin(angle)
    left = centre = right = left0 = centre0 = right0 = 0.0
    for k in range(sight.reach):
        along = _PITCH * width * (k + 0.7)
        px, py = x + along * dx, y + along * dy
        seen, known = sample(sight, px, py)
        centre, centre0 = centre + seen, centre0 + known
        seen, known = sample(sight, px + width * dy, py - width * dx)
        left, left0 = left + seen, left0 + known
        seen, known = sample(sight, px - width * dy, py + width * dx)
        right, right0 = right + seen, right0 + known
    new = centre - centre0 - max(left - left0, right - right0)
    edge = max(left0, centre0, right0) - min(left0, centre0, right0)
    old = max(centre0 - max(left0, right0), 0.0)
    beside = min(new - sight.doubt * edge, 3 * centre - 1.5 * (left + right))
    return (
        max(beside, min(new - min(sight.doubt, 1.0) * old, centre - max(left, right))) / sight.reach
    )


@compiled
def rays(sight: Sight, starts: Array, width: float) -> Array:
    """The evidence along each ray (x, y, angle)."""
    evidence = np.empty(len(starts))
    for k in range(len(starts)):
        x, y, angle = starts[k, 0], starts[k, 1], starts[k, 2]
        evidence[k] = ray(sight, x, y, angle, width)
    return evidence


@compiled
def fan(
    sight: Sight, x: float, y: float, angle: float, width: float, turns: np.int64
) -> tuple[float, float]:
    """The best direction within so many turns of `angle`, and its evidence. Straight wins ties."""
    best, evidence, merit = angle, 0.0, 0.0
    for turn in range(-turns, turns + 1):
        found = ray(sight, x, y, angle + turn * _TURN, width)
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
