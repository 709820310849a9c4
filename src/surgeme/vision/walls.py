"""Finding the vessel's walls in a picture, with no help but where the wire has been."""

import cv2
import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.types import Array
from surgeme.vision.lumen import distance_map, sample

_SEARCH_SIDE = 400  # pixels; grey levels are tried on a picture no larger than this
_HOLDS_WIRE = 0.85  # the share of the wire's places that a lumen must hold
_ELONGATION = 9.0  # area over the square of the widest radius: a disc has 3.1, a square 4
_MAX_AREA = 0.55
_WALLED = 0.75  # the share of the outline that must lie off the picture's edge
_THREAD = 0.3  # of the width of the lumen around the wire
_CLEAR_WALL = 0.85  # the share of the outline that must be a step in brightness


def auto_lumen(background: Array, wire: Array, width: float) -> Array:
    """The tube, darker or brighter than its surroundings, that holds the points of `wire`.

    Each grey level gives a candidate. The one kept has the strongest step along its outline, and
    only if nearly all of that outline is a step: a leak into the surroundings ends in none.
    """
    if not len(wire):
        raise Unmeasurable("`auto` finds the lumen from the wire, and no wire was seen")
    # The median takes out noise and whatever is left of a wire that stood still.
    clean = cv2.medianBlur(background, min(2 * round(1.2 * width) + 1, 41))
    scale = min(1.0, _SEARCH_SIDE / max(clean.shape))
    small = cv2.resize(clean, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    places = (wire + 0.5) * scale - 0.5
    found = [(*_best_tube(side, places), sign) for sign, side in ((1, small), (-1, 255 - small))]
    step, tube, sign = max(found, key=lambda candidate: candidate[0])
    if not step:
        raise Unmeasurable(
            "`auto` sees no clear vessel walls around the wire, as in a transparent phantom or "
            "among overlapping vessels. Give a lumen mask: paint the lumen white and the rest "
            "black, on the picture from `surgeme track --save-scene`"
        )
    rough = cv2.resize(tube.astype(np.float32), clean.shape[::-1]) > 0.5
    return _sharpen(sign * clean.astype(np.float32), rough, round(2 / scale))


def _best_tube(grey: Array, wire: Array) -> tuple[float, Array]:
    """The best dark tube and the step at its wall, which is 0 if there is none."""
    best = 0.0, np.zeros(grey.shape, dtype=bool)
    floor = int(np.quantile(sample(grey, wire), _HOLDS_WIRE))
    roughness = float(np.median(np.abs(grey - cv2.blur(grey.astype(np.float32), (9, 9)))))
    for level in np.unique(np.linspace(floor + 1, grey.max(), 32).astype(int)):
        tube = _around_wire(grey <= level, wire)
        if tube.mean() > _MAX_AREA:
            break
        if sample(tube, wire).mean() < _HOLDS_WIRE or not _elongated(tube):
            continue
        steps = _wall_steps(grey, tube)
        contrast = float(np.median(grey[_band(tube, 3) & ~tube]) - np.median(grey[tube]))
        weak = float(np.quantile(steps, 1 - _CLEAR_WALL))
        # A leak that reaches the edge of the picture shows no weak step, but no wall either.
        edge = tube[[0, -1]].sum() + tube[:, [0, -1]].sum()
        walled = len(steps) / (len(steps) + edge)
        if walled > _WALLED and weak > max(0.5 * contrast, 8 * roughness, 8):
            best = max(best, (weak * walled**2, tube), key=lambda candidate: candidate[0])
    return best


def _around_wire(dark: Array, wire: Array) -> Array:
    """The dark part that the wire runs in, without specks of glare or threads to other parts."""
    radius = float(np.quantile(sample(distance_map(np.pad(dark, 1)), wire + 1), 0.9))
    solid = cv2.morphologyEx(
        dark.astype(np.uint8), cv2.MORPH_OPEN, _disc(max(round(_THREAD * radius), 1)),
        borderType=cv2.BORDER_CONSTANT, borderValue=(0,),
    )  # fmt: skip
    # A thread that the wire enters is a small branch, unless it is the picture's dark margin.
    _, threads = cv2.connectedComponents((dark > solid).astype(np.uint8), connectivity=4)
    margin = np.concatenate([threads[0], threads[-1], threads[:, 0], threads[:, -1]])
    threads[np.isin(threads, margin)] = 0
    joined = (solid > 0) | _holding(threads, wire, 0)
    tube = _holding(cv2.connectedComponents(joined.astype(np.uint8), connectivity=4)[1], wire, 0.05)
    _, holes, stats, _ = cv2.connectedComponentsWithStats((~tube).astype(np.uint8))
    return np.asarray(tube | np.take(stats[:, cv2.CC_STAT_AREA] < radius**2, holes.astype(int)))


def _holding(parts: Array, wire: Array, share: float) -> Array:
    """The numbered parts of a picture that hold more than a share of the wire's places."""
    x, y = np.clip(np.rint(wire), 0, np.array(parts.shape[::-1]) - 1).astype(int).T
    holds = np.bincount(parts[y, x], minlength=parts.max() + 1) > share * len(wire)
    holds[0] = False
    return np.asarray(holds[parts])


def _elongated(tube: Array) -> bool:
    return bool(tube.sum() > _ELONGATION * distance_map(np.pad(tube, 1)).max() ** 2)


def _wall_steps(grey: Array, tube: Array) -> Array:
    """How much brighter it is just outside than just inside, all along the outline."""
    outside, inside = _local_means(grey.astype(np.float32), tube, 2)
    return np.asarray((outside - inside)[tube & _band(tube, 1)])


def _sharpen(grey: Array, rough: Array, reach: int) -> Array:
    """Move the wall to half way between the local inside and outside, whatever the lighting."""
    outside, inside = _local_means(grey, rough, reach)
    fine = np.where(_band(rough, reach), grey < (outside + inside) / 2, rough)
    return np.asarray(cv2.medianBlur(fine.astype(np.uint8), 5) > 0)


def _local_means(grey: Array, tube: Array, reach: int) -> tuple[Array, Array]:
    """The brightness outside and inside the nearby wall, leaving out the blur of the wall."""
    clear, window = ~_band(tube, max(reach // 2, 1)), (4 * reach + 1,) * 2

    def mean(side: Array) -> Array:
        weight = (side & clear) + np.float32(1e-3) * side + np.float32(1e-6)
        return np.asarray(cv2.blur(grey * weight, window) / cv2.blur(weight, window))

    return mean(~tube), mean(tube)


def _band(tube: Array, reach: int) -> Array:
    return cv2.morphologyEx(tube.astype(np.uint8), cv2.MORPH_GRADIENT, _disc(reach)) > 0


def _disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
