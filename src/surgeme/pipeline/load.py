"""A trial's files in, one recording out: every stream on one clock and in its final unit."""

from dataclasses import replace
from pathlib import Path

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings import Settings
from surgeme.core.settings.source import Source
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.core.types import Progress, silent
from surgeme.core.units import UNKNOWN
from surgeme.io.columns import DEFAULT_TOOL
from surgeme.io.formats import kept, read_recording
from surgeme.io.labels import read_labels
from surgeme.pipeline.cache import NO_CACHE, Cache

_SLACK = 1.0  # seconds by which labels may overrun a recording without remark


def load_trial(trial: Trial, cache: Cache = NO_CACHE, progress: Progress = silent) -> Recording:
    """Time 0 is the first motion sample, or else the first video frame or force sample."""
    if trial.problem:
        raise InputError(trial.problem)
    recording = _in_millimetres(_joined(read_parts(trial, cache, progress), trial), trial.settings)
    recording = _labelled(_bounded(recording, trial), trial)
    flat = any(s.channels["position"].shape[1] == 2 for s in recording.tools.values())
    if flat or "lumen" in trial.files or trial.settings.anatomy.model_fields_set:
        from surgeme.pipeline.anatomy import add_anatomy

        recording = add_anatomy(recording, trial)
    return recording


def read_parts(
    trial: Trial, cache: Cache = NO_CACHE, progress: Progress = silent
) -> dict[str, Recording]:
    """Each file by its column, still on its own clock. The first leads the others."""
    files, settings, parts = trial.files, trial.settings, {}
    if "motion" in files:
        parts["motion"] = _read_motion(files["motion"], settings)
    if "video" in files and not settings.video.view_only:
        from surgeme.pipeline.video import video_recording

        parts["video"] = video_recording(trial, cache, progress)
    if "force" in files and files["force"] != files.get("motion"):
        parts["force"] = _read_force(files["force"], settings.force)
    if not parts:
        raise InputError("The trial has nothing to measure. Give it a motion file or a video.")
    if "master" in files:
        parts["master"] = _read_master(files["master"], settings.master)
    return parts


def _read_motion(path: Path, settings: Settings) -> Recording:
    if not settings.pose.model_fields_set:
        return read_recording(path, settings.motion)
    from surgeme.pipeline.setup import place_tip

    # The reference marker is needed though it may not be among the tools to keep.
    recording = read_recording(path, settings.motion.model_copy(update={"keep": []}))
    try:
        recording = place_tip(recording, settings)
    except InputError as error:
        raise InputError(str(error), path) from None
    return kept(recording, settings.motion.keep, path)


def _read_force(path: Path, source: Source) -> Recording:
    recording, streams = read_recording(path, source), {}
    for name, stream in recording.streams.items():
        if own := {c: v for c, v in stream.channels.items() if c in ("force", "torque")}:
            streams[name] = replace(stream, channels=own)
    if not streams:
        raise InputError("is given as a force log, but has no fx, fy or fz. Check the file.", path)
    return replace(recording, streams=_named(streams, "force"))


def _read_master(path: Path, source: Source) -> Recording:
    recording = read_recording(path, source)
    streams = {n: s for n, s in recording.streams.items() if s.role == "master"} or recording.tools
    if not streams:
        raise InputError("is given as a master log, but has no x or y. Check the file.", path)
    streams = {name: replace(stream, role="master") for name, stream in streams.items()}
    return replace(recording, streams=_named(streams, "master"))


def _named(streams: dict[str, Stream], kind: str) -> dict[str, Stream]:
    if len(streams) == 1 and (kind == "force" or DEFAULT_TOOL in streams):
        return {kind: next(iter(streams.values()))}
    return {name if name.startswith(kind) else f"{kind}_{name}": s for name, s in streams.items()}


