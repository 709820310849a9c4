"""What is known about one view: the wire's look, and the scene without it."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking import background, resting
from surgeme.vision.tracking.curves import find_curves
from surgeme.vision.tracking.ridges import Sight
from surgeme.vision.tracking.shots import Shot
from surgeme.vision.tracking.survey import Look, survey

_SAMPLES = 11  # frames in a background, at most
_PROBES = 4  # of those, the frames that are searched while learning


class Scenery:
    """All in the view's coordinates."""

    def __init__(self, empty: Array | None, entry: Array | None, look: Look | None) -> None:
        self.empty, self.entry, self.look = empty, entry, look
        self.picture = np.empty((0, 0), np.uint8)  # the view without the wire
        self.sight: Sight | None = None  # None until there is a wire to look for
        self.motionless = False  # the wire was picked by its looks alone

    def learn(
        self,
        shots: Sequence[Shot],
        manual: Mapping[int, Array],
        latest: Sequence[Array],
        doubt_look: bool = False,
        last: bool = False,
    ) -> None:
        """Renew the background from these shots, keeping the `latest` curves out of it."""
        pictures = [
            shot.whole() for shot in _spread([s for s in shots if s.matched] or shots, _SAMPLES)
        ]
        samples = background.in_one_light(pictures)
        order = background.ranked(samples)
        median, probes = order[len(order) // 2], _spread(samples, _PROBES)
        probes = [probe.copy() for probe in probes]
        background.uncover(pictures, samples, median, self.look.width if self.look else 8)
        empty = None if self.empty is None else background.in_one_light([self.empty], median)[0]
        marked = [(s, s.to_view(manual[s.number][None])[0]) for s in shots if s.number in manual]
        if self.look is None or doubt_look:
            extremes = background.ranked(samples) if empty is None else [empty]
            near = marked[0][1] if marked else self.entry
            self.look = survey(probes, extremes[0], extremes[-1], near) or self.look
        still = []
        if self.look is None and last and empty is None:
            point = marked[0][1] if marked else self.entry
            found = (
                resting.unmistakable_line(median)
                if point is None
                else resting.line_at(median, point)
            )
            if found:
                self.look, self.motionless, still = found[0], point is None, [found[1]]
        if self.look is None:
            self.picture = median
            return
        if empty is not None and len(samples) < _SAMPLES:
            self.picture = empty
        else:
            self.picture = self._cleared(median, samples, probes, empty, latest, still)
        self.sight = self.look.sight(probes[len(probes) // 2], self.picture)

    def _cleared(
        self,
        median: Array,
        samples: Sequence[Array],
        probes: Sequence[Array],
        empty: Array | None,
        latest: Sequence[Array],
        still: list[Array],
    ) -> Array:
        assert self.look
        sign, width, contrast = self.look
        floor = max(self.look.sight(probe, median).floor for probe in probes)
        least, widest = max(1.5 * floor, 0.2 * contrast), _widest(latest, width)
        picture = background.clear_parked(median, samples, sign, widest, least)
        if empty is not None:
            picture = background.clear_parked(picture, [empty], sign, 2 * widest, least)
        if self.sight and latest:  # a wire may stay parked for longer than the samples reach
            earlier = background.in_one_light([self.picture], picture)[0]
            cleaner = cv2.compare(background.excess(picture, earlier, sign), 1, cv2.CMP_GT)
            cv2.copyTo(earlier, background.band(picture.shape, latest) & cleaner, picture)
        sights = [self.look.sight(probe, picture) for probe in probes]
        moving = [(s, curve) for s in sights for curve in find_curves(s, width)[:1]]
        if lines := still + resting.resting_shafts(moving, self.look):
            filled = background.without_lines(picture, sign, _widest(lines, width))
            cv2.copyTo(filled, background.band(picture.shape, lines), picture)
        return picture


def _widest(curves: Sequence[Array], width: float) -> float:
    """A catheter's width, if the wire runs in one."""
    return max([width, *(float(np.quantile(curve[:, 2], 0.8)) for curve in curves)])


def _spread(items: Sequence, count: int) -> list:
    return [
        items[i] for i in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    ]
