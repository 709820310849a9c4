"""A trial's video, tracked once and then kept, as a track or as a recording."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.scene import Scene
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.core.track import DECIMALS, Track
from surgeme.core.types import Progress, silent
from surgeme.io.video import open_video
from surgeme.io.video.file import VideoFile
from surgeme.pipeline.cache import NO_CACHE, Cache, fingerprint
from surgeme.pipeline.hints import drawn_shapes, manual_tips, require_frames, trial_hints
from surgeme.pipeline.tracking import Pass, steered_pass, whole_pass
from surgeme.vision.repeats import hold_repeats

NO_WIRE = (
    "no wire was found. If there is one, point to it with --tip, --entry, --region or --empty "
    "(the same keys under [video] in the settings)."
)
# A video has at most two entries: without its points file, and with the latest one.
_UNAIDED, _STEERED = "track", "steered"


def open_trial_video(trial: Trial) -> VideoFile:
    settings = trial.settings.video
    return open_video(trial.files["video"], settings.fps, settings.interlace)


def track_trial(trial: Trial, cache: Cache = NO_CACHE, progress: Progress = silent) -> Track:
    """The track of a trial's video, with its manual tips and drawn shapes."""
    if (kept := cached_track(trial, cache)) is not None:
        return kept
    settings, video, key = trial.settings.video, open_trial_video(trial), _key(trial, cache)
    hints, found = trial_hints(trial, video), None
    # The papers' trackers run on from each point, so for them a point changes all that follows.
    if settings.method == "auto" or hints.manual == settings.tips:
        found = _load(cache, _UNAIDED, key)
        if found is None:
            found = whole_pass(video, settings, replace(hints, manual=settings.tips), progress)
            _store(cache, _UNAIDED, key, found)
    if found is None or found.tips != hints.manual:
        if found is None or (found.track.status == "lost").all():
            found = whole_pass(video, settings, hints, progress)
        else:
            found = steered_pass(video, found, _load(cache, _STEERED, key), hints, progress)
        _store(cache, _STEERED, key, found)
    return _finished(found, trial)


def cached_track(trial: Trial, cache: Cache) -> Track | None:
    """The same, but only if no frame needs tracking."""
    tips = manual_tips(trial)
    kind = _UNAIDED if tips == trial.settings.video.tips else _STEERED
    found = _load(cache, kind, _key(trial, cache))
    return _finished(found, trial) if found and found.tips == tips else None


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


def _key(trial: Trial, cache: Cache) -> str:
    if cache.folder is None:  # then the video need not be read for it
        return ""
    settings = trial.settings.video
    own = settings.model_dump(mode="json", exclude={"view_only", "offset", "empty"})
    return fingerprint(trial.files["video"], settings.empty and Path(settings.empty), own)


def _store(cache: Cache, kind: str, key: str, found: Pass) -> None:
    tips = list(found.tips.items())
    cache.put(kind, key, {"track": vars(found.track), "tips": tips, "patched": found.patched})


def _load(cache: Cache, kind: str, key: str) -> Pass | None:
    if (state := cache.get(kind, key)) is None:
        return None
    track = Track(**state["track"] | {"notes": tuple(state["track"]["notes"])})
    return Pass(track, {n: tip and (tip[0], tip[1]) for n, tip in state["tips"]}, state["patched"])


def _finished(found: Pass, trial: Trial) -> Track:
    track = hold_repeats(_without_patched(found.track, found.patched))
    if shapes := drawn_shapes(trial):
        from surgeme.vision.annotations import with_shapes

        require_frames("shape", shapes, len(track), trial.files["video"])
        track = with_shapes(track, shapes)
    return track


def _without_patched(track: Track, patched: list[int]) -> Track:
    """A decoder fills damage from earlier frames, and so shows a clear wire where none is."""
    if not patched:
        return track
    lost = np.isin(np.arange(len(track)), patched) & ~track.manual
    return replace(
        track,
        tip=np.where(lost[:, None], np.nan, track.tip),
        shape=np.where(lost[:, None, None], np.nan, track.shape),
        confidence=np.where(lost, 0, track.confidence),
        notes=(*track.notes, "The tip is marked lost in the damaged frames."),
    )
