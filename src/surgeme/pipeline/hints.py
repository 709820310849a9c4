"""What a trial's settings and files tell the tracker, checked against its video."""

from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.scene import Point
from surgeme.core.settings.video import VideoSettings
from surgeme.core.study import Trial
from surgeme.core.types import Array
from surgeme.io.points import read_points, read_shapes
from surgeme.io.video import open_video
from surgeme.io.video.file import VideoFile
from surgeme.vision.hints import Hints

_EMPTY_FRAMES = 15  # of a video of the empty phantom: their median has little noise


def manual_tips(trial: Trial) -> dict[int, Point | None]:
    """Those of the points file, which overrule the one in the settings."""
    file = trial.files.get("points")
    return trial.settings.video.tips | (read_points(file) if file else {})


def drawn_shapes(trial: Trial) -> dict[int, Array]:
    return read_shapes(trial.files["shapes"]) if "shapes" in trial.files else {}


def trial_hints(trial: Trial, video: VideoFile) -> Hints:
    settings, manual = trial.settings.video, manual_tips(trial)
    for frame, tip in manual.items():
        if tip:
            require_in_picture(f"the tip given for frame {frame}", [tip], video)
    if settings.entry:
        require_in_picture("the entry point", [settings.entry], video)
    if settings.region:
        x, y, width, height = settings.region
        require_in_picture("the region's centre", [(x + width / 2, y + height / 2)], video)
    return Hints(
        region=settings.region,
        entry=settings.entry,
        manual=manual,
        empty=_empty_picture(settings, video),
        screen=settings.filmed,
        corners=settings.corners,
    )


def require_in_picture(what: str, points: Iterable[Point], video: VideoFile) -> None:
    width, height = video.size
    for x, y in points:
        if not (-1 <= x <= width and -1 <= y <= height):
            raise InputError(
                f"{what}, ({x:g}, {y:g}), is outside the picture of {width}×{height}. Give it in "
                "pixels from the top left corner.",
                video.path,
            )


def require_frames(what: str, marks: Mapping[int, object], count: int, video: Path) -> None:
    if marks and max(marks) >= count:
        raise InputError(
            f"a {what} is given for frame {max(marks)}, but the last frame is {count - 1}. Count "
            "frames from 0, and check that the marks were made on this video.",
            video,
        )


def _empty_picture(settings: VideoSettings, video: VideoFile) -> Array | None:
    if settings.empty is None:
        return None
    empty = open_video(settings.empty, fps=1)
    if empty.size != video.size:
        raise InputError(
            "the empty phantom is {}×{} pixels, but the video is {}×{}. Take it with the same "
            "camera, in the same place.".format(*empty.size, *video.size),
            empty.path,
        )
    median = np.median([frame.grey for frame in islice(empty, _EMPTY_FRAMES)], axis=0)
    return video.to_stored(empty.to_shown(median))
