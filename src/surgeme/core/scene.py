"""What stands still around the tool."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from surgeme.core.stream import Stream
from surgeme.core.types import Array

type Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Scene:
    """The anatomy in scene pixels: the picture less camera shake, or the rectified screen."""

    lumen: Array | None = None  # true inside the vessel
    background: Array | None = None  # grey, 8 bits
    pixel_size: float | None = None  # mm
    gates: Mapping[str, tuple[Point, Point]] = field(default_factory=dict)
    targets: Mapping[str, Point] = field(default_factory=dict)
    difficulty: float | None = None  # of this trial's target
    tool: str | None = None  # the stream that moves in this scene
    wire_width: float | None = None
    why_no_lumen: str | None = None  # set where a lumen was asked for and cannot be had

    def scale(self, stream: Stream) -> float:
        """The length of a pixel in the unit of a stream's position."""
        return self.pixel_size if self.pixel_size and stream.unit("position") == "mm" else 1.0

    def in_pixels(self, stream: Stream, channel: str = "position") -> Array:
        """A stream's `position` or `shape` in this scene, though it be held in millimetres."""
        return stream.channels[channel] / self.scale(stream)
