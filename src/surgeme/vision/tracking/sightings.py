"""The curves of one frame, each with both of its ends. Which end is the tip is decided later."""

from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.shape import resample_shape
from surgeme.vision.tracking.covers import disturbance
from surgeme.vision.tracking.curves import clear_of, weight
from surgeme.vision.tracking.ends import locate_end, runs_on
from surgeme.vision.tracking.ridges import Sight

_UNSURE = 0.3  # the sharpness of an end that touches a line, along which the wire may go on


class Sighting(NamedTuple):
    shape: Array
    weight: float
    ends: Array  # 2 × the fields of `Traits`, for the first end and the last


class Traits(NamedTuple):
    """Of one end, or of many."""

    width: Array
    clarity: Array  # the contrast there, in multiples of the floor
    sharpness: Array  # about 1 if the line stops at once, less if it fades out
    disturbance: Array  # of the scene around it, as a share of the wire's usual contrast
    cover: Array  # likewise, but not counting thin lines
    margin: Array  # px to the edge of what was searched


def describe(sight: Sight, curve: Array, width: float, contrast: float) -> Sighting:
    rows, columns = sight.frame.shape
    ends, traits = [], []
    for facing in (curve[::-1].copy(), curve):
        end = locate_end(sight, facing)
        margin = min(end.x, end.y, columns - 1 - end.x, rows - 1 - end.y)
        fine, broad = disturbance(sight, end, max(width, 3.0), facing) if margin > 1 else (0, 0)
        if end.width > 2.5 * width and end.width > 2 * np.median(
            curve[:, 2]
        ):  # the march has spread into a cover
            fine = broad = contrast
        sharpness = end.sharpness
        looped = len(facing) > 12 and not clear_of(facing[:-12], np.array([end[:2]]), 2.5)[0]
        if looped or runs_on(sight, end):
            sharpness = min(sharpness, _UNSURE)
        ends.append(end)
        clarity = end.contrast / sight.floor
        traits.append((end.width, clarity, sharpness, fine / contrast, broad / contrast, margin))
    first, last = ends
    inner = curve[first.dropped : len(curve) - last.dropped, :2]
    line = np.concatenate([[first[:2]], inner, [last[:2]]])
    line[2:-2] = (line[1:-3] + 2 * line[2:-2] + line[3:-1]) / 4
    return Sighting(resample_shape(line), weight(curve, sight.floor), np.array(traits, np.float32))
