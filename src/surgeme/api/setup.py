"""The set-up steps: finding a tool's tip, and bringing two clocks together."""

from collections.abc import Iterable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from surgeme.api.inputs import SettingsArg, as_settings, as_trial
from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.core.stream import Stream
from surgeme.core.study import Trial
from surgeme.core.types import PathArg, Progress, silent
from surgeme.io.atomic import refuse_overwrite
from surgeme.io.export import plain
from surgeme.io.formats import read_recording
from surgeme.io.video import is_video
from surgeme.pipeline.cache import default_cache
from surgeme.pipeline.load import read_parts
from surgeme.pipeline.setup import align, posed, search
from surgeme.signals.pivot import calibrate_pivot

__all__ = ["calibrate", "sync"]


def calibrate(
    files: PathArg | Iterable[PathArg],
    *,
    settings: SettingsArg = None,
    tool: str | None = None,
    reference: str | None = None,
    reject_outliers: bool = False,
    format: str | None = None,
) -> dict[str, Any]:
    """Pivot calibration, from poses taken while the tool's tip stayed in a divot.

    `files` are recordings, or files of one 4 × 4 matrix each. Returns the `tip` in the marker's
    frame, the `pivot` in the tracker's (or the `reference` marker's), the `rms` distance between
    them, the `unit`, the poses `used` and `rejected`, the `spread` of the swivel in degrees, the
    tip's `uncertainty`, and a `warning` if the tip slipped.
    """
    paths = [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]
    changes = {"motion.keep": [tool] if tool else None, "pose.reference": reference}
    own = as_settings(settings, **changes)
    own = own.model_copy(update={"pose": own.pose.model_copy(update={"tip": None})})
    streams = [_marker(path, own, format) for path in paths]
    units = {stream.unit("position") for stream in streams}
    if len(units) != 1:
        raise InputError("Give one or more files of poses, all in the same unit.")
    position, orientation = (
        np.concatenate([stream.channels[channel] for stream in streams])
        for channel in ("position", "orientation")
    )
    found = calibrate_pivot(
        position, orientation, reject_outliers=reject_outliers, unit=units.pop()
    )
    return plain(asdict(found))


def _marker(path: Path, settings: Settings, format: str | None) -> Stream:
    # Time plays no part, so a file with no clock may have any rate.
    rate = settings.motion.rate or 60.0
    recording = read_parts(as_trial(path, settings, rate=rate, format=format))
    moved = next(iter(recording.values()))
    tools = [name for name, stream in moved.tools.items() if stream.valid.any()]
    try:
        if len(tools) > 1:
            raise InputError(f"has several tools ({', '.join(tools)}). Name one with --tool.")
        return posed(moved, (tools or list(moved.streams))[0])
    except InputError as error:
        raise InputError(str(error), path) from None


def sync(
    first: PathArg,
    second: PathArg,
    *,
    settings: SettingsArg = None,
    method: str | None = None,
    offset: float | None = None,
    max_shift: float | None = None,
    rate: float | None = None,
    plot: PathArg | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """How the clock of `second` relates to that of `first`: by taps, or else by correlation.

    Either may be a recording or a video; `first` is read as `[motion]` says, `second` as `[force]`
    does. `offset` in the result is the seconds to add to the second's clock, as in the column
    `force_offset`, and `shift` is how long after the first it started. `drift_ppm` needs taps at
    both ends. `plot` names a PNG, SVG or PDF file to check the match by, also a given `offset`.
    """
    own = as_settings(settings, **{"sync.method": method, "sync.max_shift": max_shift})
    if plot is not None:
        from surgeme.report.sync_plot import check_suffix, write_sync_plot

        check_suffix(Path(plot))
        refuse_overwrite(plot, [first, second])
    lead = _leading(first, own, rate, progress)
    other = _leading(second, own, None, progress) if is_video(Path(second)) else None
    other = other or read_recording(second, own.force)
    try:
        if offset is None and own.sync.method == "auto":
            found = search(lead, other, own.sync)
        else:
            found = align(lead, other, own.sync, offset)
    except InputError as error:
        raise InputError(f"{first} and {second}: {error}") from None
    if plot is not None:
        write_sync_plot(Path(plot), found, (Path(first).name, Path(second).name))
    return plain(
        {
            "method": found.method,
            "offset": found.offset,
            "shift": other.extent[0] + found.offset - lead.extent[0],
            "drift_ppm": None if found.drift is None else 1e6 * found.drift,
            "taps": [times - lead.extent[0] for times in found.taps],
            "residual": found.residual,
            "correlation": found.lag and found.lag.peak,
            "next_best_correlation": found.lag and found.lag.rival,
            "notes": [*lead.notes, *other.notes],
        }
    )


def _leading(
    path: PathArg, settings: Settings, rate: float | None, progress: Progress
) -> Recording:
    """A file as a trial reads it: at the tool's tip, or tracked if it is a video."""
    column = "video" if is_video(Path(path)) else "motion"
    trial = as_trial(
        Trial(Path(path).stem, files={column: Path(path)}, settings=settings), rate=rate
    )
    return read_parts(trial, default_cache(), progress)[column]
