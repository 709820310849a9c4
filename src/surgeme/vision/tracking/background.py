"""The scene without the wire, from frames that all show it."""

from collections.abc import Sequence

import cv2
import numpy as np

from surgeme.core.types import Array

_COARSE = 8  # px between the points at which the light is compared


def relit(picture: Array, reference: Array) -> tuple[Array, Array]:
    """`picture` under the light of `reference`; and, coarsely, by how much that changed it."""
    own, other = (p[_COARSE // 2 :: _COARSE, _COARSE // 2 :: _COARSE] for p in (picture, reference))
    change = cv2.medianBlur(np.subtract(other, own, dtype=np.int16), 5)
    full = cv2.resize(cv2.blur(change, (3, 3)), picture.shape[::-1])
    return cv2.add(picture, full, dtype=cv2.CV_8U), change


def ranked(pictures: Sequence[Array]) -> list[Array]:
    """The darkest value of each pixel, the next darkest, and so on (Batcher's sorting network)."""
    order, count = list(pictures), len(pictures)
    run = 1
    while run < count:
        step = run
        while step:
            for start in range(step % run, count - step, 2 * step):
                for i in range(start, min(start + step, count - step)):
                    if i // (2 * run) == (i + step) // (2 * run):
                        pair = order[i], order[i + step]
                        order[i], order[i + step] = cv2.min(*pair), cv2.max(*pair)
            step //= 2
        run *= 2
    return order


def without_lines(picture: Array, sign: float, width: float) -> Array:
    """With every line of about this width filled in from its sides."""
    side = 2 * round(0.9 * width + 0.5) + 1
    operation = cv2.MORPH_OPEN if sign > 0 else cv2.MORPH_CLOSE
    return cv2.morphologyEx(picture, operation, np.ones((side, side), np.uint8))


def excess(picture: Array, other: Array, sign: float) -> Array:
    """By how much `picture` is more like the wire than `other` is; 0 where it is not."""
    return cv2.subtract(picture, other) if sign > 0 else cv2.subtract(other, picture)


def band(shape: tuple[int, ...], curves: Sequence[Array], width: float) -> Array:
    """A mask of the pixels that these curves may darken or brighten."""
    lines = [np.rint(curve[:, :2]).astype(np.int32) for curve in curves]
    return cv2.polylines(np.zeros(shape, np.uint8), lines, False, (255,), round(2 * width + 2))


def clear_parked(order: Sequence[Array], sign: float, width: float, least: float) -> Array:
    """The median of `ranked` frames, but without lines that some of the frames do not have.

    A parked wire is in the median. Blur only weakens a line, so most of it must be gone.
    """
    order = order[::-1] if sign < 0 else order
    median, witness = order[len(order) // 2].copy(), order[len(order) > 6]
    depth = excess(median, without_lines(median, sign, width), sign)
    gone = cv2.min(excess(median, witness, sign), depth)
    parked = (gone > least) & (gone > depth >> 1)
    reach = 2 * round(width / 2) + 1
    at = np.flatnonzero(cv2.dilate(parked.view(np.uint8), np.ones((reach, reach), np.uint8)))
    values = np.array([picture.ravel()[at] for picture in order], np.float32)
    clear = np.abs(values - witness.ravel()[at]) <= least
    median.ravel()[at] = np.rint((values * clear).sum(axis=0) / clear.sum(axis=0))
    return median
