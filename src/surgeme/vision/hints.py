"""What a user may tell a tracker. None of it is needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from surgeme.core.scene import Point
from surgeme.core.types import Array


@dataclass(frozen=True, eq=False)
class Hints:
    """Positions are in pixels of the picture; all but `manual` refer to the first frame."""

    region: tuple[float, float, float, float] | None = None  # x, y, width, height to search in
    entry: Point | None = None  # near where the wire comes into view
    manual: Mapping[int, Point | None] = field(default_factory=dict)  # by frame; None: hidden
    empty: Array | None = None  # the phantom with no wire: grey, 8 bits, the size of a frame
    screen: bool = False  # the video shows a filmed monitor, to be rectified
    corners: tuple[Point, Point, Point, Point] | None = None  # the screen's: TL, TR, BR, BL
