"""A pass through a container: frames in order, each with its time, past any damage."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, groupby, pairwise
from pathlib import Path

import av

from surgeme.core.errors import InputError
from surgeme.core.frames import Interlace
from surgeme.io.video.clock import FrameClock
from surgeme.io.video.fields import Timed, deinterlaced
from surgeme.io.video.file import thread_share

_BARE = ("h264", "hevc", "m4v")  # streams with no timestamps, for which FFmpeg would guess 25 Hz
# Only formats that hold their own frames: a playlist could name other files, or addresses.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,mxf,dv,gif,yuv4mpegpipe"
_OPTIONS = {"format_whitelist": ",".join((_FORMATS, *_BARE)), "protocol_whitelist": "file"}


class Decoder:
    def __init__(self, path: Path, interlace: Interlace, threaded: bool = True) -> None:
        self.interlace = interlace
        self.container, self.stream = _open(path)
        self.format = self.container.format.name.split(",")[0]
        if self.format == "avi" and _wholly_indexed(self.stream):
            # AVI times frames by counting them, and only its index keeps count across damage.
            self.container.close()
            self.container, self.stream = _open(path, fflags="+sortdts")
        self.stream.cctx.thread_type = "AUTO"
        self.stream.cctx.thread_count = thread_share() if threaded else 1
        self.has_clock = self.format not in _BARE
        self.tick = float(self.stream.time_base or 0)
        self.rate = float(self.stream.average_rate or self.stream.guessed_rate or 0)
        self.clock = FrameClock(step=1 / (self.rate or 25))
        self.errors = 0
        self.cut = self.format == "mpegts" and all(path.stat().st_size % n for n in (188, 192, 204))
        self.hurry_until = -math.inf  # before this time, skip frames that none refer to
        self._sought = False

    def close(self) -> None:
        self.container.close()

    @property
    def duration(self) -> float:
        """The header's claim, in seconds; 0 if it makes none."""
        if self.format == "avi":
            return self.stream.frames * self.tick
        if self.stream.duration:
            return self.stream.duration * self.tick
        start = (self.stream.start_time or 0) * self.tick if self.format == "matroska" else 0
        return max((self.container.duration or 0) / av.time_base - start, 0)

    def frames(self) -> Iterator[Timed]:
        decoded: Iterable[av.VideoFrame] = self.decoded()
        if self._sought:
            decoded = dropwhile(lambda frame: not frame.key_frame, decoded)
        stamped = ((self.stamp(frame), frame) for frame in decoded)
        for (woven, *_), run in groupby(self.clock.timed(stamped), self._layout):
            yield from deinterlaced(run, self.interlace if woven else "none")

    def decoded(self) -> Iterator[av.VideoFrame]:
        codec = self.stream.cctx
        for packet in chain(self._packets(), [None]):
            if self._sought and self.format != "avi":
                stamp = self._seconds(packet.pts if packet else None)
                early = stamp is not None and stamp - (self.clock.origin or 0) < self.hurry_until
                codec.skip_frame = "NONREF" if early else "DEFAULT"
            try:
                yield from codec.decode(packet)
            except av.FFmpegError as error:
                self.errors += 1
                if isinstance(error, BlockingIOError):  # it would refuse every packet from now on
                    codec.flush_buffers()

    def stamp(self, frame: av.VideoFrame) -> float | None:
        # AVI stores no time of showing; frames leave the decoder in step with the times of storing.
        return self._seconds(frame.dts if self.format == "avi" else frame.pts)

    def seek(self, time: float, origin: float) -> None:
        """Go near a time, by a clock that began at `origin`. Where it lands must be checked."""
        self.clock.origin, self._sought, self.hurry_until = origin, True, -math.inf
        with suppress(av.FFmpegError):
            self.container.seek(round((origin + time) / self.tick), stream=self.stream)

    def keyframe_before(self, time: float) -> float | None:
        """Roughly when the last keyframe up to `time` is, if the file has an index to tell."""
        origin, entries = self.clock.origin or 0, self.stream.index_entries
        if self.format not in ("mov", "matroska", "avi"):
            return None
        at = entries.search_timestamp(round((origin + time) / self.tick))
        return None if at < 0 else entries[at].timestamp * self.tick - origin

    def _packets(self) -> Iterator[av.Packet]:
        """Without a last packet that is cut short: its error would take sound frames with it."""
        packets: Iterable[av.Packet] = self._demuxed()
        if self._sought:
            packets = dropwhile(lambda packet: not packet.is_keyframe, packets)
        for packet, following in pairwise(chain(packets, [None])):
            assert packet is not None
            if following is None and (packet.is_corrupt or self.cut):
                self.cut = True
            else:
                self.errors += packet.is_corrupt
                yield packet

    def _demuxed(self) -> Iterator[av.Packet]:
        for _ in range(100):  # demuxers can often find their place again after an error
            try:
                yield from (packet for packet in self.container.demux(self.stream) if packet.size)
                return
            except av.FFmpegError:
                self.errors += 1
        self.cut = True

    def _seconds(self, stamp: int | None) -> float | None:
        return None if stamp is None else stamp * self.tick

    def _layout(self, timed: Timed) -> tuple[bool, int, int, str]:
        frame = timed[1]
        woven = frame.interlaced_frame if self.interlace == "auto" else self.interlace != "none"
        return woven, frame.width, frame.height, frame.format.name


def _open(path: Path, **options: str) -> tuple[av.container.InputContainer, av.VideoStream]:
    try:
        container = av.open(f"file:{path.absolute()}", container_options=_OPTIONS | options)
    except av.FFmpegError:
        raise InputError(_why_unreadable(path), path) from None
    moving = [
        stream
        for stream in container.streams.video
        if not stream.disposition & av.stream.Disposition.attached_pic
    ]
    known = [stream for stream in moving if stream.cctx is not None]
    if not known:
        container.close()
        problem = "is in a codec that cannot be decoded" if moving else "holds no pictures"
        raise InputError(f"{problem}. Export the video as H.264 in MP4.", path)
    best = container.streams.best("video")
    return container, next((stream for stream in known if stream is best), known[0])


def _wholly_indexed(stream: av.VideoStream) -> bool:
    entries = stream.index_entries
    return len(entries) > 0 and entries[len(entries) - 1].timestamp + 1 >= stream.frames > 0


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(8)
    if not head:
        return "is empty. Record or copy it again."
    if head[4:] == b"ftyp":
        return (
            "is an MP4 or MOV that is truncated or damaged: the index of its frames is missing, "
            "as when recording or copying is cut short. Copy it again, or repair it."
        )
    return (
        "is not a video that can be read. Give an MP4, AVI, MOV, MKV, MTS or DICOM file, or a "
        "folder of pictures."
    )
