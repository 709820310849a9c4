"""Reading, describing, converting and measuring one recording."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from surgeme.api.inputs import RecordingArg, SettingsArg, as_recording, as_settings, as_trial
from surgeme.core.measurement import Measurement
from surgeme.core.recording import Recording
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.core.types import PathArg, Progress, silent
from surgeme.io.atomic import refuse_overwrite
from surgeme.io.devices.clocks import NoClock
from surgeme.io.export import write_motion
from surgeme.io.paths import file_name
from surgeme.metrics.measure import measure as measure_recording
from surgeme.metrics.registry import Metric
from surgeme.metrics.window import Tool
from surgeme.pipeline.results import measurement_frame
from surgeme.pipeline.summaries import quality
from surgeme.pipeline.trial import with_predictions

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["convert", "info", "measure", "read"]

type Smoothing = float | Literal["auto", "none"] | str | None


def read(path: Trial | PathArg, *, settings: SettingsArg = None, **options: Any) -> Recording:
    """A recording, a video (which is tracked) or a study's trial, as streams on one clock.

    `options` are `rate` and `format`, for a file that does not tell them, and the trial's other
    files: `force`, `master`, `labels`, `stages`, `lumen`, `points` and `shapes`.
    """
    return as_recording(path, settings, **options)


def info(path: PathArg, *, settings: SettingsArg = None, **options: Any) -> dict[str, Any]:
    """A file's `format`, `streams` and `notes`. A video is decoded, but not tracked."""
    trial = as_trial(path, settings, **options)
    unknown: dict[str, None] = {}
    try:
        recording = _frames(trial) if "video" in trial.files else as_recording(trial)
    except NoClock as why:  # samples and channels can be told with any rate
        recording = as_recording(trial, rate=30).with_notes(str(why))
        unknown = dict.fromkeys(("rate", "duration", "gaps", "longest_gap", "observed"))
    tools = (Tool(name, recording, trial.settings) for name in recording.streams)
    streams = [quality(tool)._asdict() | unknown for tool in tools]
    return {"format": recording.format, "streams": streams, "notes": list(recording.notes)}


def _frames(trial: Trial) -> Recording:
    from surgeme.pipeline.video import open_trial_video

    video = open_trial_video(trial)
    time = np.array([picture.time for picture in video])
    stream = Stream(time, {"frame": np.arange(len(time))}, {"frame": ""})
    size = "The picture is {} × {} pixels.".format(*video.size)
    return Recording({"video": stream}, format="video", notes=(size, *video.notes))


def convert(
    path: PathArg, out: PathArg, *, settings: SettingsArg = None, **options: Any
) -> list[Path]:
    """Write a plain motion table for each stream into the folder `out`, on the file's own clock."""
    trial = as_trial(path, settings, **options)
    recording = as_recording(trial)
    origin = -next(iter(recording.offsets.values()))
    paths = [Path(out) / f"{trial.name}_{file_name(tool)}.csv" for tool in recording.streams]
    for target in paths:
        refuse_overwrite(target, trial.files.values())
    for target, (tool, stream) in zip(paths, recording.streams.items(), strict=True):
        write_motion(target, {tool: stream.shifted(origin)})
    return paths


def measure(
    source: RecordingArg,
    *,
    settings: SettingsArg = None,
    smoothing: Smoothing = None,
    metrics: Iterable[Metric] = (),
    **options: Any,
) -> "pd.DataFrame":
    """Every metric of each tool, over the whole trial and each stage and gesture.

    `source` is what `read` takes or returns, and `options` are those of `read`. `smoothing` is a
    cut-off in Hz, or "none" for the papers' raw formulas. `metrics` adds your own.
    """
    rows, _ = measurements(source, settings, smoothing, metrics, **options)
    return measurement_frame(rows)


def measurements(
    source: RecordingArg,
    settings: SettingsArg = None,
    smoothing: Smoothing = None,
    metrics: Iterable[Metric] = (),
    progress: Progress = silent,
    **options: Any,
) -> tuple[list[Measurement], Recording]:
    if not isinstance(source, Recording):
        source = as_trial(source, settings, **options)
        settings, options = source.settings, {}
    own = as_settings(settings, smoothing=smoothing)
    recording = with_predictions(as_recording(source, None, progress, **options), own)
    return measure_recording(recording, own, metrics), recording
