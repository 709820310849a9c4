"""A track by one of the papers' methods, which a person restarts wherever it fails."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import cv2
import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.frames import Frame
from surgeme.core.scene import Point
from surgeme.core.track import SHAPE_POINTS, Track
from surgeme.core.types import Array
from surgeme.vision.followers import FOLLOWERS, CornerFollower, Follower, Start
from surgeme.vision.hints import Hints
from surgeme.vision.screen import ScreenFollower
from surgeme.vision.tracker import track_wire

_OPENING = 60  # frames in which the default tracker looks for a first tip, if none is given
_SAMPLES = 16  # at most this many frames, spread over the video, make the background
_REPEAT = 2  # grey levels: a frame that changes no more than this around the tip is a repeat


def track_tip(
    frames: Iterable[Frame], hints: Hints, method: str, threshold: float | None = None
) -> Track:
    """The tip alone, followed from the first frame and afresh from each manual point."""
    start = FOLLOWERS[method] if threshold is None else partial(CornerFollower, threshold=threshold)
    frames, seeds, notes = iter(frames), dict(hints.manual), []
    if seeds.get(0) is None:
        opening = list(islice(frames, _OPENING))
        found = _first_tip(opening, hints)
        if not found and not any(seeds.values()):
            raise InputError(f"{method} needs a first tip. Give one with --tip or --points.")
        notes += [f"{method} started from the default tracker's tip in frame {n}." for n in found]
        frames, seeds = chain(opening, frames), found | seeds
    scene = _Scene(hints)
    rows = np.array(list(_rows(frames, seeds, start, hints, scene)))
    return Track(
        time=rows[:, 0],
        tip=rows[:, 1:3],
        confidence=rows[:, 3],
        manual=np.isin(np.arange(len(rows)), list(hints.manual)),
        shape=np.full((len(rows), SHAPE_POINTS, 2), np.nan, np.float32),
        to_scene=np.array(scene.to_scene),
        background=np.median(scene.samples, axis=0).astype(np.uint8),
        width=np.nan,
        screen=hints.screen,
        notes=tuple(notes),
    )


def _first_tip(opening: list[Frame], hints: Hints) -> dict[int, Point | None]:
    manual = {n: point for n, point in hints.manual.items() if n < len(opening)}
    track = track_wire(opening, replace(hints, manual=manual))
    first = np.flatnonzero(track.status != "lost")[:1].tolist()
    return {n: tuple(track.tip[n]) for n in first if n not in manual}


class _Scene:
    """The screen in each frame, and the frames from which the background is made."""

    def __init__(self, hints: Hints) -> None:
        self.to_scene: list[Array] = []
        self.samples: list[Array] = []
        self._hints, self._stride = hints, 1
        self._screen: ScreenFollower | None = None

    def add(self, grey: Array, repeated: bool) -> None:
        if self._hints.screen:
            self._screen = self._screen or ScreenFollower(grey, self._hints.corners)
        to_scene = self._screen.follow(grey) if self._screen else np.eye(3)
        if len(self.to_scene) % self._stride == 0:
            self.samples.append(ScreenFollower.rectify(grey, to_scene) if self._screen else grey)
            if len(self.samples) > _SAMPLES:
                self.samples, self._stride = self.samples[::2], 2 * self._stride
        self.to_scene.append(self.to_scene[-1] if repeated else to_scene)


def _rows(
    frames: Iterable[Frame],
    seeds: dict[int, Point | None],
    start: Start,
    hints: Hints,
    scene: _Scene,
) -> Iterator[tuple[float, ...]]:
    follower: Follower | None = None
    found: tuple[Array, float] | None = None
    before = np.empty(0)
    for n, (time, grey) in enumerate(frames):
        repeated = n not in seeds and found is not None and _unchanged(before, grey, found[0])
        if n in seeds:
            found = None if seeds[n] is None else (np.array(seeds[n], float), 1.0)
            follower = start(grey, found[0]) if found else follower
        elif follower and not repeated:
            found = follower.follow(grey)
            found = found if found and _in_view(found[0], grey, hints) else None
        before = before if repeated else grey
        scene.add(grey, repeated)
        yield (time, *found[0], found[1]) if found else (time, np.nan, np.nan, 0.0)


def _unchanged(before: Array, grey: Array, tip: Array) -> bool:
    one, other = (cv2.getRectSubPix(p, (25, 25), tip.round().tolist()) for p in (before, grey))
    return bool(cv2.blur(cv2.absdiff(one, other), (3, 3)).max() <= _REPEAT)


def _in_view(tip: Array, grey: Array, hints: Hints) -> bool:
    x, y, width, height = hints.region or (0, 0, *grey.shape[::-1])
    return bool(x - 0.5 <= tip[0] <= x + width - 0.5 and y - 0.5 <= tip[1] <= y + height - 0.5)
