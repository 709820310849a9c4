"""A causal model, sample by sample."""

from collections import deque
from collections.abc import Mapping
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from surgeme.core.errors import InputError
from surgeme.core.segments import Segments
from surgeme.core.types import Array
from surgeme.gestures.ensemble import Ensemble, Reading, observed
from surgeme.gestures.features import describe
from surgeme.gestures.frames import ROUNDING
from surgeme.gestures.inputs import Series
from surgeme.gestures.labels import to_segments

_LONGEST_SILENCE = 3600.0


class Guess(NamedTuple):
    label: str
    confidence: float


class GestureStream:
    """Decides at fixed ticks, from the samples before each, just as `predict` does."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.inputs = ensemble.inputs
        self._ensemble, self._reading = ensemble, Reading(ensemble, causal=True)
        self._recent: list[deque[tuple[float, Array]]] = [deque() for _ in self.inputs]
        self._start: float | None = None
        self._time, self._interval = -np.inf, 0.0
        self._codes: list[int] = []
        self._beliefs: list[float] = []

    def push(self, time: float, sample: Mapping[str, Mapping[str, ArrayLike]]) -> Guess | None:
        """The gesture at `time`, or None while there is no recent data.

        `sample` holds values by tool and channel, in the units of `inputs`. It may hold any of
        them, and NaN is a missing value. Times are in seconds, and never decrease.
        """
        arrived = self._known(sample)
        if not isfinite(time) or time < self._time:
            raise InputError(f"a sample at {time:g} s follows one at {self._time:g} s.")
        if self._start is None and not arrived:
            return None
        if self._start is None:
            self._start = self._time = time
        if time - self._time > _LONGEST_SILENCE:
            raise InputError("no sample came for over an hour. Start a new stream.")
        self._interval, self._time = (time - self._time) or self._interval, time
        due = int((time - self._start + ROUNDING) / self._ensemble.step) + 1
        if due > len(self._codes):
            self._decide(self._start + np.arange(len(self._codes), due) * self._ensemble.step)
        for source, values in arrived:
            recent = self._recent[source]
            recent.append((time, values))
            while len(recent) > 1 and recent[1][0] < time - self._ensemble.step - 2 * ROUNDING:
                recent.popleft()
        code = self._codes[-1]
        return None if code < 0 else Guess(self._ensemble.labels[code], self._beliefs[-1])

    def segments(self) -> Segments:
        """The gestures so far. The last ends when the next sample is due."""
        if self._start is None:
            return Segments()
        ticks = self._start + np.arange(len(self._codes)) * self._ensemble.step
        edges = np.r_[ticks, self._time + self._interval]
        codes, beliefs = np.array(self._codes), np.array(self._beliefs)
        return to_segments(edges, codes, beliefs, self._ensemble.labels)

    def _known(self, sample: Mapping[str, Mapping[str, ArrayLike]]) -> list[tuple[int, Array]]:
        """The valid values, each with the number of its input."""
        arrived = []
        for source, needed in enumerate(self.inputs):
            if (given := sample.get(needed.stream, {}).get(needed.channel)) is None:
                continue
            values = np.array(given, dtype=float).ravel()
            if len(values) != needed.width:
                raise InputError(f"{needed} needs {needed.width} values, not {len(values)}.")
            if isfinite(sum(values.tolist())):
                arrived.append((source, values))
        return arrived

    def _decide(self, ticks: Array) -> None:
        series = [
            Series(
                np.array([time for time, _ in recent]),
                np.array([values for _, values in recent]).reshape(-1, needed.width),
            )
            for needed, recent in zip(self.inputs, self._recent, strict=True)
        ]
        raw, _ = describe(self.inputs, series, ticks, self._ensemble.step, causal=True)
        codes, beliefs = self._reading.follow(raw)
        seen = observed(raw)
        seen[0] |= not self._codes  # nothing can precede the first tick, yet data has come
        self._codes += np.where(seen, codes, -1).tolist()
        self._beliefs += beliefs.tolist()
