"""A tracker that loses its marker may repeat the last pose until it finds the marker again."""

from dataclasses import replace

import numpy as np

from surgeme.core.stream import Stream
from surgeme.core.types import Array

_LEAST_HELD = 4  # samples
_JUMP = 3.0  # times the steps that follow


def drop_frozen(stream: Stream) -> Stream:
    """The stream with a gap wherever its pose freezes exactly and then jumps.

    A tool at rest moves off by a step like the next ones, and frames that merely repeat do so all
    the time, so neither becomes a gap. The first sample of a freeze was measured, and stays.
    """
    if "position" not in stream.channels:
        return stream
    frozen = _frozen(stream)
    if not frozen.any():
        return stream
    pose = {
        name: np.where(frozen[:, None], np.nan, stream.channels[name])
        for name in stream.channels.keys() & {"position", "orientation"}
    }
    return replace(stream, channels={**stream.channels, **pose})


def _frozen(stream: Stream) -> Array:
    position = stream.channels["position"]
    frozen = np.zeros(len(stream), dtype=bool)
    same = (position[1:] == position[:-1]).all(axis=1)
    if same.sum() < _LEAST_HELD - 1:
        return frozen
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
