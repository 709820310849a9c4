"""MP4, MOV, MKV, AVI, MTS and their kin, through FFmpeg."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, VideoReformatter

from surgeme.core.errors import InputError
from surgeme.core.frames import Interlace
from surgeme.core.types import Array
from surgeme.io.video.decoder import Decoder
from surgeme.io.video.file import VideoFile

_PLAIN_LUMA = frozenset(
    ["gray", "nv12", "nv21", "yuva420p"]
    + [f"yuv{j}{n}p" for j in ("", "j") for n in (410, 411, 420, 422, 440, 444)]
)


class ContainerVideo(VideoFile):
    def __init__(self, path: Path, fps: float | None, interlace: Interlace) -> None:
        super().__init__(path)
        self.fps, self.interlace = fps, interlace
        with closing(Decoder(path, interlace, threaded=False)) as decoder:
            stream = decoder.stream
            self.format, self.has_clock = decoder.format, decoder.has_clock
            if fps is None and not decoder.has_clock:
                raise self.no_rate()
            self.set_size(stream.cctx.width or 1, stream.cctx.height or 1)
            first = next(decoder.decoded(), None)
            if first is None:
                raise InputError("holds no frame that can be decoded. Export it again.", path)
            self.duration, self.rate = decoder.duration, decoder.rate  # the header's claims
            self.expected_frames = stream.frames or round(self.duration * self.rate) or None
            self.origin = decoder.stamp(first) or 0.0
            self._stored = first.width, first.height
            aspect = stream.sample_aspect_ratio or 1
        self._turned, self._rows, self._columns = _orientation(first)
        self._square = round(first.width * aspect), first.height
        if self._turned and aspect < 1:  # the stored height is the width that is shown
            self._square = first.width, round(first.height / aspect)
        self.set_size(*self._square[:: -1 if self._turned else 1])
        name = first.format.name
        if name in _PLAIN_LUMA and name != "gray" and "j" not in name:
            self.levels = (0, 255) if first.color_range == ColorRange.JPEG else (16, 235)

    def pictures(self, colour: bool = True) -> Iterator[tuple[float, Array]]:
        converter = VideoReformatter()
        patched, inherited, count, time, held = [], False, 0, 0.0, 0
        with closing(Decoder(self.path, self.interlace)) as decoder:
            for time, frame in decoder.frames():
                if decoder.clock.stalled and self.fps is None:
                    raise self.no_rate()
                # Later frames are predicted from a patched one, until a keyframe starts afresh.
                inherited &= not frame.key_frame
                inherited |= frame.is_corrupt and frame.pict_type != PictureType.B
                if inherited or frame.is_corrupt:
                    patched.append(count)
                yield count / self.fps if self.fps else time, self.shown(frame, converter, colour)
                count, held = count + 1, frame.duration or 0
            self.patched = patched
            self._note_damage(decoder, count, time + held * decoder.tick)
            if self.fps is None:
                for note in decoder.clock.notes():
                    self.note(note)
            elif decoder.has_clock and time:
                self.note_overruled(self.fps, (count - 1) / time)

    def _note_damage(self, decoder: Decoder, count: int, end: float) -> None:
        # A length that is the whole file's may be that of its sound, which often runs on.
        own = decoder.stream.duration or len(decoder.container.streams) == 1
        short = decoder.has_clock and self.duration - end > 2.5 * decoder.clock.step + (not own)
        if decoder.cut:
            self.note(f"The video is truncated. The {count} frames that decode are kept.")
        elif short:
            self.note(
                f"The video ends at {end:.2f} s, though its header says {self.duration:.2f} s: it "
                f"is truncated, or the header is wrong. The {count} frames that decode are kept."
            )
        if decoder.errors > decoder.clock.restarts:  # a join looks like damage too
            self.note("The video is damaged. Frames that cannot be decoded are left out.")
        if self.patched:
            self.note(
                f"The video is damaged from frame {self.patched[0]}. Frames that show a partly "
                f"made-up picture: {len(self.patched)}."
            )

    def shown(self, frame: av.VideoFrame, converter: VideoReformatter, colour: bool) -> Array:
        """A decoded frame as a player shows it. In the common grey case nothing is copied."""
        picture: Array
        if colour:
            picture = converter.reformat(frame, format="rgb24").to_ndarray()
        else:
            if frame.format.name not in _PLAIN_LUMA:
                frame = converter.reformat(frame, format="gray", dst_color_range=ColorRange.JPEG)
            picture = _luma(frame)
        if (frame.width, frame.height) != self._stored:
            self.note("The picture changes size partway; it is scaled to the first frame's size.")
        if (frame.width, frame.height) != self._square:
            picture = cv2.resize(picture, self._square, interpolation=cv2.INTER_CUBIC)
        if self._turned:
            picture = cv2.transpose(picture)
        if self._rows < 0:
            picture = cv2.flip(picture, 0)
        return cv2.flip(picture, 1) if self._columns < 0 else picture


def _luma(frame: av.VideoFrame) -> Array:
    plane = frame.planes[0]
    if plane.line_size < 0:  # stored from the bottom up
        return frame.to_ndarray(format="gray")
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, plane.line_size)
    rows.flags.writeable = False  # the decoder still predicts later frames from it
    return rows[:, : plane.width]


def _orientation(frame: av.VideoFrame) -> tuple[bool, int, int]:
    """Whether to swap rows for columns, and then the direction of each, by the display matrix."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), "i4")[:5].tolist()  # x' = ax + cy, y' = bx + dy
    return (True, b, c) if abs(b) > abs(a) else (False, d, a)
