"""Pictures of a simulated wire in its phantom."""

import cv2
import numpy as np

from surgeme.core.types import Array
from surgeme.simulate.phantom import Phantom

_EDGE = 1.5  # pixels over which an edge blurs
_BITS, _BLOCK = 16, 8


def empty_picture(phantom: Phantom, bright: bool) -> Array:
    """The phantom over uneven tissue, with ribs and markers for a stabiliser to hold on to."""
    rng = np.random.default_rng(0)
    height, width = phantom.clearance.shape
    y, x = np.mgrid[:height, :width] * phantom.pixel_size

    def mottle(cells: int) -> Array:
        coarse = rng.standard_normal((cells, cells))
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)

    ribs = np.clip(3 * np.sin((y + 0.004 * (x - 90) ** 2) / 5.5) - 1.5, 0, 1)
    inside = np.clip(phantom.clearance / _EDGE + 0.5, 0, 1)
    picture = 200 + 4 * mottle(5) + 2 * mottle(48) - 9 * ribs - 55 * inside
    for across, down in ((14, 24), (146, 16), (18, 140), (100, 136), (168, 140)):
        marker = np.maximum(np.abs(x - across), np.abs(y - down)) < 2.5
        picture[marker & (phantom.clearance < -4)] = 90
    return np.asarray(255 - picture if bright else picture, dtype=np.float32)


def wire_cover(shape: tuple[int, ...], points: Array, width: float) -> tuple[Array, Array]:
    """The flat indices of pixels near a wire, and the share of each that it covers.

    The wire is cut square at its last point, so the cover there is one half.
    """
    starts, steps = points[:-1], np.diff(points, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    reach = int(np.ceil(width / 2 + _EDGE / 2 + lengths.max() / 2))
    offsets = np.arange(-reach, reach + 1)
    middle = np.rint(starts + steps / 2).astype(int)
    x, y = middle[:, 0, None, None] + offsets, middle[:, 1, None, None] + offsets[:, None]
    dx, dy = x - starts[:, 0, None, None], y - starts[:, 1, None, None]
    ux, uy = (steps / lengths[:, None]).T[:, :, None, None]
    along = dx * ux + dy * uy
    beyond = along - np.clip(along, 0, lengths[:, None, None])
    to_tip = lengths[::-1].cumsum()[::-1, None, None] - along
    distance = np.hypot(dx * uy - dy * ux, np.where(to_tip < 0, 0, beyond))
    cover = np.clip((width / 2 - distance) / _EDGE + 0.5, 0, 1)
    cover *= np.clip(to_tip / _EDGE + 0.5, 0, 1)
    seen = (cover > 0) & (x >= 0) & (x < shape[1]) & (y >= 0) & (y < shape[0])
    return (y * shape[1] + x)[seen], cover[seen].astype(np.float32)


def stamp_number(grey: Array, number: int) -> None:
    """Write a frame's number along the top edge, in blocks that survive compression."""
    bits = (number >> np.arange(_BITS)) & 1
    grey[:_BLOCK, : _BITS * _BLOCK] = np.repeat(bits * 255, _BLOCK)


def frame_number(picture: Array) -> int:
    """The number that a `numbered` simulation wrote into a frame."""
    blocks = picture[_BLOCK // 2, _BLOCK // 2 : _BITS * _BLOCK : _BLOCK].reshape(_BITS, -1)
    return int((blocks[:, 0] > 127) @ (1 << np.arange(_BITS)))
