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
_PROBES = 4  # of those, the frames that are surveyed
_THICK = 8.0  # px; until the wire is known, nothing as thin as this is taken for a cover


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
        self, shots: Sequence[Shot], manual: Mapping[int, Array], failing: bool, last: bool = False
    ) -> None:
        """Renew the background from these shots, and the wire's look if the search is `failing`."""
        # Fewer samples will do once a clear wire is being found: the last background counts too.
        clear = self.look and self.sight and self.look.contrast > 7 * self.sight.floor
        pictures, samples, median = _sampled(shots, _FEWER if clear and not failing else _SAMPLES)
        known = [picture for picture in (self.empty, self._witnessed) if picture is not None]
        witnesses = samples + (background.in_one_light(known, median) if known else [])
        if self.look is None or failing:
            marks = (s.to_view(manual[s.number][None])[0] for s in shots if s.number in manual)
            near = next(marks, self.entry)
            width = max(_THICK, self.look.width if self.look else 0)
            background.uncover(pictures + known, witnesses, median, width, 0.0)
            darkest, brightest = (background.envelope(witnesses, sign) for sign in (1, -1))
            self.look = survey(_spread(samples, _PROBES), darkest, brightest, near) or self.look
            if self.look is None and last and self.empty is None:
                self._pick_by_looks(median, near)
        if self.look is None:
            self.picture = median
            return
        if self.empty is not None and len(shots) < _SAMPLES:
            self.picture = background.in_one_light([self.empty], median)[0]
        else:
            background.uncover(pictures + known, witnesses, median, *self.look[1:])
            self.picture = self._without_wire(self.look, median, samples, witnesses)
        self.sight = self.look.sight(samples[len(samples) // 2], self.picture)

    def _pick_by_looks(self, median: Array, near: Array | None) -> None:
        found = resting.unmistakable_line(median) if near is None else resting.line_at(median, near)
        if found:
            self.look, self._shafts, self.motionless = found[0], [found[1]], True

    def _without_wire(
        self, look: Look, median: Array, samples: list[Array], witnesses: list[Array]
    ) -> Array:
        """A parked wire is in the median. It is taken out wherever some picture is without it."""
        envelope = background.envelope(witnesses, look.sign)
        sight = look.sight(samples[len(samples) // 2], envelope, STRICT)
        least = max(0.3 * look.contrast, 1.5 * sight.floor)
        moving = [
            (own, curve)
            for own in (sight._replace(frame=sample) for sample in samples)
            for curve in find_curves(own, look.width)[:3]
            if np.median(curve[:, 3]) > least
        ]
        curves = [_trimmed(curve, least) for _, curve in moving]
        picture = background.cleared(median, witnesses, curves, look.sign, 1.2 * sight.floor)
        self._witnessed = picture
        if self.empty is None:
            self._shafts = resting.resting_shafts(moving, look) or self._shafts
        return background.painted_out(picture, self._shafts, look.sign) if self._shafts else picture


def _sampled(shots: Sequence[Shot], count: int) -> tuple[list[Array], list[Array], Array]:
    """Sharp frames spread over the shots; the same under one light; and their median."""
    chosen = _spread([shot for shot in shots if shot.matched] or shots, count)
    pictures = [shot.whole() for shot in chosen]
    if (sharp := background.sharp(pictures)).any():
        chosen, pictures = list(compress(chosen, sharp)), list(compress(pictures, sharp))
    samples = background.in_one_light(pictures)
    median = background.median_of(samples)
    for shot, sample in zip(chosen, samples, strict=True):  # a camera that has moved sees less
        left, top, right, bottom = np.maximum(shot.in_view(), 0)
        for beyond in np.s_[:top], np.s_[bottom:], np.s_[:, :left], np.s_[:, right:]:
            sample[beyond] = median[beyond]
    return pictures, samples, median


def _trimmed(curve: Array, least: float) -> Array:
    """Without its faint ends, which may have strayed on to lines of the scene."""
    clear = np.flatnonzero(curve[:, 3] > least)
    return curve[max(clear[0] - 1, 0) : clear[-1] + 2]


def _spread[T](items: Sequence[T], count: int) -> list[T]:
    return [items[round(i)] for i in np.linspace(0, len(items) - 1, min(count, len(items)))]
