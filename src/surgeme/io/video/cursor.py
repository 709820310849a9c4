"""Reading on from any frame of a video, with frames numbered by a list of their times."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, pairwise

import numpy as np
from av.video.reformatter import VideoReformatter

from surgeme.core.errors import InputError
from surgeme.core.frames import Frame
from surgeme.core.types import Array
from surgeme.io.video.container import ContainerVideo
from surgeme.io.video.decoder import Decoder
from surgeme.io.video.fields import Timed
from surgeme.io.video.file import VideoFile
from surgeme.io.video.stack import StackVideo

#: A frame's number, and a function that gives its picture: in colour if that is asked for.
type Step = tuple[int, Callable[[bool], Array]]

NEIGHBOURS = 8  # frames before a goal that are never skipped, so that stepping back is quick
_SAME = 1e-5  # seconds: times that were written to a file are rounded
_NEAR = 48  # frames that are quicker to decode than to seek past


class StackCursor:
    def __init__(self, video: StackVideo, times: Array | None) -> None:
        self._video = video
        self.times = video.times[video.times >= 0] if times is None else times

    def step(self, goal: int, hurry: bool) -> Step:
        video = self._video
        index = _place(video.times, self.times[goal])
        if index is None:
            raise _absent(video, goal)
        return goal, lambda colour: video.shown(video.stored(index, colour), index)

    def close(self) -> None:
        """No file is kept open."""


class ContainerCursor:
    """Seeks by time where times tell frames apart, and otherwise decodes from the start.

    With no `times` there is no numbering to match: frames are then those on show at the ticks
    of the header's rate, which for a steady rate are all of them.
    """

    def __init__(self, video: ContainerVideo, times: Array | None) -> None:
        self._video, self._converter = video, VideoReformatter()
        self._ticks = times is None and video.fps is None
        count = round(video.duration * video.rate) or video.expected_frames or 1
        self.times = np.arange(count) / (video.fps or video.rate or 1) if times is None else times
        # Where a given rate overrules the file's own times, they are learned on the way through.
        self._own = np.full(len(self.times), np.inf) if video.fps else self.times
        # The clock of a broadcast stream may start again, and then two frames share a stamp.
        joined = video.format in ("mpegts", "mpeg") and abs(video.duration - self.times[-1]) > 1
        self._seekable = video.has_clock and not joined
        self._decoder = Decoder(video.path, video.interlace)
        self._steps = self._numbered(self._decoder.frames())
        self._next = 0  # the first frame that the decoder has yet to pass
        self._sought = -1  # the frame that it last sought
        self._whole = True  # it has decoded every frame since the start

    def step(self, goal: int, hurry: bool) -> Step:
        """The next frame on the way to `goal`. In a `hurry`, some before it are skipped."""
        if not self._on_the_way(goal):
            self._seek(goal)
        if self._seekable and not (self._ticks or self._video.fps):
            skip = hurry and goal - NEIGHBOURS > self._next and not self._whole
            self._decoder.hurry_until = self._own[goal - NEIGHBOURS] - _SAME if skip else -np.inf
        step = next(self._steps, None)
        if step is not None and step[0] <= goal:
            self._next = step[0] + 1
            return step
        if self._whole:
            self._next = len(self.times)
            raise _absent(self._video, goal)
        # Damage or frames already skipped may hide the goal. A fresh seek mends the second.
        self._seekable &= self._sought != goal
        self._seek(goal)
        return self.step(goal, hurry)

    def close(self) -> None:
        self._decoder.close()

    def _on_the_way(self, goal: int) -> bool:
        if goal < self._next:
            return False
        goal = min(goal, self._known - 1)
        if goal - self._next < _NEAR or not self._seekable or goal == self._sought:
            return True
        keyframe = self._decoder.keyframe_before(self._own[goal])
        return keyframe is not None and keyframe <= self._own[self._next] and not self._whole

    @property
    def _known(self) -> int:
        return int(self._own.searchsorted(np.inf))

    def _seek(self, goal: int) -> None:
        self._sought, self._whole = min(goal, self._known - 1), False
        time = self._own[max(self._sought, 0)]
        for margin in (0, 2, 15) if self._seekable and self._known else ():
            self._decoder.seek(time - margin, self._video.origin)
            frames = self._decoder.frames()
            first = next(frames, None)
            if first is not None and first[0] <= time + _SAME:
                self._next = int(self._own.searchsorted(first[0] - _SAME))
                self._steps = self._numbered(chain([first], frames))
                return
        self._decoder.close()
        self._decoder = Decoder(self._video.path, self._video.interlace)
        self._steps, self._next, self._whole = self._numbered(self._decoder.frames()), 0, True

    def _numbered(self, frames: Iterator[Timed]) -> Iterator[Step]:
        for current, following in pairwise(chain(frames, [None])):
            assert current is not None
            time, frame = current
            picture = partial(self._video.shown, frame, self._converter)
            if self._ticks:
                span = np.array([time, following[0] if following else np.inf])
                first, end = self.times.searchsorted(span - 0.5 / (self._video.rate or 1))
                yield from ((number, picture) for number in range(first, end))
                continue
            known = self._known
            if known < len(self._own) and (not known or time > self._own[known - 1] + _SAME):
                self._own[known] = time
                self._seekable &= not (self._decoder.clock.stalled or self._decoder.clock.restarts)
            if (place := _place(self._own, time)) is not None:
                yield place, picture


def open_cursor(video: VideoFile, times: Array | None) -> StackCursor | ContainerCursor:
    if isinstance(video, StackVideo):
        return StackCursor(video, times)
    assert isinstance(video, ContainerVideo)
    return ContainerCursor(video, times)


def frames_at(video: VideoFile, times: Array, numbers: range) -> Iterator[Frame]:
    """Some of the frames that iterating over `video` gave at these `times`."""
    with closing(open_cursor(video, times)) as cursor:
        for goal in numbers:
            number = -1
            while number != goal:
                number, picture = cursor.step(goal, hurry=False)
            yield Frame(float(times[goal]), picture(False))


def _place(times: Array, time: float) -> int | None:
    index = int(times.searchsorted(time - _SAME))
    return index if index < len(times) and times[index] <= time + _SAME else None


def _absent(video: VideoFile, frame: int) -> InputError:
    return InputError(
        f"frame {frame} cannot be found. If the video has changed, track it again.", video.path
    )
