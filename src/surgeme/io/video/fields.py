"""Deinterlacing. The two fields of a frame show a moving wire in two places."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import av.filter

from surgeme.core.frames import Interlace

type Timed = tuple[float, av.VideoFrame]


def deinterlaced(frames: Iterable[Timed], interlace: Interlace) -> Iterator[Timed]:
    """Each frame at the instant of its first field. All must have one size and pixel format.

    Where nothing moves, the other field's lines are kept, and so is the full resolution.
    """
    if interlace == "none":
        yield from frames
        return
    graph = None
    times: deque[float] = deque()
    for count, (time, frame) in enumerate(frames):
        graph = graph or _graph(frame, interlace)
        times.append(time)
        frame.pts = count
        graph.vpush(frame)
        yield from _ready(graph, times)
    if graph:
        graph.vpush(None)
        yield from _ready(graph, times)


def _graph(frame: av.VideoFrame, interlace: Interlace) -> av.filter.Graph:
    parity = {"top": "tff", "bottom": "bff"}.get(interlace, "auto")
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
        ),
        graph.add("bwdif", f"mode=send_frame:parity={parity}"),
        graph.add("buffersink"),
    ).configure()
    return graph


def _ready(graph: av.filter.Graph, times: deque[float]) -> Iterator[Timed]:
    while times:
        try:
            frame = graph.vpull()
        except BlockingIOError, EOFError:
            return
        yield times.popleft(), frame
