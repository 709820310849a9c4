"""Pictures in time, whatever file they came from."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, Protocol, TypeAlias

from surgeme.core.types import Array

#: The most pixels in a frame: twice an 8K picture.
MAX_PIXELS = 2**26

#: Which field of an interlaced frame comes first; `auto` goes by the file's own flags.
Interlace: TypeAlias = Literal["auto", "top", "bottom", "none"]


class Frame(NamedTuple):
    """A decoded picture as a player shows it: rotated, deinterlaced, with square pixels.

    `grey` is 8 bits and may be a read-only view of the decoder's luma plane, with padded rows.
    """

    time: float  # seconds from the first frame
    grey: Array


class Video(Protocol):
    """Each iteration decodes from the start. `notes` is complete once an iteration has ended."""

    size: tuple[int, int]  # width, height
    expected_frames: int | None  # the header's claim, good for a progress bar only
    pixel_size: float | None  # mm
    notes: list[str]

    def __iter__(self) -> Iterator[Frame]: ...
