"""A simulated video of a guidewire in an aortic phantom, with its truth."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from surgeme.core.frames import Frame
from surgeme.core.segments import Segments
from surgeme.core.stream import Stream
from surgeme.core.track import SHAPE_POINTS, Track
from surgeme.core.types import Array
from surgeme.simulate.fluoroscopy import empty_picture, stamp_number, wire_cover
from surgeme.simulate.navigation import Navigation
from surgeme.simulate.phantom import Phantom, Side, aortic_phantom
from surgeme.vision.shape import resample_shape

_FORCE_RATE = 100
_CATHETER_WIDTHS = 2.2


@dataclass(eq=False)
class SimulatedWire:
    """A video that draws its frames as they are asked for; the same seed gives the same ones.

    >>> clip = SimulatedWire(seed=1, skill=0.2, collisions=2)
    >>> len(clip.collision_spans), clip.size
    (2, (384, 320))
    """

    seed: int = 0
    skill: float = 0.5  # 0 for a novice, 1 for an expert
    target: str = "left_carotid"  # one of phantom.TARGETS
    pace: float = 1.0  # multiplies every speed
    collisions: int | None = None  # else drawn by skill and difficulty
    seconds: float | None = None  # cut the clip short, or let it run on with the wire parked
    fps: float = 20.0
    repeat: int = 1  # each picture is shown this many times, as by a slow fluoroscope
    pixel_size: float | None = 0.5  # mm; halve it for twice the resolution
    entry: Side = "bottom"
    bright: bool = False
    width: float = 3.0  # pixels
    contrast: float = 80.0  # grey levels; 0 gives a video with no wire
    noise: float = 2.0  # grey levels
    shake: float = 0.0  # the camera's tremble, in pixels
    catheter: float | None = None  # mm; the wire emerges from one this deep, and withdraws
    numbered: bool = False  # see fluoroscopy.frame_number
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.phantom: Phantom = aortic_phantom(self.pixel_size or 0.5, self.entry)
        self.navigation = Navigation(
            self.phantom, self.target, self._rng("moves"), skill=self.skill, pace=self.pace,
            width=self.width, collisions=self.collisions, catheter=self.catheter,
        )  # fmt: skip
        count = round((self.seconds or self.navigation.duration) * self.fps)
        self.expected_frames: int | None = count
        self.size: tuple[int, int] = self.lumen.shape[1], self.lumen.shape[0]
        self.time: Array = np.arange(count) / self.fps
        shown = np.arange(count) // self.repeat * self.repeat
        self._poses = self.navigation.poses(self.time[shown])
        self._shifts = self.shake * self._rng("shake").standard_normal((count, 2))[shown]
        self._shifts -= self._shifts[0]

    @property
    def lumen(self) -> Array:
        return self.phantom.lumen

    @property
    def collision_spans(self) -> Segments:
        return Segments(s for s in self.navigation.events("collision") if s.start < self.time[-1])

    @cached_property
    def background(self) -> Array:
        """The phantom with no wire, noise or shake."""
        return np.rint(empty_picture(self.phantom, self.bright)).astype(np.uint8)

    @cached_property
    def truth(self) -> Track:
        """What a perfect tracker would give. The scene is the first frame."""
        count = len(self.time)
        wires = (self.navigation.wire(pose, 2 * SHAPE_POINTS) for pose in self._poses)
        shape = np.array([resample_shape(w, SHAPE_POINTS) for w in wires]) + self._shifts[:, None]
        to_scene = np.tile(np.eye(3), (count, 1, 1))
        to_scene[:, :2, 2] = -self._shifts
        return Track(
            self.time, shape[:, -1], np.ones(count), np.zeros(count, dtype=bool), shape, to_scene,
            self.background, self.width,
        )  # fmt: skip

    @cached_property
    def force(self) -> Stream:
        """A sensor under the phantom, on the video's clock."""
        time = np.arange(round(self.time[-1] * _FORCE_RATE) + 1) / _FORCE_RATE
        force = self.navigation.force(time)[:, None] * np.array([0.48, 0.8, 0.36])
        force += self._rng("force").normal(0, 0.008, force.shape)
        return Stream(time, {"force": force}, {"force": "N"})

    def __iter__(self) -> Iterator[Frame]:
        rng, (width, height) = self._rng("noise"), self.size
        # Windows into one large field of noise cost far less than fresh noise for each frame.
        grain = self.noise * rng.standard_normal((2 * height, 2 * width), dtype=np.float32)
        for index, time in enumerate(self.time.tolist()):
            if index % self.repeat == 0:
                top, left = rng.integers((height, width))
                picture = self._draw(index) + grain[top : top + height, left : left + width]
            grey = cv2.convertScaleAbs(np.maximum(picture, 0))
            if self.numbered:
                stamp_number(grey, index)
            yield Frame(time, grey)

    def _draw(self, index: int) -> Array:
        pose, shift = self._poses[index], self._shifts[index]
        empty: Array = self.background.astype(np.float32)
        if self.shake:
            move = np.column_stack([np.eye(2), shift])
            empty = cv2.warpAffine(empty, move, self.size, borderMode=cv2.BORDER_REPLICATE)
        points = self.navigation.wire(pose, int(pose.depth / self.phantom.pixel_size / 3) + 2)
        # The wire goes on past the edge of the picture, however far the camera shakes.
        outside = (
            points[0] + (points[0] - points[1]) * np.arange(2 + 2 * self.shake, 0, -1)[:, None]
        )
        tubes = [(points, self.width)]
        if self.catheter:
            covered = round(self.catheter / pose.depth * (len(points) - 1)) + 1
            tubes.append((points[:covered], _CATHETER_WIDTHS * self.width))
        cover = np.zeros(empty.size, dtype=np.float32)
        for line, width in tubes:
            np.maximum.at(
                cover, *wire_cover(empty.shape, np.vstack([outside, line]) + shift, width)
            )
        return empty + cover.reshape(empty.shape) * (self.contrast * (1 if self.bright else -1))

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])
