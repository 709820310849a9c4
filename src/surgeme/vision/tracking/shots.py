"""Frames with their place in the scene."""

from typing import NamedTuple

import cv2
import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.track import transform
from surgeme.core.types import Array
from surgeme.vision.hints import Hints
from surgeme.vision.screen import find_screen, monitor_mask, rectifier
from surgeme.vision.steady import Box, Pose, Stabiliser
from surgeme.vision.tracking.pixels import smoothed

_PATIENCE = 12  # frames that match nothing, before the view counts as a new one
SMALLEST = 16  # px along each side of what is searched


class View(NamedTuple):
    """A stretch of video that shows one scene.

    Its coordinates are the pixels of its first frame, from the corner of the part searched.
    """

    stabiliser: Stabiliser
    to_scene: Array  # from its first frame
    bounds: Box


class Shot(NamedTuple):
    number: int
    grey: Array
    view: View
    pose: Pose
    gain: float
    matched: bool  # False if the scene could not be recognised in this frame

    def steady(self, box: Box) -> Array:
        """A part of the view as this frame shows it, lightly smoothed."""
        x, y = self.view.bounds[:2]
        box = box[0] + x, box[1] + y, box[2] + x, box[3] + y
        if self.pose.still:
            return smoothed(self.grey, *box)
        part = self.pose.steady(self.grey, box)
        return smoothed(part, 0, 0, *part.shape[::-1])

    def whole(self) -> Array:
        """All of the view, at the contrast of its first frame."""
        left, top, right, bottom = self.view.bounds
        picture = self.steady((0, 0, right - left, bottom - top))
        return cv2.convertScaleAbs(picture, picture, 1 / self.gain)

    def in_view(self) -> Box:
        x, y = self.view.bounds[:2]
        left, top, right, bottom = overlap(self.view.bounds, self.pose.in_view())
        return left - x, top - y, right - x, bottom - y

    def to_picture(self, points: Array) -> Array:
        return self.pose.to_picture(points + self.view.bounds[:2])

    def to_view(self, points: Array) -> Array:
        rough = transform(np.linalg.inv(self.pose.camera), points)
        return rough + points - self.pose.to_picture(rough) - self.view.bounds[:2]

    @property
    def to_scene(self) -> Array:
        if self.pose.still:
            return self.view.to_scene
        return self.view.to_scene @ np.linalg.inv(self.pose.camera)

    def other(self, grey: Array) -> Shot:
        """Another picture of the scene that this shot, the first of its view, shows."""
        stabiliser = Stabiliser(self.grey)
        matched = stabiliser.follow(grey) or stabiliser.blind
        return Shot(-1, grey.copy(), self.view, stabiliser.pose, stabiliser.gain, matched)


class Camera:
    """Follows the scene through shake, and starts a new view after a cut or a long pan."""

    def __init__(self, first: Array, hints: Hints) -> None:
        self.screen = hints.screen or hints.corners is not None
        self._to_scene, self._unmatched = np.eye(3), 0
        self._outlines = []  # in the scene; the search stays within each
        if self.screen:
            corners = (
                find_screen(first) if hints.corners is None else np.array(hints.corners, float)
            )
            self._to_scene = rectifier(corners)
            self._outlines.append(transform(self._to_scene, corners))
        if hints.region:
            x, y, width, height = hints.region
            outline = (x, y) + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width - 1, height - 1)
            self._outlines.append(transform(self._to_scene, outline))
        view = self._start(first)
        if view is None:
            raise InputError(
                f"Less than {SMALLEST} × {SMALLEST} px of the {first.shape[1]} × {first.shape[0]} "
                "picture is left to search. Check the region, and the screen's corners."
            )
        self.first = self._view = view
        self.centre = np.reshape(view.bounds, (2, 2)).mean(axis=0)
        self.views = 1
        self._path: list[Array] = []
        self._bent = 0  # frames in which the scene changed its shape

    def shoot(self, number: int, grey: Array) -> Shot:
        view = self._view
        matched = view.stabiliser.follow(grey)
        if view.stabiliser.blind:  # as after a black opening; only a great change is worth a look
            matched = (
                cv2.norm(_thumbnail(grey), self._opening, cv2.NORM_L1) < 20 * self._opening.size
            )
        self._unmatched = 0 if matched else self._unmatched + 1
        if self._unmatched >= (1 if view.stabiliser.blind else _PATIENCE):
            self._unmatched = 0
            if self.first.stabiliser.follow(grey):
                view, matched = self.first, True
            elif (fresh := self._start(grey)) and not fresh.stabiliser.blind:
                self.views += not view.stabiliser.blind
                view, matched = fresh, True
        steady = view.stabiliser
        shot = Shot(number, grey, view, steady.pose, steady.gain, matched or steady.blind)
        self._view, self._to_scene = view, shot.to_scene
        self._path.append(self._to_scene)
        self._bent += shot.pose.bend is not None
        return shot

    def to_scene(self) -> Array:
        """For each frame so far. Anatomy that breathes under a fixed camera is no shake."""
        path = np.array(self._path)
        if self.screen or self._bent < len(path) / 4 or len(path) < 3:
            return path
        x, y = transform(path, self.centre[None])[:, 0].T
        swing = np.hypot(x.std(), y.std())
        tremble = np.hypot(np.diff(x, 2), np.diff(y, 2))
        if swing < 0.02 * self.centre.max() and np.median(tremble) < 0.5 and tremble.max() < 3:
            path[:] = np.eye(3)
        return path

    def _start(self, grey: Array) -> View | None:
        self._opening = _thumbnail(grey)
        outlines = [transform(np.linalg.inv(self._to_scene), o) for o in self._outlines]
        bounds = (0, 0, grey.shape[1], grey.shape[0])
        for outline in outlines:
            x, y, width, height = cv2.boundingRect(outline.round().clip(-1e6, 1e6).astype(np.int32))
            bounds = overlap(bounds, (x, y, x + width, y + height))
        if min(bounds[2] - bounds[0], bounds[3] - bounds[1]) < SMALLEST:
            return None
        mask = monitor_mask(grey.shape, outlines[0]) if self.screen else None
        return View(Stabiliser(grey, mask), self._to_scene, bounds)


def _thumbnail(grey: Array) -> Array:
    return grey[::16, ::16].copy()


def overlap(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
