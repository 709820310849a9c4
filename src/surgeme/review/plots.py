"""Traces and tracks in the forms that the page draws."""

from base64 import b64encode
from typing import Any

import numpy as np

from surgeme.core.track import Track
from surgeme.core.types import Array
from surgeme.pipeline.results import Trace

DETAIL_POINTS = 3000  # two for each pixel of a wide timeline


def packed(values: Array | None) -> str | None:
    """Little-endian doubles in base 64: quicker than JSON on both sides, and NaN survives."""
    return None if values is None else b64encode(values.astype("<f8").tobytes()).decode()


def trace_data(trace: Trace) -> dict[str, Any]:
    arrays = ("time", "position", "speed", "force", "wall_distance")
    return {**trace._asdict(), **{name: packed(getattr(trace, name)) for name in arrays}}


def between(trace: Trace, start: float, end: float) -> Trace:
    """A stretch of a trace, thinned so that a peak of force or a near miss is never lost."""
    first, last = trace.time.searchsorted([start, end])
    rows = slice(max(min(first, len(trace.time) - 1) - 1, 0), last + 1)
    count = len(trace.time[rows])
    starts = np.arange(0, count, -(-count // DETAIL_POINTS))

    def thinned(values: Array | None, pick: np.ufunc) -> Array | None:
        return None if values is None else pick.reduceat(values[rows], starts)

    speed, position = thinned(trace.speed, np.add), trace.position
    if speed is not None and position is not None:
        speed = speed / np.diff(starts, append=count)
        # The speed is missing wherever a gap was thinned away, and no line may cross one.
        position = np.where(np.isnan(speed)[:, None], np.nan, position[rows][starts])
    return trace._replace(
        time=trace.time[rows][starts],
        position=position,
        speed=speed,
        force=thinned(trace.force, np.fmax),
        wall_distance=thinned(trace.wall_distance, np.fmin),
    )


def frame_data(track: Track, frame: int) -> dict[str, Any]:
    """What is drawn over one frame."""
    tip, shape = track.tip[frame].astype(float), track.shape[frame].astype(float)
    return {
        "tip": None if np.isnan(tip[0]) else tip.round(3),
        "shape": shape[~np.isnan(shape[:, 0])].round(1),
        "confidence": track.confidence[frame],
        "to_scene": track.to_scene[frame].ravel(),
        "to_picture": np.linalg.inv(track.to_scene[frame]).ravel(),
    }


def doubtful_runs(track: Track) -> Array:
    """Rows of a first frame and the frame after the last, where the tip is lost or unsure."""
    from surgeme.vision.tracker import DOUBTFUL

    doubtful = ((track.confidence < DOUBTFUL) | np.isnan(track.tip[:, 0])) & ~track.manual
    return np.flatnonzero(np.diff(doubtful, prepend=False, append=False)).reshape(-1, 2)
