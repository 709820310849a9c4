"""Tracking a wire in a video."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from surgeme.api.inputs import SettingsArg, as_settings
from surgeme.core.study import Trial
from surgeme.core.types import Array, PathArg, Progress, silent
from surgeme.pipeline.cache import Cache, default_cache

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["track"]


def track(
    video: PathArg,
    out: PathArg | None = None,
    *,
    lumen: PathArg | Array | None = None,
    points: PathArg | None = None,
    shapes: PathArg | None = None,
    overlay: PathArg | None = None,
    save_shapes: PathArg | None = None,
    save_scene: PathArg | None = None,
    save_lumen: PathArg | None = None,
    settings: SettingsArg = None,
    cache: PathArg | None = None,
    progress: Progress = silent,
    **options: Any,
) -> "pd.DataFrame":
    """A row per frame: `frame, time, x, y, confidence, status`, also written to `out` if given.

    `lumen` (a mask's file, an array, or "auto") adds `wall_distance` and `collision`. `points`
    and `shapes` are files of manual marks. `options` are keys of the settings' [video] table:
    `method`, `fps`, `screen`, `corners`, `region`, `entry`, `tip`, `empty` and so on. Tracks are
    kept in the folder `cache`, or else in the one that SURGEME_CACHE names. The result's `attrs`
    hold the counts of frames and collisions, and `notes` on what was found in the video.
    """
    import pandas as pd

    from surgeme.pipeline.track_files import Outputs, track_to_files

    trial = video_trial(video, settings, points, shapes, **options)
    outputs = Outputs(out, overlay, save_shapes, save_scene, save_lumen)
    outputs.check([settings] if isinstance(settings, str | Path) else [])
    tracked = track_to_files(trial, outputs, lumen, track_cache(cache), progress)
    table = pd.DataFrame(tracked.columns)
    table.attrs.update(tracked.summary)
    return table


def video_trial(
    video: PathArg,
    settings: SettingsArg,
    points: PathArg | None,
    shapes: PathArg | None,
    **options: Any,
) -> Trial:
    """A lone video as a trial, whatever its first bytes say: they may be what is damaged."""
    if options.get("empty") is not None:
        options["empty"] = str(options["empty"])
    changes = {f"video.{key}": value for key, value in options.items()}
    files = {"video": video, "points": points, "shapes": shapes}
    return Trial(
        Path(video).stem,
        files={column: Path(file) for column, file in files.items() if file is not None},
        settings=as_settings(settings, **changes),
    )


def track_cache(folder: PathArg | None) -> Cache:
    return default_cache() if folder is None else Cache(Path(folder).absolute())
