"""The inside of the vessel from outlines or a threshold, and distances to its wall."""

from collections.abc import Sequence

import cv2
import numpy as np

from surgeme.core.scene import Point
from surgeme.core.types import Array

_SUBPIXEL_BITS = 4
_BLOCK = 256


def lumen_from_outlines(outlines: Sequence[Sequence[Point]], shape: tuple[int, ...]) -> Array:
    """The union of polygons, in a picture of `shape` (rows, columns)."""
    canvas = np.zeros(shape, dtype=np.uint8)
    for outline in outlines:
        corners = np.rint(np.clip(outline, -1e5, 1e5) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(canvas, [corners], (1,), shift=_SUBPIXEL_BITS)
    return canvas.astype(bool)


def lumen_outlines(lumen: Array) -> list[Array]:
    """The other way: a closed line of points round each part and each hole."""
    contours, _ = cv2.findContours(lumen.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [np.concatenate([line, line[:1]])[:, 0].astype(float) for line in contours]


def lumen_from_threshold(
    background: Array,
    threshold: float,
    wire: Array,
    region: Sequence[Point] = (),
    inside: str | None = None,
) -> Array:
    """The TAVI paper's lumen: one side of a grey level, within a region.

    `wire` holds places where the wire has been (k × 2), which tell the side if `inside` does not.
    """
    bright = cv2.medianBlur(background, 5) > threshold
    if inside is None:
        inside = "bright" if len(wire) and sample(bright, wire).mean() > 0.5 else "dark"
    lumen = bright if inside == "bright" else ~bright
    if len(region) == 2:
        (left, top), (right, bottom) = region
        region = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return np.asarray(lumen & lumen_from_outlines([region], lumen.shape) if region else lumen)


def distance_map(lumen: Array) -> Array:
    """Pixels from each place to the nearest pixel outside. The picture's edge is not a wall."""
    return cv2.distanceTransform(lumen.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def sample(picture: Array, points: Array) -> Array:
    """A picture's values at points (… × 2), between pixels too; NaN at a missing point."""
    if len(points) > _BLOCK and points.ndim > 2:  # an hour of shapes at once would take a gigabyte
        blocks = (points[first : first + _BLOCK] for first in range(0, len(points), _BLOCK))
        return np.concatenate([sample(picture, block) for block in blocks])
    last = np.array(picture.shape[::-1]) - 1
    place = np.clip(np.nan_to_num(points), 0, last)
    corner = place.astype(np.intp)
    (x0, y0), (x1, y1), (u, v) = (
        np.moveaxis(a, -1, 0) for a in (corner, np.minimum(corner + 1, last), place - corner)
    )
    upper = picture[y0, x0] * (1 - u) + picture[y0, x1] * u
    lower = picture[y1, x0] * (1 - u) + picture[y1, x1] * u
    return np.where(np.isfinite(points).all(axis=-1), upper * (1 - v) + lower * v, np.nan)
