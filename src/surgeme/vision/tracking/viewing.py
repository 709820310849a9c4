"""One viewing of a video: what each frame showed, and the track that follows from it."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import numpy as np

from surgeme.core.frames import Frame
from surgeme.core.track import SHAPE_POINTS, Track, transform
from surgeme.core.types import Array
from surgeme.vision.hints import Hints
from surgeme.vision.screen import SCREEN_SIZE, ScreenFollower
from surgeme.vision.tracking.calming import calmed
from surgeme.vision.tracking.choice import choose, options_of
from surgeme.vision.tracking.curves import runs
from surgeme.vision.tracking.scenery import Scenery
from surgeme.vision.tracking.shots import Camera, Shot
from surgeme.vision.tracking.sightings import Sighting
from surgeme.vision.tracking.steering import Steering
from surgeme.vision.tracking.verdict import judge
from surgeme.vision.tracking.watch import watch

_GUESSED = 0.45  # the confidence, at most, in a wire or an end that was more guessed than known


class Viewing:
    def __init__(self, first: Array, hints: Hints) -> None:
        self._hints, self._camera = hints, Camera(first, hints)
        manual = {n: None if p is None else np.array(p, float) for n, p in hints.manual.items()}
        self._steering = Steering(manual)
        self._marks = {n: point for n, point in manual.items() if point is not None}
        self._time: list[float] = []
        self._seen: list[list[Sighting] | None] = []  # None for a frame that was left out
        self._scenery: Scenery | None = None
        self._background, self._watched = first.copy(), 0
        self._notes: list[str] = []

    def watch(self, frames: Iterable[Frame]) -> None:
        for _, shots in groupby(self._shots(frames), lambda shot: id(shot.view)):
            opening = next(shots)
            scenery = self._scenery = self._scenery_for(opening)
            for shot, found in watch(chain([opening], shots), scenery, self._marks):
                self._seen[shot.number] = found
                self._steering.notice(shot, scenery)
            if shot.number - opening.number >= self._watched:
                self._watched = shot.number - opening.number
                self._background = self._as_scene(opening, scenery.picture)

    def track(self) -> Track:
        time, to_scene = np.array(self._time), self._camera.to_scene()
        shape, confidence = np.full((len(time), SHAPE_POINTS, 2), np.nan), np.zeros(len(time))
        width = self._choose(time, to_scene, shape, confidence) if any(self._seen) else np.nan
        self._fill_left_out(to_scene, shape, confidence)
        tip = shape[:, -1].copy()
        self._steering.apply(tip, shape, confidence, width)
        if self._camera.views > 1:
            self._notes.append("The view changes. Positions before and after are not comparable.")
        manual = np.isin(np.arange(len(time)), list(self._hints.manual))
        width *= np.sqrt(abs(np.linalg.det(_slope(to_scene[0], self._camera.centre))))
        return Track(
            time, tip, confidence, manual, shape, to_scene, self._background, float(width),
            screen=self._camera.screen, notes=tuple(self._notes),
        )  # fmt: skip

    def _shots(self, frames: Iterable[Frame]) -> Iterator[Shot]:
        for number, frame in enumerate(frames):
            self._time.append(frame.time)
            self._seen.append(None)
            yield self._camera.shoot(number, frame.grey.copy())

    def _scenery_for(self, opening: Shot) -> Scenery:
        hints, empty, entry = self._hints, None, None
        if hints.empty is not None:
            other = opening.other(hints.empty)
            empty = other.whole() if other.matched else None
            if empty is None and opening.number == 0:
                self._notes.append("The empty picture does not show this scene, and was not used.")
        if hints.entry and opening.view is self._camera.first:
            entry = np.subtract(hints.entry, opening.view.bounds[:2])
        return Scenery(empty, entry, self._scenery.look if self._scenery else None)

    def _as_scene(self, opening: Shot, picture: Array) -> Array:
        left, top, right, bottom = opening.view.bounds
        whole = opening.grey.copy()
        whole[top:bottom, left:right] = picture
        return (
            ScreenFollower.rectify(whole, opening.view.to_scene) if self._camera.screen else whole
        )

    def _choose(self, time: Array, to_scene: Array, shape: Array, confidence: Array) -> float:
        """Fill in `shape` and `confidence`, and give the wire's width."""
        options = options_of(self._seen, to_scene)
        if self._camera.screen:
            tips = options.outline[:, -1]
            np.minimum(
                options.tip.margin,
                np.minimum(tips, SCREEN_SIZE - tips).min(axis=1),
                out=options.tip.margin,
            )
        entry = self._hints.entry and transform(to_scene[0], np.array([self._hints.entry]))[0]
        rows, decided = choose(options, entry, self._marks)
        chosen = options.take(rows)
        confidence[chosen.frame], switches = judge(chosen, time, max(self._background.shape))
        if not decided and confidence.any():
            confidence *= _GUESSED
            self._notes.append("The wire's two ends look alike. Check the tip, or give the entry.")
        if self._scenery and self._scenery.motionless:
            confidence *= _GUESSED
            self._notes.append("Nothing moves, so the wire was picked by its looks. Check it.")
        if switches:
            self._notes.append(
                f"The tip passes to another instrument or line {len(switches)} time(s), first at "
                f"{time[switches[0]]:.2f} s. The frames there are marked lost."
            )
        chosen = chosen.take(confidence[chosen.frame] > 0)
        shape[chosen.frame] = calmed(chosen, to_scene)
        return float(np.median(chosen.tip.width)) if len(chosen.frame) else np.nan

    def _fill_left_out(self, to_scene: Array, shape: Array, confidence: Array) -> None:
        """Frames that found no room, if the wire lies still in the frames on both sides."""
        for start, end in runs(np.array([found is None for found in self._seen])):
            before, after = transform(to_scene[[start - 1, end]], shape[[start - 1, end]])
            if np.linalg.norm(before[-1] - after[-1]) < 1.5:
                shape[start:end] = transform(np.linalg.inv(to_scene[start:end]), before)
                confidence[start:end] = confidence[start - 1]


def _slope(homography: Array, point: Array) -> Array:
    moved = transform(homography, point + np.array([[0, 0], [1, 0], [0, 1]]))
    return moved[1:] - moved[0]
