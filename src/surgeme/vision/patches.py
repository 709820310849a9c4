"""Small textured squares of one picture, and where they are in another."""

import cv2
import numba
import numpy as np

from surgeme.core.types import Array

SIDE = 16  # of a patch, in pixels of the reduced picture
_CELLS = 130  # about this many patches, spread evenly
_LEAST = 14  # patches
# A median filter that removes lines; the share of the picture that must keep some texture, which
# is more if an instrument could supply it; and by how much that texture must exceed the noise's.
_TEXTURES = ((7, 0.5, 1), (1, 0.5, 20), (19, 0.0, 2))
_LIKENESS = 0.7  # the correlation of a patch that is found


class Patches:
    """Matching ignores each patch's brightness and contrast, so changing light moves nothing."""

    def __init__(self, grey: Array, mask: Array | None = None) -> None:
        self.halvings = max(int(max(grey.shape) > 360), int(np.log2(max(grey.shape) / 360)), 0)
        self.scale = 2**self.halvings
        self.picture = self.reduce(grey)
        inside = None if mask is None else self.reduce(mask) > 127
        corners = _anchors(self.picture, inside)
        self.points = (corners + SIDE / 2) * self.scale - 0.5  # centres, in full-size pixels
        squares = [self.picture[y - 1 : y + SIDE + 1, x - 1 : x + SIDE + 1] for x, y in corners]
        framed = np.array(squares, np.float32).reshape(-1, SIDE + 2, SIDE + 2)
        self._filters, self.certainty = _filters(framed)
        self._contrast = framed[:, 1:-1, 1:-1].std(axis=(1, 2)) * SIDE

    def __len__(self) -> int:
        return len(self.points)

    def reduce(self, grey: Array) -> Array:
        for _ in range(self.halvings):
            even = grey[: grey.shape[0] & ~1, : grey.shape[1] & ~1]
            grey = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cv2.blur(grey, (3, 3))

    def find(self, reduced: Array, guess: Array) -> tuple[Array, Array]:
        """Each patch's centre near `guess`, and its gain in contrast: 0 if it is not there."""
        corners = (guess + 0.5) / self.scale - SIDE / 2
        contrast = _match(reduced, self._filters, corners)
        return (corners + SIDE / 2) * self.scale - 0.5, contrast / self._contrast


def _anchors(picture: Array, inside: Array | None) -> Array:
    """The patches' top-left corners; none if they might all lie on the instrument itself."""
    if min(picture.shape) >= 2 * SIDE:
        for size, least, times in _TEXTURES:
            corners, share = _textured(picture, cv2.medianBlur(picture, size), inside, times)
            if share >= least and len(corners) >= _LEAST:
                return np.array(corners)
    return np.empty((0, 2), int)


def _textured(
    picture: Array, solid: Array, inside: Array | None, times: float
) -> tuple[list, float]:
    """The best patch of each cell in which `solid` shows more than noise; and their share."""
    texture = _texture(solid)
    texture[texture < 0.2 * _texture(picture)] = 0  # most of what is there may be the wire
    margin = SIDE // 2 + 2
    texture = np.where(True if inside is None else inside, texture, 0)
    texture = texture[margin:-margin, margin:-margin]
    noise = np.median(cv2.absdiff(picture[::2, 3:], picture[::2, :-3])[:, ::4]) + 0.5
    area = texture.size if inside is None else max(inside.sum(), 1)
    cell = max(SIDE // 2, int(np.sqrt(area / _CELLS)))
    corners = []
    for y in range(0, texture.shape[0], cell):
        for x in range(0, texture.shape[1], cell):
            _, best, _, at = cv2.minMaxLoc(texture[y : y + cell, x : x + cell])
            if best > times * (0.07 + (0.2 * noise) ** 2):
                corners.append((x + at[0] + 2, y + at[1] + 2))
    return corners, len(corners) * cell**2 / area


def _texture(picture: Array) -> Array:
    """The variance of the slope around each pixel: a plain ramp of light cannot be located."""
    window = (SIDE - 4, SIDE - 4)
    slopes = (cv2.Sobel(picture, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return np.add(*(cv2.blur(g * g, window) - cv2.blur(g, window) ** 2 for g in slopes))


def _filters(framed: Array) -> tuple[Array, Array]:
    """Per patch, its unit pattern and two filters that give a shift (Lucas–Kanade).

    Also a 2 × 2 weight for that shift: a patch on a straight edge says nothing along the edge.
    """
    count, size = len(framed), SIDE * SIDE
    pattern = framed[:, 1:-1, 1:-1].reshape(count, 1, size)
    pattern = pattern - pattern.mean(axis=2, keepdims=True)
    norm = np.linalg.norm(pattern, axis=2, keepdims=True) + 1e-6
    pattern /= norm
    slopes = [
        framed[:, 1:-1, 2:] - framed[:, 1:-1, :-2],
        framed[:, 2:, 1:-1] - framed[:, :-2, 1:-1],
    ]
    slope = np.stack(slopes, axis=1).reshape(count, 2, size) / (2 * norm)
    slope -= slope.mean(axis=2, keepdims=True)
    slope -= slope @ pattern.swapaxes(1, 2) * pattern
    hessian = slope @ slope.swapaxes(1, 2)
    total = np.trace(hessian, axis1=1, axis2=2)[:, None, None] + 1e-9
    shift = np.linalg.solve(hessian + 0.03 * total * np.eye(2), slope)
    return np.concatenate([pattern, shift], axis=1).astype(np.float32), hessian / total


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
def _match(picture: Array, filters: Array, corners: Array) -> Array:
    """Move each of `corners` on to its patch, in place, and give the contrast found there."""
    contrast = np.zeros(len(corners))
    seen = np.empty(SIDE * SIDE, np.float32)
    for k in range(len(corners)):
        for _ in range(6):
            x, y = corners[k, 0], corners[k, 1]
            if not (0 <= x < picture.shape[1] - SIDE and 0 <= y < picture.shape[0] - SIDE):
                contrast[k] = 0
                break
            left, top = int(x), int(y)
            u, v = np.float32(x - left), np.float32(y - top)
            for j in range(SIDE):
                upper, lower = picture[top + j, left:], picture[top + j + 1, left:]
                for i in range(SIDE):
                    a, b = np.float32(upper[i]), np.float32(upper[i + 1])
                    c, d = np.float32(lower[i]), np.float32(lower[i + 1])
                    seen[j * SIDE + i] = a + u * (b - a) + v * (c - a + u * (d - c - b + a))
            total = squares = gain = dx = dy = np.float32(0)
            for i in range(SIDE * SIDE):
                value = seen[i] - seen[0]
                total += value
                squares += value * value
                gain += value * filters[k, 0, i]
                dx += value * filters[k, 1, i]
                dy += value * filters[k, 2, i]
            likeness = gain / np.sqrt(np.maximum(squares - total * total / SIDE**2, 1.0))
            contrast[k] = gain if likeness > _LIKENESS else 0
            if likeness < 0.2:
                break
            corners[k, 0] -= dx / gain
            corners[k, 1] -= dy / gain
            if abs(dx) + abs(dy) < 0.1 * gain:
                break
    return contrast
