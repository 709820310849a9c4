"""Any frame of a video at once, for a viewer.

Reaching a frame can mean decoding hundreds before it. So a thread keeps the frames around the
last one asked for ready, as JPEG, and turns from that work whenever a frame is wanted.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Self

import cv2
import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array
from surgeme.io.video.cursor import NEIGHBOURS, open_cursor
from surgeme.io.video.file import VideoFile

_QUALITY = 88
_BLOCK = 32  # frames are made ready a block at a time, so that playing does not cause seeks
_MOST_READY = 2048  # frames


class FrameReader:
    """Frame n as iterating over `video` numbers it, given the `times` of its track.

    Without `times`, frames are numbered at the header's rate. Several threads may ask at once.
    Close the reader, or use it in a `with` block, to end its thread and free up to `memory` bytes.
    """

    def __init__(self, video: VideoFile, times: Array | None = None, memory: int = 2**28) -> None:
        self._cursor = open_cursor(video, times)
        self.size, self.times = video.size, self._cursor.times
        self._memory, self._bytes = memory, 0
        self._ready: dict[int, bytes] = {}
        self._failed: dict[int, Exception] = {}
        self._wanted: Counter[int] = Counter()
        self._centre, self._closed = 0, False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def __len__(self) -> int:
        return len(self.times)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def jpeg(self, frame: int) -> bytes:
        """The frame as a player shows it, in colour where the video has any."""
        if not 0 <= frame < len(self):
            raise InputError(f"there is no frame {frame}; the video has 0 to {len(self) - 1}.")
        with self._changed:
            self._centre = frame
            self._wanted[frame] += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or not self._missing(frame))
            self._wanted -= Counter([frame])
            if frame in self._ready:
                return self._ready[frame]
            raise self._failed.get(frame) or InputError("the video was closed. Open it again.")

    def picture(self, frame: int) -> Array:
        """The same picture as an RGB array."""
        picture = cv2.imdecode(np.frombuffer(self.jpeg(frame), np.uint8), cv2.IMREAD_COLOR)
        return np.asarray(picture)[..., ::-1]

    def wait(self) -> None:
        """Until all that will be kept ready around the last frame asked for is."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._goal() is None)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()
        self._cursor.close()
        self._ready.clear()

    def _work(self) -> None:
        while True:
            with self._changed:
                while (goal := self._goal()) is None and not self._closed:
                    self._changed.wait()
                if self._closed or goal is None:
                    return
                hurry = goal in self._wanted
                keep = range(goal - NEIGHBOURS, goal + 1) if hurry else self._window()
            try:
                number, picture = self._cursor.step(goal, hurry)
                if number in keep and number not in self._ready:
                    self._store(number, _encoded(picture(True)))
            except Exception as error:  # it is raised in the thread that asks for the frame
                with self._changed:
                    self._failed[goal] = error
                    self._changed.notify_all()

    def _missing(self, frame: int) -> bool:
        return frame not in self._ready and frame not in self._failed

    def _goal(self) -> int | None:
        """The latest request first: a user who is scrubbing has left the earlier ones behind."""
        return next(filter(self._missing, chain(reversed(self._wanted), self._ahead())), None)

    def _ahead(self) -> Iterator[int]:
        window, block = self._window(), self._centre - self._centre % _BLOCK
        if self._failed:  # each further failure could cost a pass through the whole file
            window = range(max(window.start, self._centre), min(window.stop, self._centre + 1))
        for start, stop in (
            (self._centre, block + 2 * _BLOCK),
            (block - _BLOCK, self._centre),
            (self._centre, window.stop),
            (window.start, self._centre),
        ):
            yield from range(max(start, window.start), min(stop, window.stop))

    def _window(self) -> range:
        """The frames to keep ready. They fill half the memory, so that none is made twice."""
        fitting = self._memory * len(self._ready) // (2 * self._bytes or 1)
        count = min(max(fitting, 1), _MOST_READY)
        centre = self._centre - self._centre % max(count // 8, 1)
        start = max(min(centre - count // 2, len(self) - count), 0)
        return range(start, min(start + count, len(self)))

    def _spare(self) -> set[int]:
        return self._ready.keys() - self._wanted - set(self._window())

    def _store(self, frame: int, jpeg: bytes) -> None:
        with self._changed:
            self._ready[frame] = jpeg
            self._bytes += len(jpeg)
            while self._bytes > self._memory and (spare := self._spare()):
                farthest = max(spare, key=lambda n: abs(n - self._centre))
                self._bytes -= len(self._ready.pop(farthest))
            self._changed.notify_all()


def _encoded(picture: Array) -> bytes:
    if picture.ndim == 3:
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
