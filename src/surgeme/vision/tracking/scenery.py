"""What is known about one view: the wire's look, and the scene without it."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from surgeme.core.types import Array
from surgeme.vision.tracking import background, resting
from surgeme.vision.tracking.curves import find_curves
from surgeme.vision.tracking.ridges import Sight
from surgeme.vision.tracking.shots import Shot
from surgeme.vision.tracking.survey import STRICT, Look, survey

_SAMPLES, _FEWER = 11, 7  # frames in a background
_PROBES = 4  # of those, the frames that are searched while learning


class Scenery:
    """All in the view's coordinates."""

    def __init__(self, empty: Array | None, entry: Array | None, look: Look | None) -> None:
        self.empty, self.entry, self.look = empty, entry, look
        self.picture = np.empty((0, 0), np.uint8)  # the view without the wire
        self.sight: Sight | None = None  # None until there is a wire to look for
        self.motionless = False  # the wire was picked by its looks alone
        self._witnessed: Array | None = None  # `picture`, before `_shafts` were painted out
        self._shafts: list[Array] = []

    def learn(
        self,
        shots: Sequence[Shot],
        manual: Mapping[int, Array],
        doubt_look: bool = False,
        last: bool = False,
    ) -> None:
        """Renew the background from these shots."""
        chosen = _spread(
            [shot for shot in shots if shot.matched] or shots, self._samples_needed(doubt_look)
        )
        pictures = [shot.whole() for shot in chosen]
        if (sharp := background.sharp(pictures)).any():
            chosen, pictures = (list(compress(items, sharp)) for items in (chosen, pictures))
        samples = background.in_one_light(pictures)
        median = background.ranked(samples)[len(samples) // 2]
        for shot, sample in zip(chosen, samples, strict=True):  # a moved camera sees less
            left, top, right, bottom = shot.in_view()
            for beyond in np.s_[:top], np.s_[bottom:], np.s_[:, :left], np.s_[:, right:]:
                sample[beyond] = median[beyond]
        known = [p for p in (self.empty, self._witnessed) if p is not None]
        relit = background.in_one_light(known, median) if known else []
        background.uncover(
            pictures + known, samples + relit, median, self.look.width if self.look else 8
        )
        marks = (s.to_view(manual[s.number][None])[0] for s in shots if s.number in manual)
        near = next(marks, self.entry)
        if self.look is None or doubt_look:
            extremes = (background.envelope(samples + relit, sign) for sign in (1, -1))
            self.look = survey(_spread(samples, _PROBES), *extremes, near) or self.look
        if self.look is None and last and self.empty is None:
            found = (
                resting.unmistakable_line(median) if near is None else resting.line_at(median, near)
            )
            if found:
                self.look, self.motionless, self._shafts = found[0], True, [found[1]]
        if self.look is None:
            self.picture = median
            return
        if self.empty is not None and len(shots) < _SAMPLES:
            self.picture = background.in_one_light([self.empty], median)[0]
        else:
            self.picture = self._without_wire(self.look, median, samples, relit)
        self.sight = self.look.sight(samples[len(samples) // 2], self.picture)

    def _samples_needed(self, doubt_look: bool) -> int:
        """Fewer will do once a clear wire is being found, since the last background counts too."""
        clear = self.look and self.sight and self.look.contrast > 7 * self.sight.floor
        return _FEWER if clear and not doubt_look else _SAMPLES

    def _without_wire(
        self, look: Look, median: Array, samples: list[Array], known: list[Array]
    ) -> Array:
        """A parked wire is in the median. It is taken out wherever some picture is without it."""
        witnesses = samples + known
        sight = look.sight(
            samples[len(samples) // 2], background.envelope(witnesses, look.sign), STRICT
        )
        least = max(0.3 * look.contrast, 1.5 * sight.floor)
        moving = [
            (own, curve)
            for own in (sight._replace(frame=sample) for sample in samples)
            for curve in find_curves(own, look.width)[:3]
            if np.median(curve[:, 3]) > least
        ]
        curves = [_trimmed(curve, least) for _, curve in moving]
        self._witnessed = background.cleared(
            median, witnesses, curves, look.sign, 1.2 * sight.floor
        )
        self._shafts = (
            resting.resting_shafts(moving, look, len({id(s.frame) for s, _ in moving}))
            or self._shafts
        )
        if not self._shafts or self.empty is not None:
            return self._witnessed
        return background.painted_out(self._witnessed, self._shafts, look.sign)


def _trimmed(curve: Array, least: float) -> Array:
    """Without its faint ends, which may have strayed on to lines of the scene."""
    clear = np.flatnonzero(curve[:, 3] > least)
    return curve[max(clear[0] - 1, 0) : clear[-1] + 2]


def _spread(items: Sequence, count: int) -> list:
    return [
        items[i] for i in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    ]
