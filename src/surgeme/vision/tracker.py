"""The default tracker: the whole wire and its tip, with no seed."""

from collections.abc import Iterable

import cv2
import numpy as np

from surgeme.core.frames import Frame
from surgeme.core.track import SHAPE_POINTS, Track
from surgeme.vision.hints import Hints
from surgeme.vision.shape import resample_shape


def track_wire(frames: Iterable[Frame], hints: Hints) -> Track:
    """Follow the largest thing that differs from the median picture, from the border inwards."""
    kept = [Frame(frame.time, frame.grey.copy()) for frame in frames]
    n = len(kept)
    background = hints.empty
    if background is None:
        background = np.median([f.grey for f in kept[:: n // 20 + 1]], axis=0).astype(np.uint8)
    shape = np.full((n, SHAPE_POINTS, 2), np.nan)
    for i, frame in enumerate(kept):
        changed = cv2.blur(cv2.absdiff(frame.grey, background), (3, 3)) > 12
        count, labels, stats, _ = cv2.connectedComponentsWithStats(changed.view(np.uint8))
        if count < 2 or stats[1:, 4].max() < 30:
            continue
        points = np.argwhere(labels == 1 + stats[1:, 4].argmax())[:, ::-1]
        entry = points[np.minimum(points, background.shape[::-1] - points).min(axis=1).argmin()]
        ordered = points[np.linalg.norm(points - entry, axis=1).argsort()]
        shape[i] = resample_shape([part.mean(axis=0) for part in np.array_split(ordered, 20)])
    tip = shape[:, -1].copy()
    return Track(
        time=np.array([frame.time for frame in kept]),
        tip=tip,
        confidence=np.isfinite(tip[:, 0]).astype(float),
        manual=np.zeros(n, bool),
        shape=shape,
        to_scene=np.tile(np.eye(3), (n, 1, 1)),
        background=background,
        width=np.nan,
    )
