"""A track drawn over its video, so that a person can check it."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from surgeme.core.track import Track, transform
from surgeme.core.types import Array
from surgeme.vision.lumen import lumen_outlines

_WIRE, _LUMEN, _TRAIL = (86, 180, 233), (0, 200, 140), (240, 228, 66)
_STATUS = {"tracked": (240, 228, 66), "manual": (240, 140, 220), "lost": (255, 110, 70)}
_COLLISION = (255, 60, 40)
_TRAIL_SECONDS = 1.0
_BITS = 4  # of a pixel's fraction that OpenCV draws to


def overlaid(
    pictures: Iterable[tuple[float, Array]],
    track: Track,
    lumen: Array | None = None,
    collision: Array | None = None,
) -> Iterator[tuple[float, Array]]:
    """Each picture in RGB with the lumen, the screen, the wire, the tip and its recent path."""
    outlines, path, status = _outlines(track, lumen), track.scene_tip, track.status
    starts = track.time.searchsorted(track.time - _TRAIL_SECONDS)
    for n, (time, picture) in zip(range(len(track)), pictures, strict=False):
        canvas = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture.copy()
        scale = max(1, round(max(canvas.shape) / 800))
        to_picture = np.linalg.inv(track.to_scene[n])
        for outline in outlines:
            _line(canvas, transform(to_picture, outline), _LUMEN, scale)
        _line(canvas, track.shape[n], _WIRE, scale)
        _line(canvas, transform(to_picture, path[starts[n] : n + 1]), _TRAIL, scale)
        colliding = collision is not None and bool(collision[n] == 1)
        colour = _COLLISION if colliding else _STATUS[status[n]]
        if status[n] != "lost":
            centre = _fixed(track.tip[n]).tolist()
            cv2.circle(canvas, centre, 8 * scale << _BITS, colour, scale + 1, cv2.LINE_AA, _BITS)
        words = f"frame {n}   {time:.2f} s   {status[n]}" + ", collision" * colliding
        _caption(canvas, words, colour, scale)
        yield time, canvas


def _outlines(track: Track, lumen: Array | None) -> list[Array]:
    masks = [] if lumen is None else [lumen]
    masks += [np.ones(track.background.shape)] if track.screen else []
    return [outline for mask in masks for outline in lumen_outlines(mask)]


def _fixed(points: Array) -> Array:
    return (points * 2**_BITS).round().astype(np.int32)


def _line(canvas: Array, points: Array, colour: tuple[int, int, int], width: int) -> None:
    """Broken where points are missing, so that a gap is never drawn as a leap."""
    pieces = np.split(points, np.flatnonzero(np.isnan(points[:, 0])))
    lines = [_fixed(piece[~np.isnan(piece[:, 0])]) for piece in pieces if len(piece) > 1]
    cv2.polylines(canvas, [n for n in lines if len(n)], False, colour, width, cv2.LINE_AA, _BITS)


def _caption(canvas: Array, words: str, colour: tuple[int, int, int], scale: int) -> None:
    font, size = cv2.FONT_HERSHEY_SIMPLEX, 0.5 * scale
    width, height = cv2.getTextSize(words, font, size, scale)[0]
    canvas[: height + 14 * scale, : width + 12 * scale] //= 4
    cv2.putText(
        canvas, words, (6 * scale, height + 6 * scale), font, size, colour, scale, cv2.LINE_AA
    )
