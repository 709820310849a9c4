"""What every kind of video file has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from surgeme.core.errors import InputError
from surgeme.core.frames import Frame
from surgeme.core.types import Array

#: The most pixels in a frame: twice an 8K picture.
MAX_PIXELS = 2**26


class VideoFile(ABC):
    """A `Video` on disk."""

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
