"""A tracked wire in its vessel: wall distances, contacts, collisions, retractions and stages."""

import math
from dataclasses import replace

import numpy as np

from surgeme.core.errors import InputError, Unmeasurable, suggest
from surgeme.core.recording import Recording
from surgeme.core.segments import Segments, rows_between
from surgeme.core.settings import Settings
from surgeme.core.settings.anatomy import AnatomySettings
from surgeme.core.study import Trial
from surgeme.core.track import Track
from surgeme.core.types import Array
from surgeme.core.words import counted
from surgeme.pipeline.lumen import LumenArg, choose_lumen
from surgeme.vision.contacts import contact_distance, find_collisions, find_contacts, runs
from surgeme.vision.gates import gate_stages, gate_times
from surgeme.vision.lumen import distance_map, sample
from surgeme.vision.retractions import find_retractions
from surgeme.vision.wire import Wire


def add_anatomy(
    recording: Recording, trial: Trial, width: float = math.nan, lumen: LumenArg = None
) -> Recording:
    """The recording with its scene, distance channels, and segments of each kind that it allows.

    `width` is the wire's in pixels, if the scene does not hold it. `lumen` takes the place of
    the trial's own. A lumen that cannot be had leaves a note, and the other metrics stand.
    """
    anatomy = trial.settings.anatomy
    lumen = trial.files.get("lumen") if lumen is None else lumen
    recording = _with_scene(recording, trial, width)
    if trial.files.keys() & {"points", "shapes"} and recording.scene.background is None:
        recording = recording.with_notes("Points and shapes are unused: no video is tracked.")
    tool = recording.scene.tool
    if tool is None:
        wanted = lumen is not None or anatomy.gates or anatomy.has_lumen
        return _without_lumen(recording, _why_no_tool(recording)) if wanted else recording
    stream, scene = recording.streams[tool], recording.scene
    tip, shape = scene.in_pixels(stream, "position"), None
    if "shape" in stream.channels:
        shape = scene.in_pixels(stream, "shape")
    wire = Wire.seen(stream.time, tip, shape, scene.wire_width or math.nan)
    if wire.followed:
        recording = recording.with_segments("retraction", find_retractions(wire))
    if anatomy.gates:
        recording = _with_stages(recording, wire, anatomy)
    recording = _with_saved_columns(recording, tool, wire)
    try:
        mask = choose_lumen(lumen, anatomy, wire, scene.background)
        if mask is not None and stream.unit("position") == "mm" and scene.pixel_size is None:
            raise Unmeasurable("positions are in mm and the lumen in pixels. Set pixel_size")
    except Unmeasurable as reason:
        return _without_lumen(recording, str(reason))
    return recording if mask is None else _with_walls(recording, tool, wire, mask, anatomy)


def find_lumen(track: Track, settings: Settings, lumen: LumenArg = None) -> Array | None:
    """The lumen of a tracked video, if `lumen` or the settings ask for one."""
    try:
        return choose_lumen(lumen, settings.anatomy, _tracked_wire(track), track.background)
    except Unmeasurable as reason:
        raise InputError(f"No lumen: {reason}.") from None


def wall_columns(track: Track, settings: Settings, lumen: Array) -> dict[str, Array]:
    """A track's `wall_distance` (scene pixels) and `collision` (0 or 1; NaN with no shapes)."""
    distances, wire = distance_map(lumen), _tracked_wire(track)
    collision = _collisions(wire, distances, settings.anatomy).codes(track.time, ["collision"]) + 1
    return {
        "wall_distance": sample(distances, track.scene_tip),
        "collision": collision if wire.followed else np.full(len(track), np.nan),
    }


def wall_notes(track: Track, settings: Settings, lumen: Array) -> list[str]:
    return _near_misses(_tracked_wire(track), distance_map(lumen), settings.anatomy)


def _tracked_wire(track: Track) -> Wire:
    return Wire.seen(track.time, track.scene_tip, track.scene_shape, track.width)


def _reach(wire: Wire, anatomy: AnatomySettings) -> float:
    return anatomy.contact_distance or contact_distance(wire)


def _collisions(wire: Wire, distances: Array, anatomy: AnatomySettings) -> Segments:
    strict = anatomy.collision_rule == "clear_shaft"
    return find_collisions(wire, distances, _reach(wire, anatomy), clear_shaft=strict)


