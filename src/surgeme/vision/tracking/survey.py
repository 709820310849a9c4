"""What the wire looks like in this video: dark or bright, how wide, and how clear."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.curves import find_curves, weight
from surgeme.vision.tracking.ridges import Sight, rays

_WIDTHS = (3.0, 7.0, 15.0)  # px; a march adapts from the nearest of these
_FAINTEST = 2.0  # grey levels; compression alone leaves lines as clear as this
_LEAST = 14.0  # the weight of a curve that is surely no accident
_RAYS = np.random.default_rng(0).random((600, 3))


class Look(NamedTuple):
    sign: float  # 1 for a bright wire, -1 for a dark one
    width: float
    contrast: float = 0.0

    def sight(self, frame: Array, background: Array, doubt: float = 0.25) -> Sight:
        """With a floor that is measured on these two pictures."""
        plain = Sight(frame, background, self.sign, 1.0, 0.0, 0.0, 2.0)
        starts = _RAYS * (frame.shape[1], frame.shape[0], 2 * np.pi)
        middle, high = np.sort(rays(plain, starts, self.width))[[300, 540]]
        floor = max(middle + 3.0 * (high - middle), _FAINTEST, 0.1 * self.contrast)
        return plain._replace(doubt=doubt, floor=float(floor))


def survey(frames: Sequence[Array], darkest: Array, brightest: Array) -> Look | None:
    """The look of the clearest line that the frames have and an envelope of the scene has not."""
    best, most = None, 0.0
    for sign, background in ((-1.0, brightest), (1.0, darkest)):
        for width in _WIDTHS:
            found = []
            for frame in frames:
                sight = Look(sign, width).sight(frame, background, doubt=9.0)
                found += [
                    c for c in find_curves(sight, width)[:1] if weight(c, sight.floor) > _LEAST
                ]
            if not found:
                continue
            steps = np.concatenate(found)
            amount = float(np.sqrt(steps[:, 2]) @ steps[:, 3])
            if amount > most:
                best, most = look_of(steps, sign), amount
    return best


def look_of(steps: Array, sign: float) -> Look:
    clearer = steps[steps[:, 3] >= np.median(steps[:, 3])]
    return Look(sign, *np.median(clearer[:, 2:], axis=0).tolist())
