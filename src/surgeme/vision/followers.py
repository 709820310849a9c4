"""The papers' three ways to follow a tip from one frame to the next.

Each is made afresh at a known tip. Given a later frame, it answers with the tip and a confidence,
or with None, and then goes on looking from where it last saw the tip.
"""

from collections.abc import Callable
from typing import Protocol

import cv2
import numpy as np

from surgeme.core.types import Array

REACH = 40  # pixels from the last tip within which the next is sought
_HALF = 10  # pixels from the centre to the edge of the patch that stands for the tip


class Follower(Protocol):
    def follow(self, grey: Array) -> tuple[Array, float] | None: ...


#: From a frame and the tip in it.
type Start = Callable[[Array, Array], Follower]


class CornerFollower:
    """Threshold, then the Shi–Tomasi corner in a region that moves with the tip."""

    def __init__(self, grey: Array, tip: Array, threshold: float | None = None) -> None:
        self.tip = tip
        around, near = np.median(_patch(grey, tip, 2 * _HALF)), _patch(grey, tip, 3).ravel()
        wire = float(near[np.abs(near - around).argmax()])
        self._threshold = (wire + around) / 2 if threshold is None else threshold
        self._bright = wire > around

    def follow(self, grey: Array) -> tuple[Array, float] | None:
        centre = self.tip.round()
        wire = (_patch(grey, centre, REACH) > self._threshold) == self._bright
        # Smoothing keeps the steps of a slanted line from passing for corners.
        smooth = cv2.GaussianBlur(wire.astype(np.float32), (0, 0), 1.5)
        corners = cv2.goodFeaturesToTrack(smooth, 8, 0.5, 5, blockSize=5)
        if corners is None:
            return None
        offsets = corners.reshape(-1, 2) - REACH
        self.tip = centre + offsets[np.linalg.norm(offsets, axis=1).argmin()]
        return self.tip, 1 / len(offsets)


class FlowFollower:
    """Pyramidal Lucas–Kanade. The tip is lost if following it back does not return to the start."""

    def __init__(self, grey: Array, tip: Array) -> None:
        self.tip, self._grey = tip, grey

    def follow(self, grey: Array) -> tuple[Array, float] | None:
        ahead = _flow(self._grey, grey, self.tip)
        back = None if ahead is None else _flow(grey, self._grey, ahead)
        if ahead is None or back is None or (miss := np.linalg.norm(back - self.tip)) > 2:
            return None
        self.tip, self._grey = ahead, grey
        return ahead, float(1 - miss / 2)


class CorrelationFollower:
    """The best normalised cross-correlation with the patch around the last tip."""

    def __init__(self, grey: Array, tip: Array) -> None:
        self.tip, self._template = tip, _patch(grey, tip, _HALF)

    def follow(self, grey: Array) -> tuple[Array, float] | None:
        area = _patch(grey, self.tip, REACH + _HALF)
        scores = cv2.matchTemplate(area, self._template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        if best < 0.5 or self._template.std() < 1:
            return None
        self.tip = self.tip + np.array([_summit(scores[y], x), _summit(scores[:, x], y)]) - REACH
        self._template = _patch(grey, self.tip, _HALF)
        return self.tip, min(best, 1.0)


FOLLOWERS: dict[str, Start] = {
    "shi-tomasi": CornerFollower,
    "lucas-kanade": FlowFollower,
    "ncc": CorrelationFollower,
}


def _patch(grey: Array, centre: Array, half: int) -> Array:
    return cv2.getRectSubPix(grey, (2 * half + 1,) * 2, centre.tolist(), patchType=cv2.CV_32F)


def _flow(before: Array, after: Array, point: Array) -> Array | None:
    start, size = point.astype(np.float32).reshape(1, 1, 2), (2 * _HALF + 1,) * 2
    end, found, _ = cv2.calcOpticalFlowPyrLK(before, after, start, start.copy(), winSize=size)
    return end.ravel().astype(float) if found.all() else None


def _summit(scores: Array, peak: int) -> float:
    """Where a parabola through the peak and its neighbours is highest."""
    if not 0 < peak < len(scores) - 1:
        return peak
    left, top, right = scores[peak - 1 : peak + 2].tolist()
    return float(peak + (right - left) / (2 * (2 * top - left - right) or 1))
