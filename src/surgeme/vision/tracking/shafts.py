"""The part of a wire that never moves, and so looks like part of the scene."""

from collections.abc import Sequence

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking.curves import distances, find_curves, heading
from surgeme.vision.tracking.ridges import march
from surgeme.vision.tracking.survey import Look


def resting_shafts(frames: Sequence[Array], background: Array, look: Look) -> list[Array]:
    """Lines of the background into which the moving wire runs on, in more than one frame."""
    onward = []
    for frame in frames:
        sight = look.sight(frame, background)
        alone = sight._replace(gain=0.0, floor=max(sight.floor, 0.3 * look.contrast))
        for curve in find_curves(sight, look.width)[:1]:
            lines = []
            for part in (curve, curve[::-1]):
                part = part[: max(3, len(part) - 2)]
                x, y, width, _ = part[-1]
                line = march(alone, x, y, heading(part), width, 2.0)
                if len(line) > 6 and np.median(line[:, 3]) > 0.5 * look.contrast:
                    lines.append(line)
            onward.append(lines)
    shafts = []
    for k, lines in enumerate(onward):
        others = [line for j, rest in enumerate(onward) if j != k for line in rest]
        for line in lines:
            if any(distances(line[-3:], other).min() < look.width for other in others):
                shafts.append(line)
    return shafts