def _joined(parts: dict[str, Recording], trial: Trial) -> Recording:
    (first, lead), *others = parts.items()
    settings = trial.settings
    lead = _shifted(lead, getattr(settings, first).offset or 0.0)
    origin = min(float(stream.time[0]) for stream in lead.streams.values())
    joined = []
    for column, other in others:
        from surgeme.pipeline.setup import synchronise

        source = Source(offset=getattr(settings, column).offset)
        try:
            lead, other = synchronise(lead, other, settings, source)
        except InputError as error:
            raise InputError(str(error), trial.files[column]) from None
        joined.append((column, other))
    for column, other in joined:
        names = {n: f"{column}_{n}" if n in lead.streams else n for n in other.streams}
        lead = replace(
            lead,
            streams={**lead.streams, **{names[n]: s for n, s in other.streams.items()}},
            offsets={**lead.offsets, **{names[n]: o for n, o in other.offsets.items()}},
            scene=other.scene if column == "video" else lead.scene,
            notes=lead.notes + other.notes,
        )
    return _shifted(lead, -origin)


def _shifted(recording: Recording, seconds: float) -> Recording:
    offsets = {name: recording.offsets.get(name, 0.0) + seconds for name in recording.streams}
    if not seconds:
        return replace(recording, offsets=offsets)
    segments = {
        kind: Segments(s._replace(start=s.start + seconds, end=s.end + seconds) for s in own)
        for kind, own in recording.segments.items()
    }
    streams = {name: stream.shifted(seconds) for name, stream in recording.streams.items()}
    return replace(recording, streams=streams, segments=segments, offsets=offsets)


def _in_millimetres(recording: Recording, settings: Settings) -> Recording:
    size = settings.pixel_size or recording.scene.pixel_size
    if size is None:
        return recording
    for name, stream in recording.tools.items():
        flat = stream.channels["position"].shape[1] == 2
        if stream.unit("position") == "px" or (flat and stream.unit("position") == UNKNOWN):
            for channel in stream.channels.keys() & {"position", "shape"}:
                stream = stream.with_channel(channel, stream.channels[channel] * size, "mm")
            recording = recording.with_stream(name, stream)
    return replace(recording, scene=replace(recording.scene, pixel_size=size))


def _bounded(recording: Recording, trial: Trial) -> Recording:
    recording = replace(recording, start=trial.start, end=trial.end)
    (start, end), (first, last) = recording.span, recording.extent
    given = trial.start is not None or trial.end is not None
    if given and not first - _SLACK <= start < end <= last + _SLACK:
        raise InputError(
            f"The task runs from {start:g} to {end:g} s, but the recording from {first:g} to "
            f"{last:.1f} s. Give `start` and `end` in seconds from its first sample."
        )
    return recording


def _are_elsewhere(segments: Segments, first: float, last: float) -> bool:
    """Whether labels count frames or milliseconds, or are another trial's. The last may overrun."""
    inside = [max(0, min(s.end, last) - max(s.start, first)) for s in segments]
    lengths = [s.end - s.start for s in segments]
    if sum(inside) >= sum(lengths) / 2:
        return False
    outside = sum(s.start > last or s.end < first for s in segments)
    held = any(2 * part > length for part, length in zip(inside, lengths, strict=True))
    return 2 * outside > len(lengths) or (not held and sum(inside) < sum(lengths) / 10)


def _labelled(recording: Recording, trial: Trial) -> Recording:
    if trial.action:
        whole = Segments([Segment(*recording.span, trial.action)])
        recording = recording.with_segments("gesture", whole)
    first, last = recording.extent
    for kind, column in (("gesture", "labels"), ("stage", "stages")):
        if (path := trial.files.get(column)) is None:
            continue
        segments = read_labels(path, getattr(trial.settings, f"{column}_tier"))
        end = max((s.end for s in segments), default=last)
        overrun = f"runs to {end:g} s, but the recording ends at {last:.1f} s."
        if _are_elsewhere(segments, first, last):
            raise InputError(
                f"{overrun} Give times in seconds from its first sample, and check that the "
                "files belong together.",
                path,
            )
        if end > last + _SLACK:
            recording = recording.with_notes(f"{path.name} {overrun}")
        recording = recording.with_segments(kind, segments)
    return recording
