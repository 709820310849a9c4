"""One pass through a container: frames in order, each with its time, past any damage."""

from collections.abc import Iterator
from pathlib import Path

import av

from surgeme.core.errors import InputError
from surgeme.core.frames import Interlace

_BARE = ("h264", "hevc", "m4v")
# Only formats that hold their own frames: a playlist could name other files, or addresses.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,mxf,dv,gif,yuv4mpegpipe"
_OPTIONS = {"format_whitelist": ",".join((_FORMATS, *_BARE)), "protocol_whitelist": "file"}


class Decoder:
    def __init__(self, path: Path, interlace: Interlace, threads: int = 0) -> None:
        try:
            self.container = av.open(
                f"file:{path.absolute()}", container_options=_OPTIONS, metadata_errors="replace"
            )
        except av.FFmpegError:
            raise InputError("is not a video that can be read.", path) from None
        self.stream = self.container.streams.video[0]
        self.stream.thread_type = "AUTO"
        self.stream.codec_context.thread_count = threads
        self.format = self.container.format.name.split(",")[0]
        self.has_clock = self.format not in _BARE
        self.duration = (self.container.duration or 0) / av.time_base

    def close(self) -> None:
        self.container.close()

    def decoded(self) -> Iterator[av.VideoFrame]:
        return self.container.decode(self.stream)

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        start = None
        for frame in self.decoded():
            start = frame.time if start is None else start
            yield frame.time - start, frame

    def notes(self, fps: float | None) -> list[str]:
        return []
