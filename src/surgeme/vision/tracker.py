"""The default tracker: the whole wire and its tip, with no seed. See docs/tracking.md."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.frames import Frame
from surgeme.core.track import Track, transform
from surgeme.core.types import Array
from surgeme.vision.hints import Hints
from surgeme.vision.screen import SCREEN_CORNERS
from surgeme.vision.tracking.viewing import Viewing

DOUBTFUL = 0.5  # a frame with less confidence is worth a look


def track_wire(frames: Iterable[Frame], hints: Hints) -> Track:
    """Track the wire in one pass through the frames, in memory that does not grow with them."""
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise InputError("The video has no frames to track.")
    if hints.empty is not None and hints.empty.shape != first.grey.shape:
        raise InputError("The picture of the empty phantom must be the size of the video's frames.")
    viewing = Viewing(first.grey, hints)
    viewing.watch(chain([first], frames))
    return viewing.track()


def retrack(track: Track, frames: Iterable[Frame], start: int, hints: Hints) -> Track:
    """`track` with the frames from number `start` on tracked again, as after a manual point.

    `hints` are those of the whole video. A frame in which nothing is found keeps its old tip.
    """
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        return track
    part = track_wire(chain([first], frames), _hints_from(track, start, first.grey, hints))
    count = min(len(part), len(track) - start)
    renewed = (part.status != "lost") | part.manual
    rows = np.flatnonzero(renewed[:count] | track.manual[start : start + count])
    columns = {
        name: getattr(track, name).copy() for name in ("tip", "shape", "confidence", "manual")
    }
    for name, column in columns.items():
        column[start + rows] = getattr(part, name)[rows]
    return replace(track, **columns)


def _hints_from(track: Track, start: int, grey: Array, hints: Hints) -> Hints:
    """Hints for a video that begins at frame `start`, with all that the track has learnt."""
    from_scene = np.linalg.inv(track.to_scene[start])
    onward = from_scene @ track.to_scene[0]

    def moved(homography: Array, *points: tuple[float, ...]) -> tuple:
        return tuple(map(tuple, transform(homography, np.array(points, float)).tolist()))

    empty = cv2.warpPerspective(
        track.background,
        from_scene,
        grey.shape[::-1],
        grey.copy(),
        borderMode=cv2.BORDER_TRANSPARENT,
    )
    region = hints.region
    if region:
        x, y = moved(onward, region[:2])[0]
        region = x, y, region[2], region[3]
    return Hints(
        region=region,
        entry=hints.entry and moved(onward, hints.entry)[0],
        manual={n - start: point for n, point in hints.manual.items() if n >= start},
        empty=empty if np.isfinite(track.width) else None,
        corners=moved(from_scene, *SCREEN_CORNERS) if track.screen else None,
    )
