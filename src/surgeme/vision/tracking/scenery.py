"""What is known about one view, and the search of a frame against it."""

from collections.abc import Sequence

import cv2
import numpy as np

from surgeme.core.types import Array
from surgeme.vision.steady import Box
from surgeme.vision.tracking import background
from surgeme.vision.tracking.shafts import resting_shafts
from surgeme.vision.tracking.shots import Shot
from surgeme.vision.tracking.sightings import Sighting, sightings
from surgeme.vision.tracking.survey import Look, survey

_SAMPLES = 13  # frames in a background, at most
_PROBES = 4  # of those, the frames that are searched while learning
_MARGIN = 40  # px searched around the last curves; a wire that leaves them is searched for anew
_SWEEP = 16  # frames between searches of the whole picture


class Scenery:
    def __init__(self, bounds: Box, empty: Array | None, look: Look | None) -> None:
        self.bounds, self.empty, self.look = bounds, empty, look
        self.picture: Array | None = None  # the view without the wire
        self._samples: dict[int, Array] = {}
        self._curves: list[Array] = []  # the latest that were seen
        self._seen = self._missed = 0

    def learn(self, shots: Sequence[Shot]) -> None:
        """Renew the background from these shots; and the wire's look, if that finds little."""
        samples = self._sample(shots)
        order = background.ranked(samples)
        probes = [
            samples[i]
            for i in np.unique(np.linspace(0, len(samples) - 1, _PROBES).round().astype(int))
        ]
        empty = None if self.empty is None else background.relit(self.empty, samples[0])[0]
        if self.look is None or self._missed > self._seen:
            envelope = (order[0], order[-1]) if empty is None else (empty, empty)
            self.look = (
                survey([self._inside(p) for p in probes], *map(self._inside, envelope)) or self.look
            )
        self._seen = self._missed = 0
        if self.look is None:
            self.picture = order[len(order) // 2]
            return
        sign, width, contrast = self.look
        floor = self.look.sight(
            probes[-1], order[len(order) // 2] if empty is None else empty
        ).floor
        picture = background.clear_parked(order, sign, width, max(1.5 * floor, 0.2 * contrast))
        if empty is not None:
            picture = empty
        elif self.picture is not None and self._curves:
            under = background.band(picture.shape, self._curves, width)
            earlier = background.relit(self.picture, picture)[0]
            cv2.copyTo(earlier, under & (background.excess(picture, earlier, sign) > 1), picture)
        if empty is None:
            shafts = resting_shafts(probes, picture, self.look)
            under = background.band(picture.shape, shafts, width)
            cv2.copyTo(background.without_lines(picture, sign, width), under, picture)
        self.picture = picture
        self._sight = self.look.sight(self._inside(probes[-1]), self._inside(picture))

    def search(self, shot: Shot) -> list[Sighting]:
        if self.look is None or not shot.matched:
            return []
        whole = _overlap(self.bounds, shot.pose.in_view())
        found: list[Sighting] = []
        if self._curves and shot.number % _SWEEP:
            points = np.concatenate(self._curves)
            margin = _MARGIN + 6 * self.look.width
            low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
            box = _overlap(whole, (int(low[0]), int(low[1]), int(high[0]), int(high[1])))
            found, curves = self._search(shot, box)
            if found and _cut_short(np.concatenate(curves), box, whole, 12 * self.look.width):
                found = []
        if not found:
            found, curves = self._search(shot, whole)
        self._curves = curves or self._curves
        self._seen, self._missed = self._seen + bool(found), self._missed + (not found)
        return found

    def _search(self, shot: Shot, box: Box) -> tuple[list[Sighting], list[Array]]:
        assert self.look is not None and self.picture is not None
        left, top, right, bottom = box
        if min(right - left, bottom - top) < 4 * self.look.width:
            return [], []
        known = np.ascontiguousarray(self.picture[top:bottom, left:right])
        sight = self._sight._replace(frame=shot.steady(box), background=known, gain=shot.gain)
        likely = self._curves[0][4::8] if self._curves else np.empty((0, 2))
        return sightings(shot, box, sight, self.look, likely)

    def _inside(self, picture: Array) -> Array:
        left, top, right, bottom = self.bounds
        return np.ascontiguousarray(picture[top:bottom, left:right])

    def _sample(self, shots: Sequence[Shot]) -> list[Array]:
        """Evenly spread frames, steadied and under one light."""
        shots = [shot for shot in shots if shot.matched] or shots
        chosen = shots[::-1][:: -(-len(shots) // _SAMPLES)][::-1]
        pictures = [cv2.convertScaleAbs(shot.steady(), alpha=1 / shot.gain) for shot in chosen]
        reference = background.ranked([p[4::8, 4::8].copy() for p in pictures])[len(pictures) // 2]
        reference = cv2.resize(reference, None, fx=8, fy=8, interpolation=cv2.INTER_NEAREST)
        reference = cv2.copyMakeBorder(reference, 0, 8, 0, 8, cv2.BORDER_REPLICATE)[
            : pictures[0].shape[0], : pictures[0].shape[1]
        ]
        return [background.relit(p, reference)[0] for p in pictures]


def _overlap(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def _cut_short(points: Array, box: Box, whole: Box, margin: float) -> bool:
    """Whether points come near a side of `box` beyond which there is more to see."""
    room = np.concatenate([points.min(axis=0) - box[:2], box[2:] - points.max(axis=0)])
    return bool(((room < min(margin, _MARGIN)) & np.not_equal(box, whole)).any())
