"""What a tracker saw in each frame of a video."""

from dataclasses import dataclass

import numpy as np

from surgeme.core.types import Array

SHAPE_POINTS = 64
DECIMALS = 3  # of a pixel, in a track file


@dataclass(frozen=True, eq=False)
class Track:
    """A row per decoded frame, in pixels of the picture; (0, 0) is the top-left pixel's centre.

    `to_scene` takes a frame's pixels to the scene: the picture without camera shake, or the
    rectified screen. A repeated frame carries its predecessor's row unchanged, but for its time.
    """

    time: Array  # n
    tip: Array  # n × 2, NaN where lost
    confidence: Array  # n, 0 to 1
    manual: Array  # n, bool
    shape: Array  # n × SHAPE_POINTS × 2, evenly spaced from entry to tip; NaN where unknown
    to_scene: Array  # n × 3 × 3
    background: Array  # the scene, grey, with as little of the wire as possible
    width: float  # the wire's, in scene pixels; NaN where unknown
    screen: bool = False  # the scene is a rectified screen
    notes: tuple[str, ...] = ()
    pixel_size: float | None = None  # mm, where the video itself states it

    def __len__(self) -> int:
        return len(self.time)

    @property
    def status(self) -> Array:
        return np.where(
            np.isnan(self.tip[:, 0]), "lost", np.where(self.manual, "manual", "tracked")
        )

    @property
    def scene_tip(self) -> Array:
        return transform(self.to_scene, self.tip[:, None])[:, 0]

    @property
    def scene_shape(self) -> Array:
        return transform(self.to_scene, self.shape)


def transform(homography: Array, points: Array) -> Array:
    """Points (… × k × 2) through homographies (… × 3 × 3)."""
    mapped = points @ np.swapaxes(homography[..., :2], -1, -2) + homography[..., None, :, 2]
    return mapped[..., :2] / mapped[..., 2:]
