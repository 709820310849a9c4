import numpy as np
import pytest

from surgeme.core.recording import Recording
from surgeme.core.segments import Segment, Segments
from surgeme.core.stream import Stream

#: Each gesture's heading in radians and speed in mm/s.
STROKES = {"across": (0.0, 20.0), "up": (np.pi / 2, 20.0), "back": (-2.4, 45.0)}


@pytest.fixture(scope="session")
def strokes():
    """A 2-D tip that makes straight strokes of about three seconds, in a given or random order."""

    def make(seed, order=None, rate=25.0):
        rng = np.random.default_rng(seed)
        order = order or [list(STROKES)[n] for n in rng.integers(1, 3, 9).cumsum() % 3]
        edges = np.r_[0, rng.integers(24, 36, len(order)).cumsum() / 10]
        moves = [speed * np.exp(1j * heading) for heading, speed in map(STROKES.get, order)]
        corners = np.r_[0, (moves * np.diff(edges)).cumsum()]
        time = np.arange(round(edges[-1] * rate)) / rate
        path = np.interp(time, edges, corners)
        position = np.c_[path.real, path.imag] + rng.normal(0, 0.05, (len(time), 2))
        labels = Segments(map(Segment, edges[:-1].tolist(), edges[1:].tolist(), order, strict=True))
        tip = Stream(time, {"position": position}, {"position": "mm"})
        return Recording({"tip": tip}, {"gesture": labels})

    return make


@pytest.fixture(scope="session")
def agreement():
    """The percentage of labelled samples that the segments get right."""

    def measure(recording, segments):
        time, given = next(iter(recording.streams.values())).time, recording.segments["gesture"]
        truth = given.codes(time, given.labels)
        return 100 * np.mean((segments.codes(time, given.labels) == truth)[truth >= 0])

    return measure
