import pytest

from surgeme.core.recording import Recording
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings import Settings
from surgeme.core.stream import Stream
from surgeme.metrics.measure import measure

UNITS = {"position": "mm", "force": "N", "torque": "N·m", "gripper": "rad"}


@pytest.fixture(scope="session")
def rows_of():
    """One stream's rows by metric, for the whole trial or for one of its `stages`."""

    def rows(time, settings=None, stages=(), stage="all", **channels):
        segments = {"stage": Segments(Segment(*s) for s in stages)}
        recording = Recording({"tool": Stream(time, channels, UNITS)}, segments)
        found = measure(recording, Settings(**(settings or {})))
        return {row.metric: row for row in found if row.stage == stage}

    return rows


@pytest.fixture(scope="session")
def values_of(rows_of):
    return lambda *args, **kwargs: {k: row.value for k, row in rows_of(*args, **kwargs).items()}
