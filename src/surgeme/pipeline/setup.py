"""The set-up steps of a trial: from marker to tip, and from two clocks to one."""

from dataclasses import replace

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.core.settings.source import Source
from surgeme.core.settings.sync import SyncSettings
from surgeme.core.stream import Stream
from surgeme.io.devices.transforms import find_tool, frames
from surgeme.signals.poses import at_tip, relative_to
from surgeme.signals.sync import (
    Alignment,
    NoMatch,
    NoTaps,
    as_given,
    by_correlation,
    by_taps,
    shared_time,
)

# Their clocks count the device's own frames, so they agree with another file's only by chance.
_COUNTING = ("ndi", "ati-netft", "ati-daq")
_ASSUMED = "equal length"
_CALENDAR = 1e8  # seconds; a later time is a date


def place_tip(recording: Recording, settings: Settings) -> Recording:
    """Poses relative to `[pose] reference`, and positions at `[pose] tip`."""
    keep = [find_tool(name, recording.streams) for name in settings.motion.keep]
    if settings.pose.reference is not None:
        reference = find_tool(settings.pose.reference, recording.streams)
        recording = _referred(recording, reference, keep)
    tips = settings.pose.tip
    if tips is None:
        return recording
    if not isinstance(tips, dict):
        seen = [name for name, stream in recording.tools.items() if stream.valid.any()]
        tools = [name for name in seen if name in keep or not keep]
        if not tools:
            return recording  # which has no valid sample, as the caller will say
        if len(tools) > 1:
            raise InputError(
                f"[pose] has one tip for {len(tools)} tools ({', '.join(tools)}). Name the "
                "reference marker, or give tips by tool, as in tip = { port_1 = [0, 0, -150] }."
            )
        tips = {tools[0]: tips}
    for name, tip in tips.items():
        name = find_tool(name, recording.streams)
        recording = recording.with_stream(name, at_tip(posed(recording, name), tip))
    return recording


def posed(recording: Recording, name: str) -> Stream:
    stream = recording.streams[name]
    position = stream.channels.get("position")
    if position is None or position.shape[1] != 3 or "orientation" not in stream.channels:
        raise InputError(f"'{name}' is no full pose. Give it x, y, z and an orientation.")
    return stream


def _referred(recording: Recording, name: str, keep: list[str]) -> Recording:
    reference = replace(posed(recording, name), role="reference")
    if not reference.valid.any():
        raise InputError(f"the reference marker '{name}' is never in view. Choose another.")
    recording = recording.with_stream(name, reference)
    marker, frame = frames(name)
    for tool, stream in recording.tools.items():
        own = frames(tool)[1]
        if own == marker or (keep and tool not in keep):
            continue
        if own != frame or stream.channels["position"].shape[1] != 3:
            raise InputError(
                f"'{tool}' and the reference '{name}' are not in one frame. "
                "List the tools to use under [motion] keep."
            )
        recording = recording.with_stream(tool, relative_to(stream, reference))
    return recording


def align(
    lead: Recording, other: Recording, settings: SyncSettings, offset: float | None = None
) -> Alignment:
    """How the clock of `other` relates to that of `lead`."""
    ours, theirs = _watched(lead), _watched(other)
    first, second = ours[0], theirs[0]
    origin = float(second.time[0])
    together = float(first.time[0]) - origin
    if offset is not None or settings.method in ("start", "clock"):
        given = offset or 0.0
        # Clocks that are far apart leave only one reading of an offset: from start to start.
        readings = [given] if offset is None else [given, given + together]
        for reading in [given + together] if settings.method == "start" else readings:
            if shared_time(first, second, reading) > 0:
                return as_given(
                    settings.method if offset is None else "offset", first, second, reading
                )
        raise NoMatch(
            f"with an offset of {given:g} s, the recordings ({_times(first)}; {_times(second)}) "
            "share no time. Correct the offset, or find it with `surgeme sync`."
        )
    if settings.method == "taps":
        return by_taps(ours, theirs, settings)
    if settings.method == "correlation":
        return by_correlation(ours, theirs, settings)
    counted = any(r.format in _COUNTING for r in (lead, other)) and origin < _CALENDAR
    shared = not counted and shared_time(first, second, 0) >= 0.5
    moves = "position" in second.channels
    if moves:
        return as_given("clock", first, second) if shared else search(lead, other, settings)
    try:
        return by_taps(ours, theirs, settings)
    except NoMatch as failure:
        if not shared and isinstance(failure, NoTaps) and _span_alike(first, second):
            return as_given(_ASSUMED, first, second, together)
        if not shared:
            raise NoMatch(
                f"the two files are on different clocks, and {failure} "
                'If they began together, set [sync] method = "start".'
            ) from None
    return as_given("clock", first, second)


def _span_alike(first: Stream, second: Stream) -> bool:
    """A log that counts from its own start, for as long as the other, was started with it."""
    unequal = abs(first.duration - second.duration)
    return abs(second.time[0]) < 1 and unequal <= max(0.5, min(0.05 * first.duration, 2))


def search(lead: Recording, other: Recording, settings: SyncSettings) -> Alignment:
    """By taps or else by correlation, whatever the files' own clocks say."""
    ours, theirs = _watched(lead), _watched(other)
    try:
        return by_taps(ours, theirs, settings)
    except NoMatch as no_taps:
        try:
            return by_correlation(ours, theirs, settings)
        except NoMatch as unlike:
            raise NoMatch(f"{str(no_taps).partition('. ')[0]}; and {unlike}") from None


def synchronise(
    lead: Recording, other: Recording, settings: Settings, source: Source
) -> tuple[Recording, Recording]:
    """Both recordings on the clock of `lead`, which gains any taps as segments."""
    alignment = align(lead, other, settings.sync, source.offset)
    if alignment.taps:
        lead = lead.with_segments("tap", alignment.segments)
    streams = {name: alignment.apply(stream) for name, stream in other.streams.items()}
    other = replace(other, streams=streams, offsets=dict.fromkeys(streams, alignment.offset))
    if alignment.method in ("taps", "correlation"):
        drift = "" if alignment.drift is None else f", drift {alignment.drift * 1e6:+.0f} ppm"
        other = other.with_notes(
            f"Synchronised by {alignment.method}: offset {alignment.offset:+.3f} s{drift}."
        )
    if alignment.method == _ASSUMED:
        other = other.with_notes(
            "The force log shares no clock and no taps with the motion. As the two are about "
            "equally long, they are taken to start together; if they did not, give force_offset."
        )
    return lead, other


def _watched(recording: Recording) -> list[Stream]:
    """The streams that can show a tap or a movement, the most complete first."""
    streams = [s for s in recording.streams.values() if s.valid.any()]
    telling = [
        s for s in streams if s.role != "reference" and s.channels.keys() & {"position", "force"}
    ]
    if not streams:
        raise NoMatch("one of the recordings has no valid sample, so it cannot be synchronised.")
    return sorted(telling or streams, key=lambda s: -s.duration * s.valid.mean())


def _times(stream: Stream) -> str:
    return f"{stream.time[0]:.1f} to {stream.time[-1]:.1f} s"
