"""Running a tracker over a trial's video."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from surgeme.core.frames import Frame
from surgeme.core.scene import Point
from surgeme.core.settings.video import VideoSettings
from surgeme.core.track import Track
from surgeme.core.types import Progress
from surgeme.io.video.file import VideoFile, thread_share
from surgeme.pipeline.hints import require_frames
from surgeme.vision.hints import Hints


class Pass(NamedTuple):
    """What a tracker gave, as it is cached."""

    track: Track
    tips: dict[int, Point | None]  # the manual ones that it was given
    patched: list[int]  # frames that the decoder made up in part


def whole_pass(video: VideoFile, settings: VideoSettings, hints: Hints, progress: Progress) -> Pass:
    frames = counted_frames(video, video.expected_frames, "Tracking", progress)
    if share := thread_share():
        cv2.setNumThreads(share)
    if settings.method == "auto":
        from surgeme.vision.tracker import track_wire

        track = track_wire(frames, hints)
    else:
        from surgeme.vision.paper_trackers import track_tip

        level = settings.threshold and float(video.to_stored(np.array(settings.threshold)))
        track = track_tip(frames, hints, settings.method, level)
    require_frames("tip", hints.manual, len(track), video.path)
    track = replace(
        track,
        background=video.to_shown(track.background),
        notes=(*video.notes, *track.notes),
        pixel_size=None if track.screen else video.pixel_size,
    )
    return Pass(track, dict(hints.manual), video.patched)


def steered_pass(
    video: VideoFile, unaided: Pass, earlier: Pass | None, hints: Hints, progress: Progress
) -> Pass:
    """Only the frames around the manual tips are decoded."""
    from surgeme.io.video.cursor import frames_at
    from surgeme.vision.steering import steered

    def read(numbers: range) -> Iterator[Frame]:
        frames = frames_at(video, track.time, numbers)
        return counted_frames(frames, len(numbers), "Tracking around a manual tip", progress)

    track = unaided.track
    require_frames("tip", hints.manual, len(track), video.path)
    stored = replace(track, background=video.to_stored(track.background))
    found = steered(stored, hints, read, earlier and (earlier.track, earlier.tips))
    return Pass(replace(found, background=track.background), dict(hints.manual), unaided.patched)


def counted_frames[T](
    frames: Iterable[T], expected: int | None, task: str, progress: Progress
) -> Iterator[T]:
    """The frames, reporting on the way. A header's count may prove too small."""
    done = 0
    for done, frame in enumerate(frames, 1):
        if done % 16 == 1:
            progress(task, done, expected if expected and done <= expected else None)
        yield frame
    progress(task, done, done)
