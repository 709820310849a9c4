"""Write pictures as a video that any player opens."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from surgeme.core.errors import InputError
from surgeme.core.types import Array, PathArg
from surgeme.io.atomic import replacing

_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
_TICK = Fraction(1, 90_000)


def video_format(path: PathArg) -> str:
    """The container for an output's name. Call it before long work, to refuse a bad name early."""
    name = _FORMATS.get(Path(path).suffix.lower())
    if name is None:
        raise InputError("a video's name must end in .mp4, .mov or .mkv.", path)
    return name


def write_video(
    path: PathArg,
    pictures: Iterable[tuple[float, Array]],
    *,
    quality: int = 20,
    preset: str = "veryfast",
) -> None:
    """Encode pairs of a time and a grey or RGB picture, such as `Frame`s, in H.264.

    Each frame keeps its own time. `quality` runs from 0 (lossless) to 51, and `preset` is x264's.
    An odd width or height gains a line at the right or bottom, so that no pixel moves.
    """
    container, remaining = video_format(path), iter(pictures)
    opening = [picture for _, picture in zip(range(2), remaining, strict=False)]
    if not opening:
        raise InputError("there is no frame to write.", path)
    step = max(opening[-1][0] - opening[0][0], 0) or 1.0
    options = {"crf": str(quality), "preset": preset, "g": "40"}  # close keyframes: quick seeking
    with (
        replacing(path) as scratch,
        av.open(f"file:{scratch.absolute()}", "w", format=container) as file,
    ):
        rate = Fraction(min(max(1 / step, 1), 240)).limit_denominator(1001)
        stream = file.add_stream("libx264", rate=rate, options=options)
        stream.cctx.height, stream.cctx.width = (n + n % 2 for n in opening[0][1].shape[:2])
        stream.time_base = stream.cctx.time_base = _TICK
        stream.cctx.thread_type = "FRAME"
        converter, tick = VideoReformatter(), -1
        for time, picture in chain(opening, remaining):
            frame = converter.reformat(_frame(picture), format="yuv420p", dst_color_range="MPEG")
            tick = max(tick + 1, round(time / _TICK))
            frame.pts, frame.time_base = tick, _TICK
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def _frame(picture: Array) -> av.VideoFrame:
    padding = [(0, picture.shape[0] % 2), (0, picture.shape[1] % 2), (0, 0)][: picture.ndim]
    if any(after for _, after in padding):
        picture = np.pad(picture, padding, mode="edge")
    return av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "rgb24")
