"""The paper's feature vector at its own rate, and the stacking of neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.types import Array
from surgeme.gestures.features import DERIVED_FROM
from surgeme.gestures.frames import ROUNDING, sample
from surgeme.gestures.inputs import Input, Series, read_inputs, shared_inputs
from surgeme.signals import rotations

RATE = 10.0
MAX_WIDTH = 8000  # of a stacked vector: its covariance then takes half a gigabyte
_EDGE = 20


class Frames(NamedTuple):
    time: Array
    rows: Array  # NaN where an input is missing

    @property
    def whole(self) -> Array:
        return np.asarray(np.isfinite(self.rows).all(axis=1))


def paper_inputs(recordings: Sequence[Recording], wanted: Sequence[str]) -> list[Input]:
    """Every shared channel. A pose is read only to give a velocity that was not recorded."""
    inputs = shared_inputs(recordings, wanted)
    recorded = {(i.stream, DERIVED_FROM.get(i.channel)) for i in inputs}
    return [i for i in inputs if (i.stream, i.channel) not in recorded]


def paper_frames(inputs: Sequence[Input], recording: Recording) -> Frames:
    """Like the paper, velocities but no Cartesian position or rotation matrix."""
    first, last = recording.extent
    time = first + np.arange(int((last - first + ROUNDING) * RATE) + 1) / RATE
    parts = [
        part
        for i, series in zip(inputs, read_inputs(inputs, recording), strict=True)
        for part in _parts(i.channel, series, time)
    ]
    return Frames(time, np.concatenate(parts, axis=1))


def stack(rows: Array, neighbours: int, step: int) -> Array:
    """Each row with m neighbours on each side, s rows apart, from the earliest to the latest.

    The ends are padded with the means of the first and last 20 rows. A missing neighbour takes
    the value of the last one seen.
    """
    if (width := (2 * neighbours + 1) * rows.shape[1]) > MAX_WIDTH:
        raise InputError(
            f"stacking gives {width:,} features, and the limit is {MAX_WIDTH:,}. "
            "Use fewer neighbours or channels."
        )
    seen = np.flatnonzero(np.isfinite(rows).all(axis=1))
    if not len(seen):
        raise InputError("the channels are never all present at once. Check their clocks.")
    rows = rows[seen[np.maximum(seen.searchsorted(np.arange(len(rows)), "right") - 1, 0)]]
    reach = neighbours * step
    head, tail = (np.tile(end.mean(axis=0), (reach, 1)) for end in (rows[:_EDGE], rows[-_EDGE:]))
    at = np.arange(len(rows))[:, None] + np.arange(0, 2 * reach + 1, step)
    return np.concatenate([head, rows, tail])[at].reshape(len(rows), -1)


def _parts(channel: str, series: Series, time: Array) -> list[Array]:
    turning = channel == "orientation"
    before, now, after = (sample(series, time + lag / RATE, turning) for lag in (-0.5, 0, 0.5))
    if turning:
        turn = rotations.to_rotation_vector(rotations.multiply(after, rotations.inverse(before)))
        return [turn * RATE]
    change = (after - before) * RATE
    return {"position": [change], "gripper": [now, change]}.get(channel, [now])
