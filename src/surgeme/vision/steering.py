"""Manual tips steer the frames around them, so a click costs no pass over the whole video."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from surgeme.core.frames import Frame
from surgeme.core.scene import Point
from surgeme.core.track import Track
from surgeme.vision.hints import Hints
from surgeme.vision.tracker import retrack

type Tips = Mapping[int, Point | None]

REACH = 40  # frames on each side of a manual tip that are tracked again
_STEERED = ("tip", "shape", "confidence", "manual")


def steered(
    unaided: Track,
    hints: Hints,
    read: Callable[[range], Iterable[Frame]],
    earlier: tuple[Track, Tips] | None = None,
) -> Track:
    """`unaided`, tracked again around each of the manual tips in `hints`.

    `earlier` is the result for other tips. It lends the stretches whose tips have not changed,
    which are the same as if they were tracked afresh: the order of the clicks does not matter.
    """
    before, done = unaided, []
    if earlier:
        before, done = earlier[0], list(_stretches(earlier[1], len(unaided)))
    columns = {name: getattr(unaided, name).copy() for name in _STEERED}
    for frames, tips in _stretches(hints.manual, len(unaided)):
        source = before
        if (frames, tips) not in done:
            source = retrack(unaided, read(frames), frames.start, replace(hints, manual=tips))
        for name, column in columns.items():
            column[frames] = getattr(source, name)[frames]
    return replace(unaided, **columns)


def _stretches(tips: Tips, count: int) -> Iterator[tuple[range, Tips]]:
    """Each run of frames within reach of a manual tip, and the tips in it."""
    numbers = np.array(sorted(tips), int)
    for own in np.split(numbers, np.flatnonzero(np.diff(numbers) > 2 * REACH) + 1):
        if len(own):
            frames = range(max(own[0] - REACH, 0), min(own[-1] + REACH + 1, count))
            yield frames, {n: tips[n] for n in own.tolist()}
