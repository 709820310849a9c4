"""Wire that never moves, and so looks like part of the scene."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.background import without_lines
from surgeme.vision.tracking.curves import SURE, clear_of, find_curves, heading, through, weight
from surgeme.vision.tracking.march import march
from surgeme.vision.tracking.ridges import Sight
from surgeme.vision.tracking.sightings import Traits, describe
from surgeme.vision.tracking.survey import WIDTHS, Look

_AROUND = np.mgrid[-1:1.1:0.5, -1:1.1:0.5].reshape(2, -1).T  # a click is not exact


def resting_shafts(moving: Sequence[tuple[Sight, Array]], look: Look) -> list[Array]:
    """Lines into which the moving part of the wire runs on, the same in two frames or more."""
    onward = []
    for sight, curve in moving:
        alone = sight._replace(gain=0.0, floor=max(sight.floor, 0.3 * look.contrast))
        lines = []
        for facing in (curve, curve[::-1]):
            part = facing[: max(3, len(curve) - 2)]
            x, y, width, _ = part[-1]
            line = march(alone, x, y, heading(part), width, 2.0)
            if len(line) > 6 and np.median(line[:, 3]) > 0.5 * look.contrast:
                lines.append(line)
        onward.append(lines)
    shafts = []
    for k, lines in enumerate(onward):
        others = [line for j, rest in enumerate(onward) if j != k for line in rest]
        shafts += [a for a in lines if not all(clear_of(b, a[-3:], 1.0).all() for b in others)]
    return shafts


def line_at(picture: Array, point: Array) -> tuple[Look, Array] | None:
    """The clearest line from a point that a person has given."""
    best, most = None, 0.0
    for sign in (-1.0, 1.0):
        for width in WIDTHS:
            sight = _alone(picture, sign, width)
            for seed in point + width * _AROUND:
                curve = through(sight, seed, width)
                if len(curve) > 8 and (merit := curve[:, 3].sum()) > most:
                    best, most = (Look.of(curve, sign), curve), merit
    return best


def unmistakable_line(picture: Array) -> tuple[Look, Array] | None:
    """A line that can only be a wire: long, even and clear, from the border to a sharp free end."""
    best, most = None, 0.0
    for sign in (-1.0, 1.0):
        for width in WIDTHS[:2]:
            sight = _alone(picture, sign, width)
            sight = sight._replace(widest=1.5 * width)
            for curve in find_curves(sight, width):
                look = Look.of(curve, sign)
                ends = Traits(*describe(sight, curve, look.width, look.contrast).ends.T)
                free = ends.margin.argmax()
                thin, thick = np.quantile(curve[:, 2], [0.1, 0.9]) / look.width
                if (
                    len(curve) > 30
                    and ends.margin.min() < 3 * look.width < ends.margin[free] / 3
                    and thin > 0.7
                    and thick < min(1.2, 0.97 * sight.widest / look.width)
                    and np.quantile(curve[:, 3], 0.2) > 0.6 * look.contrast
                    and ends.sharpness[free] > 0.75
                    and ends.clarity[free] * sight.floor > 0.6 * look.contrast
                    and (merit := weight(curve, sight.floor)) > max(most, 3 * SURE)
                ):
                    best, most = (look, curve), merit
    return best


def _alone(picture: Array, sign: float, width: float) -> Sight:
    """A sight with no background, whose floor is above the picture's own texture."""
    return Look(sign, width).sight(picture, without_lines(picture, sign, width))._replace(gain=0.0)
