"""Labelled intervals: gestures, stages, contacts and breaks alike."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.types import Array

#: Time under this label is left out of metrics, training and scoring.
BREAK = "break"


class Segment(NamedTuple):
    """From `start` up to but not including `end`, in seconds. An instant has `start == end`."""

    start: float
    end: float
    label: str
    confidence: float | None = None  # only a predicted segment has one


class Segments(tuple[Segment, ...]):
    """Segments in order of time. They may overlap, and need not cover the recording."""

    __slots__ = ()

    def __new__(cls, segments: Iterable[Segment] = ()) -> Segments:
        return super().__new__(cls, sorted(segments, key=lambda s: s[:3]))

    @property
    def labels(self) -> list[str]:
        """Each label once, in order of first use, without breaks."""
        return [label for label in dict.fromkeys(s.label for s in self) if label != BREAK]

    @property
    def predicted(self) -> bool:
        return any(s.confidence is not None for s in self)

    def named(self, label: str) -> Segments:
        return Segments(s for s in self if s.label == label)

    def codes(self, time: Array, labels: Sequence[str]) -> Array:
        """Each time's index into `labels`; -1 where there is no such label, or a break."""
        index = {label: i for i, label in enumerate(labels)}
        codes = np.full(len(time), -1)
        for segment in sorted(self, key=lambda s: s.label == BREAK):
            codes[rows_between(time, segment.start, segment.end)] = index.get(segment.label, -1)
        return codes


def rows_between(time: Array, start: float, end: float) -> slice:
    """The samples with start <= time < end, forgiving the rounding of written times."""
    return slice(int(time.searchsorted(start - 1e-6)), int(time.searchsorted(end - 1e-6)))
