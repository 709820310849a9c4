"""The default tracker: the whole wire and its tip, with no seed."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import cv2
import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.frames import Frame
from surgeme.core.track import SHAPE_POINTS, Track, transform
from surgeme.vision.hints import Hints
from surgeme.vision.screen import ScreenFollower
from surgeme.vision.steady import Stabiliser
from surgeme.vision.tracking.choice import choose, options_of
from surgeme.vision.tracking.scenery import Scenery
from surgeme.vision.tracking.shots import Camera, Shot
from surgeme.vision.tracking.watch import watch


def track_wire(frames: Iterable[Frame], hints: Hints) -> Track:
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        raise InputError("The video has no frames to track.")
    camera = Camera(first.grey, hints)
    times, homographies = [], []

    def shots() -> Iterator[Shot]:
        for number, frame in enumerate(chain([first], frames)):
            shot = camera.shoot(number, np.array(frame.grey))
            times.append(frame.time)
            homographies.append(shot.to_scene)
            yield shot

    seen, background, look = {}, None, None
    for _, group in groupby(shots(), lambda shot: id(shot.view)):
        opening = next(group)
        bounds = (0, 0, *opening.pose.size)
        corners = camera.screen_in(opening.view.to_scene)
        if corners is not None:
            bounds = (
                *corners.min(axis=0).clip(0).astype(int).tolist(),
                *np.minimum(corners.max(axis=0), opening.pose.size).astype(int).tolist(),
            )
        if hints.region:
            x, y, w, h = map(round, hints.region)
            bounds = (max(x, 0), max(y, 0), min(x + w, bounds[2]), min(y + h, bounds[3]))
        empty = None
        if hints.empty is not None:
            steady = Stabiliser(opening.grey)
            steady.follow(hints.empty)
            empty = cv2.convertScaleAbs(
                opening._replace(grey=hints.empty, pose=steady.pose).steady(), alpha=1 / steady.gain
            )
        scenery = Scenery(bounds, empty, look)
        seen.update(watch(chain([opening], group), scenery))
        look = scenery.look
        if background is None:
            background = scenery.picture
    n, to_scene = len(times), np.array(homographies)
    shape, confidence = np.full((n, SHAPE_POINTS, 2), np.nan, np.float32), np.zeros(n)
    manual = {k: np.array(p) for k, p in hints.manual.items() if p is not None and k < n}
    if any(seen.values()):
        options = options_of([seen.get(k, []) for k in range(n)], to_scene)
        entry = hints.entry and transform(to_scene[0], np.array([hints.entry]))[0]
        rows = choose(options, entry, manual)
        rows = rows[(options.cover[rows] < 1) & (options.margin[rows] > 2)]
        shape[options.frame[rows]] = options.shape[rows]
        confidence[options.frame[rows]] = 1 - 1 / np.maximum(options.clarity[rows], 1.1)
    tip = shape[:, -1].astype(float)
    for k, point in hints.manual.items():
        if k < n:
            tip[k], confidence[k] = point or np.nan, point is not None
    if camera.corners is not None:
        background = ScreenFollower.rectify(background, to_scene[0])
    return Track(
        np.array(times),
        tip,
        confidence,
        np.isin(np.arange(n), list(hints.manual)),
        shape,
        to_scene,
        background,
        look.width if look else np.nan,
        camera.corners is not None,
    )
