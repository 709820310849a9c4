"""Wire shapes that a person drew, put in the place of the tracker's."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from surgeme.core.track import Track
from surgeme.core.types import Array
from surgeme.vision.shape import resample_shape


def with_shapes(track: Track, lines: Mapping[int, Array]) -> Track:
    """Lines may be drawn from either end: the one nearer the tracked tip is taken as the tip."""
    if not lines:
        return track
    shapes, seen = track.shape.copy(), np.flatnonzero(~np.isnan(track.tip[:, 0]))
    for frame, line in lines.items():
        shape = resample_shape(line)
        if len(seen):
            tip = track.tip[seen[np.abs(seen - frame).argmin()]]
            first, last = np.linalg.norm(shape[[0, -1]] - tip, axis=1)
            shape = shape[::-1] if first < last else shape
        shapes[frame] = shape
    return replace(track, shape=shapes)
