"""Where exactly a curve ends, and whether that end can be a tip."""

from typing import NamedTuple

import cv2
import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.ridges import Sight, compiled, sample, section

_PITCH = 0.2  # wire widths between samples of the profile
_BACK = 5  # steps before the last point at which the profile starts
_PLATEAU = 10  # samples before the end that give the wire's contrast there


class End(NamedTuple):
    x: float
    y: float
    angle: float
    contrast: float  # just before the end
    sharpness: float  # 1 if it stops at once, less if it fades out
    dropped: int  # points of the curve that lie at or beyond the end


@compiled
def locate_end(sight: Sight, curve: Array) -> End:
    """The last place along the curve where the contrast falls to half of what it just was."""
    # The very last steps may have strayed beyond the wire, so start from one that has not.
    last = len(curve) - 1
    while last > max(2, len(curve) - 3) and curve[last, 3] < 0.6 * curve[last - 1, 3]:
        last -= 1
    first, width = max(0, last - _BACK), curve[last, 2]
    dx, dy = curve[last, 0] - curve[last - 1, 0], curve[last, 1] - curve[last - 1, 1]
    places = np.empty((200, 5))  # x, y, angle, contrast, the point of the curve before
    count, k, along = 0, first, 0.0
    while count < len(places):
        if k < last:
            dx, dy = curve[k + 1, 0] - curve[k, 0], curve[k + 1, 1] - curve[k, 1]
        span = np.hypot(dx, dy) + 1e-9
        if k < last and along > span:
            k, along = k + 1, along - span
            continue
        if k == last and along > (2.5 + len(curve) - 1 - last) * width:
            break
        if k < last:
            along = max(along, span - 4 * width)  # only the far side of a leap matters
        x, y = curve[k, 0] + along * dx / span, curve[k, 1] + along * dy / span
        contrast = 0.0
        for side, share in ((-1.3, -0.5), (-0.2, 0.5), (0.2, 0.5), (1.3, -0.5)):
            seen, known = sample(sight, x - side * width * dy / span, y + side * width * dx / span)
            contrast += share * (seen - known)
        places[count, 0], places[count, 1], places[count, 2] = x, y, np.arctan2(dy, dx)
        places[count, 3], places[count, 4] = contrast, k
        count, along = count + 1, along + _PITCH * width
    at, half, plateau = count - 2, 0.0, 0.0
    while at > 1:
        plateau = 0.0
        for j in range(max(1, at - _PLATEAU), at + 1):
            plateau = max(plateau, (places[j - 1, 3] + places[j, 3] + places[j + 1, 3]) / 3)
        half = max(plateau / 2, sight.floor)
        if min(places[at, 3], places[at - 1, 3], places[at - 2, 3]) >= half:
            break
        at -= 1
    share = (places[at, 3] - half) / max(places[at, 3] - places[at + 1, 3], 1e-9)
    angle = places[at, 2]
    back = (min(max(share, 0.0), 1.0) * _PITCH - 0.6) * width
    x, y = places[at, 0] + back * np.cos(angle), places[at, 1] + back * np.sin(angle)
    x, y, _ = section(sight, x, y, angle, width, np.empty(11))
    x, y = x + 0.6 * width * np.cos(angle), y + 0.6 * width * np.sin(angle)
    kept = int(places[max(at - 3, 0), 4])
    drop = places[max(at - 4, 0), 3] - places[min(at + 5, count - 1), 3]
    earlier = max(plateau, curve[max(0, last - 12) : last + 1, 3].max())
    return End(x, y, angle, plateau, drop / earlier, len(curve) - 1 - kept)


_AROUND = np.mgrid[-9:6.1:0.5, -5:5.1:0.5].reshape(2, -1).T  # along and across, in widths
_AROUND = _AROUND[(np.abs(_AROUND[:, 1]) >= 1.5) | (_AROUND[:, 0] >= 1.5)].astype(np.float32)
_AHEAD = (_AROUND[:, 0] >= 1) & (np.abs(_AROUND[:, 1]) <= 3)
_BEHIND = _AROUND[:, 0] <= -5


def cover(sight: Sight, end: End, width: float, contrast: float) -> float:
    """Above 1 if something lies over the scene just beyond this end, so the wire may go on.

    A shadow or a reflection lets the background's pattern through, and would let the wire through.
    """
    cos, sin = width * np.cos(end.angle), width * np.sin(end.angle)
    grid = cv2.transform(_AROUND[None], np.array([[cos, -sin, end.x], [sin, cos, end.y]]))
    seen, known = (
        cv2.remap(picture, grid, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)[0]  # type: ignore[call-overload]
        for picture in (sight.frame, sight.background)
    )
    change = seen - sight.gain * known
    ahead = change[_AHEAD] - np.sort(change[_BEHIND])[_BEHIND.sum() // 2]
    return float(np.sqrt(max(np.mean(ahead**2) - (sight.floor / 3) ** 2, 0)) / (0.15 * contrast))
