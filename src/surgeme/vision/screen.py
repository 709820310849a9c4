"""A filmed monitor: find its screen, follow it, and rectify it."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.vision.steady import Stabiliser

SCREEN_SIZE = (720, 576)
SCREEN_CORNERS = ((0, 0), (719, 0), (719, 575), (0, 575))


class ScreenFollower:
    """Takes each frame's pixels to the rectified screen. Corners refer to the first frame."""

    def __init__(self, first: Array, corners: ArrayLike | None = None) -> None:
        self.corners = find_screen(first) if corners is None else np.asarray(corners, float)
        self._rectifier = rectifier(self.corners)
        self._stabiliser = Stabiliser(first, monitor_mask(first.shape, self.corners))

    def follow(self, grey: Array) -> Array:
        """The homography for the next frame."""
        self._stabiliser.follow(grey)
        return self._rectifier @ np.linalg.inv(self._stabiliser.pose.camera)

    @staticmethod
    def rectify(grey: Array, to_scene: Array) -> Array:
        return cv2.warpPerspective(grey, to_scene, SCREEN_SIZE, borderMode=cv2.BORDER_REPLICATE)


def rectifier(corners: Array) -> Array:
    """The homography that takes the corners to the rectified screen's corner pixels."""
    quad = corners.astype(np.float32)
    if not (
        quad.shape == (4, 2)
        and np.isfinite(quad).all()
        and cv2.isContourConvex(quad)
        and cv2.contourArea(quad, oriented=True) > 16**2
    ):
        raise InputError(
            "The screen's corners do not outline a screen. Give four points in the order top "
            "left, top right, bottom right, bottom left."
        )
    return cv2.getPerspectiveTransform(quad, np.array(SCREEN_CORNERS, np.float32))


def monitor_mask(shape: tuple[int, ...], corners: Array) -> Array:
    """The screen and its bezel; the room behind moves differently when the camera does."""
    centre = corners.mean(axis=0)
    outline = (centre + 1.12 * (corners - centre)).round().astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(shape, np.uint8), outline, (255,))


def find_screen(grey: Array) -> Array:
    """The corners of the picture inside the bezel, clockwise from the top left."""
    smooth = cv2.GaussianBlur(grey, (5, 5), 0)
    edged = (_fit_sides(smooth, quad) for quad in _outlines(smooth))
    quads = [quad for quad in edged if quad is not None]
    if not quads:
        raise InputError(
            "No screen with four visible sides was found in the first frame. Give the screen's "
            "corners, or track without the screen option if this is not a filmed monitor."
        )
    # The largest outline is the monitor. The screen is the innermost one that nearly fills it.
    monitor = max(quads, key=cv2.contourArea)
    reach = 0.13 * np.linalg.norm(monitor[2] - monitor[0])
    nested = [quad for quad in quads if np.linalg.norm(quad - monitor, axis=1).max() < reach]
    return min(nested, key=cv2.contourArea).astype(float)


def _outlines(smooth: Array) -> Iterator[Array]:
    """Large four-sided outlines at any grey level, clockwise from the top left."""
    step = max(1, round(max(smooth.shape) / 640))
    small = np.ascontiguousarray(smooth[::step, ::step])
    darkest, brightest = np.percentile(small[::4, ::4], [0.5, 99.5])
    seen: list[Array] = []
    # Levels crowd at the dark end, where a black screen meets a black bezel.
    for level in darkest + (brightest - darkest) * np.linspace(0.1, 0.95, 18) ** 2:
        above = cv2.medianBlur((small > level).view(np.uint8), 3)
        for contour in cv2.findContours(above, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            if len(contour) < 4 or cv2.contourArea(contour) < 0.04 * small.size:
                continue
            hull = cv2.convexHull(contour)
            if len(hull) < 4:
                continue
            quad = cv2.approxPolyN(hull, 4).reshape(-1, 2).astype(np.float32)
            if cv2.contourArea(hull) < 0.85 * cv2.contourArea(quad) or not _screen_like(quad):
                continue
            quad = _clockwise(quad) * step
            if all(np.abs(quad - other).max() > 2 * step for other in seen):
                seen.append(quad)
                yield quad


def _screen_like(quad: Array) -> bool:
    """A rectangle, seen from not too far aside."""
    a, b, c, d = np.linalg.norm(quad - np.roll(quad, 1, axis=0), axis=1)
    return bool(max(a / c, c / a, b / d, d / b) < 1.6 and 1 / 3 < (a + c) / (b + d) < 3)


def _clockwise(quad: Array) -> Array:
    x, y = (quad - quad.mean(axis=0)).T
    quad = quad[np.argsort(np.arctan2(y, x))]
    return np.roll(quad, -np.argmin(quad.sum(axis=1)), axis=0)


def _fit_sides(smooth: Array, quad: Array) -> Array | None:
    """The corners where four straight edges meet, to a fraction of a pixel; None with no edges."""
    reach = max(5, round(max(smooth.shape) / 200))
    across = np.arange(-reach, reach + 1)
    lines = []
    for start, end in zip(quad, np.roll(quad, -1, axis=0), strict=True):
        normal = (end - start)[::-1] * [-1, 1] / np.linalg.norm(end - start)
        along = np.linspace(start, end, 64)[2:-2]
        grid = (along[:, None] + across[:, None] * normal).astype(np.float32)
        profiles = cv2.remap(smooth, grid, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        slope = np.diff(profiles.astype(float), axis=1)
        slope = np.maximum(slope * np.sign(slope.sum()), 0)
        weight = np.maximum(slope - slope.max(axis=1, keepdims=True) / 2, 0) + 1e-9
        offset = weight @ (across[1:] - 0.5) / weight.sum(axis=1)
        points = (along + offset[:, None] * normal).astype(np.float32)
        dx, dy, x, y = cv2.fitLine(points, cv2.DIST_HUBER, 0.5, 0.01, 0.001).ravel()
        line = np.array([-dy, dx, dy * x - dx * y], float)
        on_edge = (np.abs(points @ line[:2] + line[2]) < reach / 4) & (slope.max(axis=1) >= 2)
        if on_edge.mean() < 0.6:
            return None
        lines.append(line)
    meetings = np.cross(np.roll(lines, 1, axis=0), lines)
    return (meetings[:, :2] / meetings[:, 2:]).astype(np.float32)
