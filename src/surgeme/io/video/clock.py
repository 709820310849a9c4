"""From frames' timestamps, which may be missing, repeated or wrong, to times that increase."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

_RESTART = 0.5  # seconds: a clock that goes back further than this has started again
_TICK = 1e-3  # between frames that share a stamp
_STALLED = 30  # frames in a row with no usable stamp mean that there is no clock


class FrameClock:
    """Sound stamps pass unchanged but for the origin, which is the first frame's stamp."""

    def __init__(self, step: float) -> None:
        self.origin: float | None = None
        self.step = step  # the latest time between frames
        self.mended = self.restarts = 0
        self.stalled = False

    def timed[T](self, frames: Iterable[tuple[float | None, T]]) -> Iterator[tuple[float, T]]:
        last, shift, unusable = None, 0.0, 0
        for current, following in pairwise(chain(frames, [None])):
            assert current is not None
            stamp, frame = current
            if self.origin is None:
                self.origin = stamp or 0.0
            time = None if stamp is None else stamp - self.origin + shift
            after = None if following is None else following[0]
            after = None if after is None else after - self.origin + shift
            unusable = unusable + 1 if time is None or (last is not None and time <= last) else 0
            self.stalled |= unusable >= _STALLED
            if last is None:
                time = time or 0.0
            elif time is None:  # usual for the last frames of an AVI
                time = last + self.step
            elif after is not None and after > last and not last < time <= after:
                time = (last + after) / 2
                self.mended += 1
            elif time < last - _RESTART:
                shift += last + self.step - time
                time = last + self.step
                self.restarts += 1
            elif time <= last:
                time = last + _TICK
                self.mended += 1
            else:
                self.step = time - last
            last = time
            yield time, frame

    def notes(self) -> Iterator[str]:
        if self.mended:
            yield (
                f"Frames with a repeated or misplaced timestamp: {self.mended}. They are timed "
                "between their neighbours."
            )
        if self.restarts:
            yield (
                "The video's clock starts again partway, as in joined recordings. The parts are "
                "timed with no pause between them."
            )
