"""Where exactly a curve ends."""

from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.march import CLEAR, THINNEST
from surgeme.vision.tracking.ridges import LONG, SHORT, Sight, compiled, fan, sample, section

_PITCH = 0.2  # wire widths between samples along the line
_SPAN = 15  # samples on either side of a supposed end


class End(NamedTuple):
    x: float
    y: float
    angle: float
    width: float
    contrast: float  # just before the end
    sharpness: float  # about 1 if the line stops at once, less if it fades out
    dropped: int  # points of the curve that lie at or beyond the end


@compiled
def locate_end(sight: Sight, curve: Array) -> End:
    """The place near a curve's last point where the contrast falls to half of what it just was."""
    # The very last steps may have strayed beyond the wire, so start from one that has not.
    last = len(curve) - 1
    while last > max(2, len(curve) - 4):
        if curve[last, 3] > min(
            0.45 * max(curve[last - 1, 3], curve[last - 2, 3]), CLEAR * sight.floor
        ):
            break
        last -= 1
    x, y, width = curve[last, 0], curve[last, 1], curve[last - 1, 2]
    angle = np.arctan2(y - curve[last - 1, 1], x - curve[last - 1, 0])
    end = _refine(sight, x, y, angle, width)
    if width > 2 * THINNEST:
        end = _emerging(sight, end)
    x, y, angle, width, plateau, drop, _ = end
    usual = max(plateau, sight.floor)
    for k in range(max(0, last - 8), last):
        usual = max(usual, curve[k, 3] * min(1.0, width / curve[k, 2]))
    while last > max(0, len(curve) - 8):
        if (x - curve[last, 0]) * np.cos(angle) + (y - curve[last, 1]) * np.sin(angle) > width / 2:
            break
        last -= 1
    return End(x, y, angle, width, plateau, drop / usual, len(curve) - 1 - last)


@compiled
def runs_on(sight: Sight, end: End) -> bool:
    """Whether the frame itself shows no end here: the background may hold more of the wire."""
    alone = Sight(sight.frame, sight.background, sight.sign, 0.0, 0.0, 0.0, 0.0, 0.0, LONG)
    x, y = end.x + end.width * np.cos(end.angle) / 2, end.y + end.width * np.sin(end.angle) / 2
    ahead = fan(alone, x, y, end.angle, end.width, np.int64(3))[1]
    behind = fan(alone, end.x, end.y, end.angle + np.pi, end.width, np.int64(2))[1]
    return ahead > 0.75 * max(behind, end.contrast)


@compiled
def _emerging(sight: Sight, end: End) -> End:
    """The end of a wire that only just leaves this catheter's, too short to march on; or `end`."""
    thin, cos, sin = max(THINNEST, 0.4 * end.width), np.cos(end.angle), np.sin(end.angle)
    best, most = end, max(1.5 * sight.floor, 0.2 * end.contrast)
    for side in (0.0, -0.25, 0.25):
        x, y = end.x + 2 * cos - side * end.width * sin, end.y + 2 * sin + side * end.width * cos
        angle, found = fan(sight, x, y, end.angle, thin, np.int64(4))
        if found > most:
            x, y, most = x + 1.5 * thin * np.cos(angle), y + 1.5 * thin * np.sin(angle), found
            best = _refine(sight, x, y, angle, thin)
    return best


@compiled
def _refine(sight: Sight, x: float, y: float, angle: float, width: float) -> End:
    """The end near a place, with its fall in grey levels for its sharpness."""
    profile, across = np.empty(2 * _SPAN + 1), np.empty(11)
    plateau, gone = 0.0, 0.0
    near = 0.3 + 1.4 / width  # the end itself is too blurred to centre, so aim from before it
    far = near + max(0.7, 4.5 / width)
    for _ in range(3):
        cos, sin = width * np.cos(angle), width * np.sin(angle)
        for k in range(len(profile)):
            along = (k - _SPAN) * _PITCH
            profile[k] = _contrast(sight, x + along * cos, y + along * sin, cos, sin)
        along, plateau = _fall(sight, profile)
        if gone + along > 3.5:  # the line goes on, as where a loop's end touches the shaft
            return End(x - gone * cos, y - gone * sin, angle, width, plateau, 0.0, 0)
        x, y, gone = x + along * cos, y + along * sin, gone + along
        ax, ay, _ = section(sight, x - far * cos, y - far * sin, angle, width, across)
        bx, by, _ = section(sight, x - near * cos, y - near * sin, angle, width, across)
        angle = np.arctan2(by - ay, bx - ax)
        ahead = (x - bx) * np.cos(angle) + (y - by) * np.sin(angle)
        x, y = bx + ahead * np.cos(angle), by + ahead * np.sin(angle)
    drop = (
        1.07
        * (profile[_SPAN - 3] + profile[_SPAN - 4] - profile[_SPAN + 3] - profile[_SPAN + 4])
        / 2
    )
    return End(x, y, angle, width, plateau, drop, 0)


@compiled
def _contrast(sight: Sight, x: float, y: float, cos: float, sin: float) -> float:
    contrast = 0.0
    if not (-0.5 < x < sight.frame.shape[1] - 0.5 and -0.5 < y < sight.frame.shape[0] - 0.5):
        return contrast
    for side in (-2.8, -2.25, -1.7, -1.2, -0.15, 0.15, 1.2, 1.7, 2.25, 2.8):
        seen, known = sample(sight, x - side * sin, y + side * cos)
        contrast += (seen - known) * (1 / 2 if abs(side) < 1 else -1 / 8)
    return contrast


@compiled
def _fall(sight: Sight, profile: Array) -> tuple[float, float]:
    """Where a profile falls to half, in widths from its middle; and the level before."""
    at, plateau, half = _SPAN, 0.0, 0.0
    for _ in range(4):
        if sight.reach > SHORT:  # in noise, the highest level is too high
            plateau = profile[max(at - 14, 0) : at - 1].mean()
            half = 0.47 * max(plateau, sight.floor)
        else:
            plateau = 0.0
            for k in range(max(at - 8, 0), at - 3):
                plateau = max(plateau, (profile[k] + profile[k + 1] + profile[k + 2]) / 3)
            half = 0.5 * max(plateau, sight.floor)
        at = _last_above(profile, half)
    tail = profile[at + 4 : at + 9].mean() if at + 8 < len(profile) else 0.0
    abrupt = profile[at - 3] - profile[min(at + 3, 2 * _SPAN)] > 0.55 * plateau
    if tail > max(0.14 * plateau, 1.25 * sight.noise) and not abrupt:  # it fades, and ends later
        half = min(half, 0.75 * tail)
        at = _last_above(profile, half)
    share = (profile[at] - half) / max(profile[at] - profile[at + 1], 1e-9)
    return (at - _SPAN + min(max(share, 0.0), 1.0)) * _PITCH, plateau


@compiled
def _last_above(profile: Array, level: float) -> int:
    """The sample that best parts those above a level from those below."""
    total, most, at = 0.0, -1e9, 0
    for k in range(len(profile) - 1):
        total += profile[k] - level
        if total > most and k >= 5:
            most, at = total, k
    return at
