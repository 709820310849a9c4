"""Manual points, carried into the frames around them where the tracker says otherwise."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from surgeme.core.types import Array
from surgeme.vision.shape import resample_shape
from surgeme.vision.tracking.scenery import Scenery
from surgeme.vision.tracking.shots import Shot

REACH = 15  # frames on either side of a manual point
_SIDE = 129  # px of each of those frames that are kept
_AGREED = 3.0  # px within which the tracker's own tip is as good as a click
_LIKENESS = 0.75  # the correlation with which the clicked spot is recognised


class Glimpse(NamedTuple):
    anchor: int  # the frame of the nearest manual point
    corner: Array
    picture: Array


class Steering:
    def __init__(self, manual: Mapping[int, Array | None]) -> None:
        self._manual = manual
        self._glimpses: dict[int, Glimpse] = {}

    def notice(self, shot: Shot, scenery: Scenery) -> None:
        """Keep what a frame shows around the nearest manual point, less the background."""
        if not self._manual:
            return
        near = (shot.number + sign * step for step in range(REACH + 1) for sign in (-1, 1))
        anchor = next((number for number in near if number in self._manual), None)
        if anchor is None or (point := self._manual[anchor]) is None:
            return
        centre = point.round()
        picture = cv2.getRectSubPix(shot.grey, (_SIDE, _SIDE), centre.tolist())
        picture = cv2.GaussianBlur(picture, (5, 5), 0)
        if scenery.sight:
            at = shot.to_view(centre[None])[0].tolist()
            known = cv2.getRectSubPix(scenery.picture, (_SIDE, _SIDE), at)
            picture = cv2.addWeighted(picture, 0.5, known, -0.5 * shot.gain, 128)
        self._glimpses[shot.number] = Glimpse(anchor, centre - _SIDE // 2, picture)

    def apply(self, tip: Array, shape: Array, confidence: Array, width: float) -> None:
        """In place. Steering ends where the tracker agrees, or the spot is not recognised."""
        side = 2 * min(round(2.5 * width), 20) + 1 if np.isfinite(width) else 17
        for anchor, point in self._manual.items():
            if anchor >= len(tip):
                continue
            if point is None:
                tip[anchor], shape[anchor], confidence[anchor] = np.nan, np.nan, 0.0
                continue
            moves = {anchor: (point, 1.0)}
            if anchor in self._glimpses and not np.linalg.norm(tip[anchor] - point) <= _AGREED:
                for step in (-1, 1):
                    moves |= self._follow(anchor, point, step, tip, side)
            for number, (place, certainty) in moves.items():
                tip[number], confidence[number] = place, certainty
                shape[number] = _ending_at(shape[number], place, side)

    def _follow(
        self, anchor: int, point: Array, step: int, tip: Array, side: int
    ) -> dict[int, tuple[Array, float]]:
        own = self._glimpses[anchor]
        pattern = cv2.getRectSubPix(own.picture, (side, side), (point - own.corner).tolist())
        moves: dict[int, tuple[Array, float]] = {}
        number = anchor + step
        while (seen := self._glimpses.get(number)) and seen.anchor == anchor and pattern.std() > 1:
            likeness = cv2.matchTemplate(seen.picture, pattern, cv2.TM_CCOEFF_NORMED)
            origin = seen.corner + side // 2
            y, x = np.indices(likeness.shape)
            # Along a shaft every place looks alike, so the nearest wins.
            merit = likeness - 0.004 * np.hypot(x + origin[0] - point[0], y + origin[1] - point[1])
            _, _, _, best = cv2.minMaxLoc(merit)
            around = cv2.getRectSubPix(likeness, (3, 3), best).astype(float)
            point = origin + best + [_vertex(*around[1]), _vertex(*around[:, 1])]
            if around[1, 1] < _LIKENESS or np.linalg.norm(tip[number] - point) <= _AGREED:
                break
            moves[number] = point, 0.8 * around[1, 1]
            number += step
        return moves


def _vertex(before: float, at: float, after: float) -> float:
    """Of the parabola through three values, from the middle one."""
    return float(np.clip((after - before) / max(2 * (2 * at - before - after), 1e-9), -0.5, 0.5))


def _ending_at(shape: Array, tip: Array, reach: float) -> Array:
    """A shape cut back or drawn on to a tip; unknown if the tip is nowhere near it."""
    away = np.linalg.norm(shape - tip, axis=1)
    if not away.min() < 3 * reach:
        return np.full_like(shape, np.nan)
    return resample_shape(np.vstack([shape[: max(away.argmin(), 1)], tip]))
