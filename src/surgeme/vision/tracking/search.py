"""The search of each frame against its view's scenery."""

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.steady import Box
from surgeme.vision.tracking.curves import find_curves, weight
from surgeme.vision.tracking.scenery import Scenery
from surgeme.vision.tracking.shots import Shot, overlap
from surgeme.vision.tracking.sightings import Sighting, describe

_KEPT = 3  # curves in a frame
_LEAST = 5.0  # the weight of a curve that is worth keeping
_ROOM = 8  # wire widths that must be searched beyond a curve's ends
_MOVE = 30  # px allowed for movement; a wire that goes further is searched for anew
_SWEEP = 16  # frames between searches of the whole picture


class Search:
    """To save time, it looks around the latest curves first."""

    def __init__(self, scenery: Scenery) -> None:
        self.scenery = scenery
        self._latest: list[Array] = []  # curves in the view's coordinates
        self._box: Box | None = None

    def __call__(self, shot: Shot) -> list[Sighting]:
        """With shapes in the frame's own pixels."""
        if not (self.scenery.look and self.scenery.sight and shot.matched):
            return []
        whole, room = shot.in_view(), _ROOM * self.scenery.look.width
        found: list[Sighting] = []
        if self._box and shot.number % _SWEEP:
            box = overlap(whole, self._box)
            found, curves = self._within(shot, box)
            if found and (needed := overlap(whole, _around(curves, room))) != overlap(needed, box):
                found = []
        if not found:
            found, curves = self._within(shot, whole)
        self._latest = curves or self._latest
        self._box = _around(curves, room + _MOVE) if found else None
        return found

    def _within(self, shot: Shot, box: Box) -> tuple[list[Sighting], list[Array]]:
        look, sight = self.scenery.look, self.scenery.sight
        assert look and sight
        left, top, right, bottom = box
        if min(right - left, bottom - top) < 4 * look.width:
            return [], []
        known = np.ascontiguousarray(self.scenery.picture[top:bottom, left:right])
        sight = sight._replace(frame=shot.steady(box), background=known, gain=shot.gain)
        if shot.pose.still and self.scenery.empty is None:
            sight = sight._replace(doubt=sight.doubt / 2)  # edges cancel well with a fixed camera
        corner = np.array([left, top, 0.0, 0.0])
        likely = self._latest[0][4::8] - corner if self._latest else None
        found: list[Sighting] = []
        curves = []
        for curve in find_curves(sight, look.width, likely)[:_KEPT]:
            if weight(curve, sight.floor) < max(_LEAST, 0.1 * found[0].weight if found else 0):
                break
            seen = describe(sight, curve, look.width, look.contrast)
            found.append(seen._replace(shape=shot.to_picture(seen.shape + corner[:2]).astype("f4")))
            curves.append(curve + corner)
        return found, curves


def _around(curves: list[Array], margin: float) -> Box:
    x, y = np.concatenate(curves)[:, :2].T
    return (
        int(x.min() - margin),
        int(y.min() - margin),
        int(x.max() + margin),
        int(y.max() + margin),
    )
