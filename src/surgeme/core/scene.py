"""What stands still around the tool."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from surgeme.core.types import Array

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Scene:
    """The anatomy in scene pixels: the picture less camera shake, or the rectified screen."""

    lumen: Array | None = None  # true inside the vessel
    background: Array | None = None  # grey, 8 bits
    pixel_size: float | None = None  # mm
    gates: Mapping[str, tuple[Point, Point]] = field(default_factory=dict)
    targets: Mapping[str, Point] = field(default_factory=dict)
    difficulty: float | None = None  # of this trial's target
