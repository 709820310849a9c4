"""What every kind of video file has in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.frames import MAX_PIXELS, Frame
from surgeme.core.types import Array


def thread_share() -> int:
    """A worker process is told its share of the cores; 0 means all of them."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(share), 16) if share.isdecimal() else 0


class VideoFile(ABC):
    """Each iteration decodes from the start. `notes` is complete once an iteration has ended."""

    format: str
    size: tuple[int, int]
    expected_frames: int | None = None
    pixel_size: float | None = None
    levels = (0, 255)  # black and white in `Frame.grey`

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = [path]  # all that the frames come from
        self.notes: list[str] = []
        self.patched: list[int] = []  # frames that the decoder made up in part, after damage

    def __iter__(self) -> Iterator[Frame]:
        return (Frame(time, picture) for time, picture in self.pictures(colour=False))

    @abstractmethod
    def pictures(self, colour: bool = True) -> Iterator[tuple[float, Array]]:
        """Each frame's time and picture: RGB if `colour` is asked for and there is any."""

    def to_stored(self, level: Array) -> Array:
        """Grey levels as a player shows them, on the scale of `Frame.grey`."""
        black, white = self.levels
        return np.rint(black + level * ((white - black) / 255)).astype(np.uint8)

    def to_shown(self, grey: Array) -> Array:
        """The other way: with black at 0 and white at 255."""
        black, white = self.levels
        return np.rint(np.interp(grey, (black, white), (0, 255))).astype(np.uint8)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def note_overruled(self, fps: float, own: float) -> None:
        if abs(fps / own - 1) > 0.01:
            self.note(f"Frames are timed at the given {fps:g} a second; the file says {own:.4g}.")

    def set_size(self, width: int, height: int) -> None:
        if not 0 < width * height <= MAX_PIXELS:
            raise InputError(
                f"has frames of {width}×{height} pixels; the limit is {MAX_PIXELS >> 20} "
                "megapixels. Export it at a smaller size.",
                self.path,
            )
        self.size = width, height

    def no_rate(self, hint: str = "") -> InputError:
        return InputError(
            f"does not say when its frames were taken{hint}. Give the frames a second with "
            "--fps, or as fps under [video] in the settings.",
            self.path,
        )
