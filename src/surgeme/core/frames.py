"""Pictures in time, whatever file they came from."""

from typing import Literal, NamedTuple

from surgeme.core.types import Array

#: The most pixels in a frame: twice an 8K picture.
MAX_PIXELS = 2**26

#: Which field of an interlaced frame comes first; `auto` goes by the file's own flags.
type Interlace = Literal["auto", "top", "bottom", "none"]


class Frame(NamedTuple):
    """A decoded picture as a player shows it: rotated, deinterlaced, with square pixels.

    `grey` is 8 bits and may be a read-only view of the decoder's luma plane, with padded rows.
    """

    time: float  # seconds from the first frame
    grey: Array
