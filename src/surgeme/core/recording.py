"""Everything recorded in one trial, on one clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from surgeme.core.scene import Scene
from surgeme.core.segments import BREAK, Segments
from surgeme.core.stream import Stream


@dataclass(frozen=True, eq=False)
class Recording:
    """Streams by tool name, segments by kind (`gesture`, `stage`, `contact`, `collision`, `tap`).

    A reader leaves the device's own clock. In a loaded trial, time 0 is the first motion sample
    (or video frame), and `offsets` says what was added to each stream's clock to get there.
    `start` and `end` bound the task within the recording. `notes` tell the user what was found
    or done on the way in.
    """

    streams: Mapping[str, Stream]
    segments: Mapping[str, Segments] = field(default_factory=dict)
    scene: Scene = field(default_factory=Scene)
    format: str = ""
    offsets: Mapping[str, float] = field(default_factory=dict)
    start: float | None = None
    end: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def tools(self) -> dict[str, Stream]:
        """The instruments that move: no hand controller, reference marker or bare sensor."""
        return {
            name: stream
            for name, stream in self.streams.items()
            if stream.role == "tool" and "position" in stream.channels
        }

    @property
    def extent(self) -> tuple[float, float]:
        """The first and last time of the instruments, or of all streams if there is none."""
        streams = [s for s in (self.tools or self.streams).values() if len(s)]
        return min(float(s.time[0]) for s in streams), max(float(s.time[-1]) for s in streams)

    @property
    def span(self) -> tuple[float, float]:
        """When the task starts and ends."""
        first, last = self.extent
        return first if self.start is None else self.start, last if self.end is None else self.end

    @property
    def breaks(self) -> Segments:
        """Time that counts for nothing: breaks and synchronising taps."""
        return Segments(
            segment
            for kind, segments in self.segments.items()
            for segment in segments
            if kind == "tap" or segment.label == BREAK
        )

    def with_stream(self, name: str, stream: Stream) -> Self:
        return replace(self, streams={**self.streams, name: stream})

    def with_segments(self, kind: str, segments: Segments) -> Self:
        return replace(self, segments={**self.segments, kind: segments})

    def with_notes(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))
