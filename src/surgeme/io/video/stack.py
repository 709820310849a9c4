"""Videos whose frames are stored one by one, and so can be read in any order."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress

import cv2
import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.io.pictures import grey_window, to_bytes
from surgeme.io.video.file import VideoFile

_SAMPLES = 5  # frames from which the grey scale of a deep video is set


class StackVideo(VideoFile):
    times: Array  # of the stored frames, damaged ones too, from the first that can be read
    inverted = False  # the largest value is black

    @abstractmethod
    def stored(self, index: int, colour: bool) -> Array:
        """A frame at the depth and size that it is stored in; `InputError` if it is damaged."""

    def in_turn(self, colour: bool) -> Iterator[Array]:
        """The frames up to the first damaged one, where that is quicker than one by one."""
        return iter(())

    def name(self, index: int) -> str:
        return f"stored frame {index + 1}"

    def prepare(self, times: Array, stretch: float = 1.0) -> None:
        """Take the size and the grey scale from the frames; `stretch` makes pixels square."""
        start, first = self._first_readable(len(times))
        self.times, self.expected_frames = times - times[start], len(times)
        self._stored = first.shape[:2]
        self.set_size(round(first.shape[1] * stretch), first.shape[0])
        self._window = (0.0, 255.0)
        if first.dtype != np.uint8:
            samples = [first]
            for index in {*np.linspace(start, len(times) - 1, _SAMPLES, dtype=int)} - {start}:
                with suppress(InputError):
                    samples.append(self.stored(int(index), colour=False))
            self._window = grey_window(samples)

    def pictures(self, colour: bool = True) -> Iterator[tuple[float, Array]]:
        damaged, in_turn = [], self.in_turn(colour)
        for index, time in enumerate(self.times):
            try:
                values = next(in_turn, None)
                values = self.stored(index, colour) if values is None else values
            except InputError:
                damaged.append(index)
            else:
                yield float(time), self.shown(values, index)
        if damaged:
            cut = damaged[0] + len(damaged) == len(self.times) and self.path.is_file()
            self.note(
                f"The video is {'truncated' if cut else 'damaged'}: {len(damaged)} of "
                f"{len(self.times)} frames cannot be read and are left out, the first being "
                f"{self.name(damaged[0])}."
            )

    def shown(self, values: Array, index: int) -> Array:
        if values.shape[:2] != self._stored:
            raise InputError(
                f"{self.name(index)} is {values.shape[1]}×{values.shape[0]} pixels, but the first "
                f"is {self._stored[1]}×{self._stored[0]}. Keep only the frames of one video.",
                self.path,
            )
        picture = values if values.dtype == np.uint8 else to_bytes(values, self._window)
        if picture.shape[1] != self.size[0]:
            picture = cv2.resize(picture, self.size, interpolation=cv2.INTER_CUBIC)
        return 255 - picture if self.inverted else picture

    def _first_readable(self, count: int) -> tuple[int, Array]:
        errors = []
        for index in range(min(count, 100)):
            try:
                return index, self.stored(index, colour=False)
            except InputError as error:
                errors.append(error)
        raise errors[0]
