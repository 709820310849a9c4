"""A tracker that loses its marker may repeat the last pose, or write stand-in numbers."""

from dataclasses import replace
from functools import reduce

import numpy as np

from surgeme.core.stream import Stream
from surgeme.core.types import Array

_LEAST_HELD = 4  # samples
_JUMP = 3.0  # times the steps that follow
_NINES = [999, 9999, 99999, 999999, 999.9, 999.99, 999.999, 9999.9, 9999.99]


def drop_frozen(stream: Stream) -> Stream:
    """The stream with a gap wherever its pose freezes exactly and then jumps.

    A tool at rest moves off by a step like the next ones, and frames that merely repeat do so all
    the time, so neither becomes a gap. The first sample of a freeze was measured, and stays.
    """
    return _without(stream, _frozen(stream)) if "position" in stream.channels else stream


def drop_stand_ins(stream: Stream) -> Stream:
    """The stream with a gap wherever zeros, or the like of -9999, stand for a lost tool."""
    position = stream.channels.get("position")
    if position is None:
        return stream
    suspect = reduce(np.logical_and, (axis == 0 for axis in position.T))
    if not -999 < position.min() <= position.max() < 999:
        suspect |= np.isin(np.abs(position), _NINES) @ np.ones(position.shape[1], dtype=bool)
    return _without(stream, far_off(position, suspect))


def far_off(position: Array, suspect: Array) -> Array:
    """Which of the suspect rows lie over ten of the tool's steps from where it then was."""
    found = np.zeros(len(position), dtype=bool)
    if not suspect.any():
        return found
    rows = np.flatnonzero(~suspect & (np.abs(position).sum(axis=1) < 1e15))
    steps = np.linalg.norm(np.diff(position[rows], axis=0), axis=1)
    if not steps.any():
        return found
    asked = np.flatnonzero(suspect)
    after = rows.searchsorted(asked)
    sides = (rows[np.clip(after + side, 0, len(rows) - 1)] for side in (-1, 0))
    away = np.minimum(*(np.linalg.norm(position[s] - position[asked], axis=1) for s in sides))
    found[asked] = away > 10 * np.percentile(steps[steps > 0], 90)
    return found


def _without(stream: Stream, lost: Array) -> Stream:
    if not lost.any():
        return stream
    pose = {
        name: np.where(lost[:, None], np.nan, stream.channels[name])
        for name in stream.channels.keys() & {"position", "orientation"}
    }
    return replace(stream, channels={**stream.channels, **pose})


def _frozen(stream: Stream) -> Array:
    position = stream.channels["position"]
    frozen = np.zeros(len(stream), dtype=bool)
    same = position[1:, 0] == position[:-1, 0]
    if not (same[2:] & same[1:-1] & same[:-2]).any():
        return frozen
    for axis in position.T[1:]:
        same &= axis[1:] == axis[:-1]
    if "orientation" in stream.channels:
        size = np.abs(np.nan_to_num(stream.channels["orientation"]))
        same &= (size[1:] == size[:-1]).all(axis=1)
    fresh = np.flatnonzero(np.append(True, ~same))
    held = np.diff(fresh)
    steps = np.linalg.norm(np.diff(position[fresh], axis=0), axis=1)
    moves = np.flatnonzero(steps > 0)
    if len(moves) < 4:
        return frozen
    # A step across dropped rows is long for a reason of its own.
    waits = stream.time[fresh[1:]] - stream.time[fresh[1:] - 1]
    steps /= np.maximum(1, waits / max(stream.duration / (len(stream) - 1), 1e-9))
    long = held[moves] >= max(_LEAST_HELD, 2 * np.percentile(held, 90) + 1)
    # The last moves have too few after them, and are judged by those before.
    after = np.flatnonzero(long)[:, None] + np.arange(1, 4)
    usual = np.median(steps[moves[np.where(after < len(moves), after, after - 4)]], axis=1)
    runs = moves[long]
    for run in runs[steps[runs] > _JUMP * usual]:
        frozen[fresh[run] + 1 : fresh[run + 1]] = True
    return frozen
