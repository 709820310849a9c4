"""Frames with their place in the scene."""

from typing import NamedTuple

import cv2
import numpy as np

from surgeme.core.track import transform
from surgeme.core.types import Array
from surgeme.vision.hints import Hints
from surgeme.vision.screen import find_screen, monitor_mask, rectifier
from surgeme.vision.steady import Box, Pose, Stabiliser

_PATIENCE = 12  # frames that match nothing, before the view counts as a new one


class View(NamedTuple):
    """A stretch of video that shows one scene. Its coordinates are those of its first frame."""

    stabiliser: Stabiliser
    to_scene: Array


class Shot(NamedTuple):
    number: int
    grey: Array
    view: View
    pose: Pose
    gain: float
    matched: bool  # False if the scene could not be recognised in this frame

    def steady(self, box: Box | None = None) -> Array:
        """A part of the frame, in its view's coordinates and lightly smoothed."""
        return cv2.GaussianBlur(
            self.pose.steady(self.grey, box or (0, 0, *self.pose.size)), (5, 5), 0
        )

    def to_view(self, points: Array) -> Array:
        rough = transform(np.linalg.inv(self.pose.camera), points)
        return rough + points - self.pose.to_picture(rough)

    @property
    def to_scene(self) -> Array:
        if self.pose is self.view.stabiliser.rest:
            return self.view.to_scene
        return self.view.to_scene @ np.linalg.inv(self.pose.camera)


class Camera:
    """Follows the scene through shake, and starts a new view after a cut or a long pan."""

    def __init__(self, first: Array, hints: Hints) -> None:
        self.corners = None
        if hints.screen or hints.corners:
            self.corners = np.array(hints.corners, float) if hints.corners else find_screen(first)
        to_scene = np.eye(3) if self.corners is None else rectifier(self.corners)
        self.first = self._view = self._start(first, to_scene)
        self._to_scene, self._unmatched = to_scene, 0

    def shoot(self, number: int, grey: Array) -> Shot:
        view = self._view
        matched = view.stabiliser.follow(grey)
        self._unmatched = 0 if matched else self._unmatched + 1
        if self._unmatched >= _PATIENCE:
            self._unmatched = 0
            if self.first.stabiliser.follow(grey):
                view, matched = self.first, True
            elif not (fresh := self._start(grey, self._to_scene)).stabiliser.blind:
                view, matched = fresh, True
        steady = view.stabiliser
        shot = Shot(number, grey, view, steady.pose, steady.gain, matched or steady.blind)
        self._view, self._to_scene = view, shot.to_scene
        return shot

    def screen_in(self, to_scene: Array) -> Array | None:
        """The screen's corners in a frame."""
        if self.corners is None:
            return None
        return transform(np.linalg.solve(to_scene, rectifier(self.corners)), self.corners)

    def _start(self, grey: Array, to_scene: Array) -> View:
        corners = self.screen_in(to_scene)
        mask = None if corners is None else monitor_mask(grey.shape, corners)
        return View(Stabiliser(grey, mask), to_scene)
