"""A trial's video, tracked once and then kept, as a track or as a recording."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.scene import Scene
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.core.track import DECIMALS, Track
from surgeme.core.types import Progress, silent
from surgeme.io.video import open_video
from surgeme.io.video.file import VideoFile, thread_share
from surgeme.pipeline.cache import NO_CACHE, Cache, fingerprint
from surgeme.pipeline.hints import drawn_shapes, manual_tips, require_frames, trial_hints
from surgeme.vision.annotations import with_shapes
from surgeme.vision.repeats import hold_repeats

T = TypeVar("T")

NO_WIRE = (
    "no wire was found. If there is one, point to it with --tip, --entry, --region or --empty "
    "(the same keys under [video] in the settings)."
)
_KIND = "track"
_NOT_IN_KEY = {"view_only", "offset", "empty", "tip", "tip_frame"}  # the last three count by value


def open_trial_video(trial: Trial) -> VideoFile:
    settings = trial.settings.video
    return open_video(trial.files["video"], settings.fps, settings.interlace)


def track_trial(trial: Trial, cache: Cache = NO_CACHE, progress: Progress = silent) -> Track:
    """The track of a trial's video, with its manual tips and drawn shapes."""
    key = _key(trial) if cache.folder else ""
    state = cache.get(_KIND, key)
    if state is None:
        state = vars(_tracked(trial, progress))
        cache.put(_KIND, key, state)
    return _finished(state, trial)


def cached_track(trial: Trial, cache: Cache) -> Track | None:
    """The same, but only if the video has been tracked before."""
    state = cache.get(_KIND, _key(trial))
    return None if state is None else _finished(state, trial)


def video_recording(
    trial: Trial, cache: Cache = NO_CACHE, progress: Progress = silent
) -> Recording:
    """The stream `tip` in pixels of the scene: without camera shake, or on the rectified screen."""
    track = track_trial(trial, cache, progress)
    if (track.status == "lost").all():
        raise InputError(NO_WIRE, trial.files["video"])
    pixel_size = trial.settings.pixel_size or track.pixel_size
    # Rounded as in a track file, so that both give the same numbers and repeats stay equal.
    channels = {"position": track.scene_tip.round(DECIMALS)}
    if not np.isnan(track.shape[:, 0, 0]).all():
        channels["shape"] = track.scene_shape
    stream = Stream(track.time, channels, dict.fromkeys(channels, "px"))
    width = track.width if track.width > 0 else None
    scene = Scene(background=track.background, pixel_size=pixel_size, tool="tip", wire_width=width)
    return Recording({"tip": stream}, scene=scene, format="video", notes=track.notes)


def counted_frames(
    frames: Iterable[T], expected: int | None, task: str, progress: Progress
) -> Iterator[T]:
    """The frames, reporting on the way. A header's count may prove too small."""
    done = 0
    for done, frame in enumerate(frames, 1):
        if done % 16 == 1:
            progress(task, done, expected if expected and done <= expected else None)
        yield frame
    progress(task, done, done)


def _key(trial: Trial) -> str:
    settings = trial.settings.video
    empty = Path(settings.empty) if settings.empty else None
    own = settings.model_dump(mode="json", exclude=_NOT_IN_KEY)
    return fingerprint(trial.files["video"], empty, own, sorted(manual_tips(trial).items()))


def _tracked(trial: Trial, progress: Progress) -> Track:
    settings, video = trial.settings.video, open_trial_video(trial)
    hints = trial_hints(trial, video)
    frames = counted_frames(video, video.expected_frames, "Tracking", progress)
    if share := thread_share():
        cv2.setNumThreads(share)
    if settings.method == "auto":
        from surgeme.vision.tracker import track_wire

        track = track_wire(frames, hints)
    else:
        from surgeme.vision.paper_trackers import track_tip

        level = (
            None if settings.threshold is None else video.to_stored(np.array(settings.threshold))
        )
        track = track_tip(frames, hints, settings.method, None if level is None else float(level))
    require_frames("tip", hints.manual, len(track), video.path)
    track = replace(
        track,
        background=video.to_shown(track.background),
        notes=(*video.notes, *track.notes),
        pixel_size=None if track.screen else video.pixel_size,
    )
    return hold_repeats(track)


def _finished(state: dict[str, Any], trial: Trial) -> Track:
    track, shapes = Track(**state | {"notes": tuple(state["notes"])}), drawn_shapes(trial)
    require_frames("shape", shapes, len(track), trial.files["video"])
    return with_shapes(track, shapes)
