"""The curves of one frame, each with both of its ends. Which end is the tip is decided later."""

from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.shape import resample_shape
from surgeme.vision.steady import Box
from surgeme.vision.tracking.curves import find_curves, weight
from surgeme.vision.tracking.ends import cover, locate_end
from surgeme.vision.tracking.ridges import Sight
from surgeme.vision.tracking.shots import Shot
from surgeme.vision.tracking.survey import Look

_KEPT = 3  # curves in a frame
_LEAST = 5.0  # the weight of a curve that is worth keeping


class Sighting(NamedTuple):
    """The arrays of two describe the first end and the last."""

    shape: Array  # in the frame's own pixels
    weight: float
    width: float
    clarity: Array  # the contrast at the end, in multiples of the floor
    sharpness: Array  # near 1 if the line stops at once, near 0 if it fades
    cover: Array  # above 1 if something lies over the scene there
    margin: Array  # px to the edge of what can be seen


def sightings(
    shot: Shot, box: Box, sight: Sight, look: Look, likely: Array
) -> tuple[list[Sighting], list[Array]]:
    """What `sight`, the part `box` of a shot, shows; also as curves in the view's coordinates."""
    corner = np.array(box[:2], float)
    found, curves = [], []
    for curve in find_curves(sight, look.width, likely - corner)[:_KEPT]:
        heft = weight(curve, sight.floor)
        if heft < max(_LEAST, 0.1 * found[0].weight if found else 0):
            break
        first, last = locate_end(sight, curve[::-1].copy()), locate_end(sight, curve)
        inner = curve[first.dropped : len(curve) - last.dropped, :2]
        line = np.concatenate([[first[:2]], inner, [last[:2]]])
        line[2:-2] = (line[1:-3] + 2 * line[2:-2] + line[3:-1]) / 4
        margin = np.minimum(line[[0, -1]], sight.frame.shape[::-1] - line[[0, -1]] - 1).min(axis=1)
        line = resample_shape(line + corner)
        width = float(curve[:, 2].mean())
        ends = np.array(
            [
                (
                    end.contrast / sight.floor,
                    end.sharpness,
                    cover(sight, end, look.width, look.contrast),
                )
                for end in (first, last)
            ]
        )
        shape = shot.pose.to_picture(line).astype(np.float32)
        found.append(Sighting(shape, heft, width, *ends.T, margin))
        curves.append(line)
    return found, curves
