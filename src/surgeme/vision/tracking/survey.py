"""What the wire looks like in this video: dark or bright, how wide, and how clear."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.curves import SURE, find_curves, weight
from surgeme.vision.tracking.ridges import LONG, Sight, rays

WIDTHS = (3.0, 7.0, 16.0)  # px; a march adapts from the nearest of these
STRICT = 9.0  # a doubt with which only lines that the frame itself shows are found
_FAINTEST = 2.0  # grey levels; compression alone leaves lines as clear as this
_NOISY = 4.8  # a wire with less contrast than so many floors needs long rays
_RAYS = np.random.default_rng(0).random((600, 3))


class Look(NamedTuple):
    sign: float  # 1 for a bright wire, -1 for a dark one
    width: float
    contrast: float = 0.0

    @classmethod
    def of(cls, steps: Array, sign: float) -> Look:
        clearer = steps[steps[:, 3] >= np.median(steps[:, 3])]
        return cls(sign, *np.median(clearer[:, 2:], axis=0).tolist())

    def sight(self, frame: Array, background: Array, doubt: float = 0.25) -> Sight:
        """With a floor that is measured on these two pictures."""
        plain = Sight(frame, background, self.sign, 1.0, 0.0, 0.0, 3.5 * self.width + 2)
        floor = self._noise(plain)
        if 0 < self.contrast < _NOISY * floor:
            plain = plain._replace(reach=LONG)
            floor = self._noise(plain)
        return plain._replace(doubt=doubt, noise=floor, floor=max(floor, 0.1 * self.contrast))

    def _noise(self, sight: Sight) -> float:
        """The evidence that about one ray in ten thousand has by chance."""
        rows, columns = sight.frame.shape
        evidence = rays(sight, _RAYS * (columns, rows, 2 * np.pi), self.width)
        # A black border has no noise, and must not make the rest seem quiet.
        lively = np.sort(evidence[evidence != 0] if evidence.any() else evidence)
        middle, high = lively[len(lively) // 2], lively[int(0.9 * len(lively))]
        return float(max(middle + 3.0 * (high - middle), _FAINTEST))


def survey(
    frames: Sequence[Array], darkest: Array, brightest: Array, near: Array | None
) -> Look | None:
    """The look of the clearest line that the frames have and an envelope of the scene has not.

    Lines that pass `near` a point count for more.
    """
    best, most = None, 0.0
    for sign, background in ((-1.0, brightest), (1.0, darkest)):
        for width in WIDTHS:
            found, amount = [], 0.0
            for frame in frames:
                sight = Look(sign, width).sight(frame, background, STRICT)
                curves = [c for c in find_curves(sight, width) if weight(c, sight.floor) > SURE]
                if curves:
                    found.append(max(curves, key=lambda curve: _amount(curve, near)))
                    amount += _amount(found[-1], near)
            if amount > most:
                best, most = Look.of(np.concatenate(found), sign), amount
    return best


def _amount(curve: Array, near: Array | None) -> float:
    away = 0.0 if near is None else np.linalg.norm(curve[:, :2] - near, axis=1).min()
    return float(np.sqrt(curve[:, 2]) @ curve[:, 3]) / (1 + (away / 40) ** 2)