def _near_misses(wire: Wire, distances: Array, anatomy: AnatomySettings) -> list[str]:
    """A lumen painted a few pixels too wide would read as a trial with no collisions."""
    if anatomy.contact_distance or not wire.followed:
        return []
    reach = contact_distance(wire)
    missed = sum(
        bool((sample(distances, wire.tip[rows_between(wire.time, *push[:2])]) > reach).all())
        for push in find_collisions(wire, distances, 2 * reach)
    )
    note = (
        f"Not counted as collisions: {counted(missed, 'time')} that the shaft bent with the tip "
        f"held {reach:.0f} to {2 * reach:.0f} pixels from the wall. If the lumen is drawn too "
        "wide, correct it or raise [anatomy] contact_distance."
    )
    return [note] if missed else []


def _flat_tools(recording: Recording) -> list[str]:
    return [name for name, s in recording.tools.items() if s.channels["position"].shape[1] == 2]


def _why_no_tool(recording: Recording) -> str:
    if _flat_tools(recording):
        return "several tools move in the picture. Name one `tip`, or choose it with [motion] keep"
    return "the lumen and gates need a tip that was tracked in a picture (x and y, with no z)"


def _with_scene(recording: Recording, trial: Trial, width: float) -> Recording:
    anatomy, flat = trial.settings.anatomy, _flat_tools(recording)
    scene = replace(
        recording.scene,
        tool="tip" if "tip" in flat else flat[0] if len(flat) == 1 else None,
        pixel_size=recording.scene.pixel_size or trial.settings.pixel_size,
        wire_width=width if width > 0 else recording.scene.wire_width,
        gates=anatomy.gates,
        targets={name: t.point for name, t in anatomy.targets.items() if t.point},
        difficulty=anatomy.difficulty(trial.target),
    )
    if trial.target and anatomy.targets and anatomy.target(trial.target) is None:
        remedy = suggest(trial.target, anatomy.targets)
        recording = recording.with_notes(f"[anatomy.targets] has no '{trial.target}'. {remedy}")
    return replace(recording, scene=scene)


def _without_lumen(recording: Recording, reason: str) -> Recording:
    scene = replace(recording.scene, lumen=None, why_no_lumen=reason)
    return replace(recording, scene=scene).with_notes(f"No wall metrics: {reason}.")


def _with_stages(recording: Recording, wire: Wire, anatomy: AnatomySettings) -> Recording:
    given = recording.segments.get("stage", Segments())
    if given.labels:
        return recording.with_notes("The stages are those of the stages file, not of the gates.")
    if not len(wire):
        return recording
    start, end = recording.span
    times = {g: min(max(t, start), end) for g, t in gate_times(wire, anatomy.gates).items()}
    if missed := [gate for gate in anatomy.gates if gate not in times]:
        recording = recording.with_notes(f"Gates that the tip did not cross: {', '.join(missed)}.")
    stages = gate_stages(times, start, end, anatomy.first_stage)
    return recording.with_segments("stage", Segments([*given, *stages]))


def _with_distance(recording: Recording, tool: str, name: str, pixels: Array) -> Recording:
    stream = recording.streams[tool]
    stream = stream.with_channel(
        name, pixels * recording.scene.scale(stream), stream.unit("position")
    )
    return recording.with_stream(tool, stream)


def _with_walls(
    recording: Recording, tool: str, wire: Wire, lumen: Array, anatomy: AnatomySettings
) -> Recording:
    distances, stream = distance_map(lumen), recording.streams[tool]
    scene = replace(recording.scene, lumen=lumen, why_no_lumen=None)
    recording = replace(recording, scene=scene)
    from_tip = sample(distances, scene.in_pixels(stream, "position"))
    recording = _with_distance(recording, tool, "wall_distance", from_tip)
    if "shape" in stream.channels:
        from_shape = sample(distances, scene.in_pixels(stream, "shape")).mean(axis=1)
        recording = _with_distance(recording, tool, "shape_wall_distance", from_shape)
    if wire.followed:
        recording = recording.with_segments("collision", _collisions(wire, distances, anatomy))
        recording = recording.with_notes(*_near_misses(wire, distances, anatomy))
    return recording.with_segments("contact", find_contacts(wire, distances, _reach(wire, anatomy)))


def _with_saved_columns(recording: Recording, tool: str, wire: Wire) -> Recording:
    """A track file keeps what was measured with it, though the shape and the lumen are gone."""
    stream = recording.streams[tool]
    if "wall_distance" in stream.channels and stream.unit("wall_distance") != "mm":
        pixels = stream.channels["wall_distance"]
        recording = _with_distance(recording, tool, "wall_distance", pixels)
    if "collision" in stream.channels and stream.present("collision").any() and len(wire):
        colliding = stream.channels["collision"].ravel()[stream.valid] > 0.5
        spans = (wire.span(rows, "collision") for rows in runs(colliding, colliding))
        recording = recording.with_segments("collision", Segments(spans))
    return recording
