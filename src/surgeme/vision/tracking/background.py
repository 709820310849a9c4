"""The scene without the wire, from frames that all show it."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from surgeme.core.types import Array

_LIGHT = 16  # px between the points at which the light is compared
_COVER = 5  # and at which a cover is looked for


def sharp(pictures: Sequence[Array]) -> Array:
    """Which pictures are not blurred by movement, which would wipe out the scene's own lines."""

    def detail(a: Array, b: Array, c: Array) -> float:
        return cv2.norm(cv2.addWeighted(a, 0.5, c, 0.5, 0), b)

    across = [detail(p[::6, :-4], p[::6, 2:-2], p[::6, 4:]) for p in pictures]
    down = [detail(p[:-4:6], p[2:-2:6], p[4::6]) for p in pictures]
    details = np.array([across, down]).T
    return (details >= 0.8 * np.quantile(details, 0.7, axis=0, method="lower")).all(axis=1)


def in_one_light(pictures: Sequence[Array], reference: Array | None = None) -> list[Array]:
    """Each picture under the light of `reference`, or of their median."""
    grid = (slice(_LIGHT // 2, None, _LIGHT),) * 2
    coarse = [picture[grid].copy() for picture in pictures]
    usual = median_of(coarse) if reference is None else reference[grid]
    relit = []
    for picture, own in zip(pictures, coarse, strict=True):
        change = cv2.blur(cv2.medianBlur(cv2.addWeighted(usual, 1, own, -1, 128), 5), (3, 3))
        relit.append(cv2.addWeighted(picture, 1, cv2.resize(change, picture.shape[::-1]), 1, -128))
    return relit


def uncover(
    pictures: Sequence[Array], lit: Sequence[Array], median: Array, width: float, contrast: float
) -> None:
    """Put the median into `lit` wherever something broad, such as a hand or a glare, differs."""
    pitch = max(_COVER, round(2 * width))
    grid = (slice(pitch // 2, None, pitch),) * 2
    usual = median[grid].copy()
    for picture, relit in zip(pictures, lit, strict=True):
        off = cv2.medianBlur(cv2.absdiff(relit[grid].copy(), usual), 5)
        light = cv2.medianBlur(cv2.absdiff(picture[grid].copy(), usual), 5)
        typical = [np.median(values[::4, ::4]) for values in (off, light)]
        covered = (
            (off > 2 + 2 * typical[0] + 0.07 * contrast) | (light > 6 + 3 * typical[1])
        ).view(np.uint8)
        if covered.any():
            covered = cv2.dilate(covered, np.ones((7, 7), np.uint8))
            cv2.copyTo(median, cv2.resize(covered, median.shape[::-1]), relit)


def median_of(pictures: Sequence[Array]) -> Array:
    """By Batcher's sorting network, which is far quicker than sorting each pixel's values."""
    order, count = [picture.copy() for picture in pictures], len(pictures)
    spare = np.empty_like(order[0])
    run = 1
    while run < count:
        step = run
        while step:
            for start in range(step % run, count - step, 2 * step):
                for i in range(start, min(start + step, count - step)):
                    if i // (2 * run) == (i + step) // (2 * run):
                        low, high = order[i], order[i + step]
                        order[i], spare = np.minimum(low, high, out=spare), low
                        np.maximum(low, high, out=high)
            step //= 2
        run *= 2
    return order[count // 2]


def without_lines(picture: Array, sign: float, width: float) -> Array:
    """With every line of up to this width filled in from its sides."""
    side = 2 * round(0.9 * width + 0.5) + 1
    operation = cv2.MORPH_OPEN if sign > 0 else cv2.MORPH_CLOSE
    return cv2.morphologyEx(picture, operation, np.ones((side, side), np.uint8))


def band(shape: tuple[int, ...], curves: Sequence[Array], widths: float) -> Array:
    """A mask of the pixels that these curves may darken or brighten."""
    mask = np.zeros(shape, np.uint8)
    for curve in curves:
        for start in range(0, len(curve) - 1, 4):
            part = curve[start : start + 5]
            line = np.rint(part[:, :2]).astype(np.int32)
            cv2.polylines(mask, [line], False, (255,), round(widths * part[:, 2].mean() + 2))
    return mask


def widest(curves: Sequence[Array]) -> float:
    """A catheter's width, if the wire runs in one."""
    return max(
        (float(np.sort(curve[:, 2])[int(0.8 * len(curve))]) for curve in curves), default=1.0
    )


def envelope(pictures: Sequence[Array], sign: float) -> Array:
    """For each pixel, the value that is least like the wire."""
    return reduce(np.minimum if sign > 0 else np.maximum, pictures)


def painted_out(picture: Array, lines: Sequence[Array], sign: float) -> Array:
    """Without these lines, which no picture is without; what crosses them is left alone."""
    depth = cv2.absdiff(picture, without_lines(picture, sign, widest(lines)))
    contrast = np.quantile(np.concatenate(lines)[:, 3], 0.8)
    most = cv2.blur(band(picture.shape, lines, 1.0), (3, 3))
    depth = np.minimum(depth, cv2.convertScaleAbs(most, alpha=1.3 * contrast / 255))
    return cv2.subtract(picture, depth) if sign > 0 else cv2.add(picture, depth)


def cleared(
    median: Array, witnesses: Sequence[Array], curves: Sequence[Array], sign: float, noise: float
) -> Array:
    """`median`, but under these curves the mean of the witnesses that do not show the wire."""
    at = np.flatnonzero(band(median.shape, curves, 2.0) > 0)
    values = np.float32(sign) * np.array([picture.ravel()[at] for picture in witnesses])
    clear = values <= values.min(axis=0) + noise
    mean = (values * clear).sum(axis=0) / clear.sum(axis=0)
    # A witness may only fill a line in. One that is brighter all round shows a glare.
    filled = without_lines(median, sign, 1.5 * widest(curves)).ravel()[at]
    mean = np.maximum(mean, sign * filled - noise / 3)
    changed = sign * median.ravel()[at] > mean + noise / 3
    picture = median.copy()
    picture.ravel()[at[changed]] = np.rint(sign * mean[changed])
    return picture
