"""One video in; its track, and the files that help a person check it, out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.study import Trial
from surgeme.core.track import DECIMALS, Track
from surgeme.core.types import Array, PathArg, Progress, silent
from surgeme.io.atomic import refuse_overwrite
from surgeme.io.pictures import picture_format, write_picture
from surgeme.io.points import write_shapes
from surgeme.io.settings import named_files
from surgeme.io.track import track_columns, write_track
from surgeme.io.video.writer import video_format, write_video
from surgeme.pipeline.anatomy import find_lumen, wall_columns, wall_notes
from surgeme.pipeline.cache import NO_CACHE, Cache
from surgeme.pipeline.lumen import LumenArg, given_mask
from surgeme.pipeline.tracking import counted_frames
from surgeme.pipeline.video import NO_WIRE, open_trial_video, track_trial
from surgeme.vision.overlay import overlaid
from surgeme.vision.screen import SCREEN_SIZE


class Outputs(NamedTuple):
    """Where to write each file that is wanted."""

    track: PathArg | None = None
    overlay: PathArg | None = None
    shapes: PathArg | None = None
    scene: PathArg | None = None
    lumen: PathArg | None = None

    def check(self, inputs: list[PathArg | None]) -> None:
        paths = [Path(path).resolve() for path in self if path]
        for path in paths:
            refuse_overwrite(path, inputs)
            if path.is_dir():
                raise InputError("is a folder. Give the name of a file to write.", path)
            if paths.count(path) > 1:
                raise InputError("is given for two outputs. Give each its own name.", path)
        if self.overlay:
            video_format(self.overlay)
        for picture in filter(None, (self.scene, self.lumen)):
            picture_format(picture)


@dataclass(frozen=True, eq=False)
class Tracked:
    track: Track
    columns: dict[str, Array]  # those of the track file

    @property
    def collisions(self) -> int | None:
        flags = self.columns.get("collision")
        if flags is None or np.isnan(flags).any():
            return None
        return int((np.diff(flags, prepend=0) > 0).sum())

    @property
    def summary(self) -> dict[str, Any]:
        track, status = self.track, self.track.status
        return {
            "frames": len(track),
            **{name: int((status == name).sum()) for name in ("tracked", "manual", "lost")},
            "duration": float(track.time[-1] - track.time[0]),
            "wire_width": track.width if track.width > 0 else None,
            "pixel_size": track.pixel_size,
            "collisions": self.collisions,
            "notes": [*track.notes, *self._notes()],
        }

    def _notes(self) -> Iterator[str]:
        if (self.track.status == "lost").all():
            yield NO_WIRE[0].upper() + NO_WIRE[1:]
        elif "collision" in self.columns and self.collisions is None:
            yield "`collision` is empty: it needs the wire's shape, which the default method gives."
        if size := self.track.pixel_size:
            yield f"The track is in pixels of {size:.4g} mm. To measure it, set that pixel_size."


def track_to_files(
    trial: Trial,
    outputs: Outputs,
    lumen: LumenArg = None,
    cache: Cache = NO_CACHE,
    progress: Progress = silent,
) -> Tracked:
    """Whatever can be refused is refused before the video is decoded."""
    settings, video = trial.settings, open_trial_video(trial)
    masks = [] if isinstance(lumen, np.ndarray) else [lumen]
    outputs.check([*video.files, *trial.files.values(), *named_files(settings).values(), *masks])
    if outputs.lumen and lumen is None and not settings.anatomy.has_lumen:
        raise InputError("There is no lumen to save. Ask for one with --lumen auto.")
    lumen = given_mask(
        lumen, settings.anatomy, SCREEN_SIZE if settings.video.filmed else video.size
    )
    track = track_trial(trial, cache, progress)
    if outputs.scene:  # first, as it is what a mask is painted on where `auto` finds none
        write_picture(outputs.scene, track.background)
    mask = find_lumen(track, settings, lumen)
    walls = {}
    if mask is not None:
        walls = wall_columns(track, settings, mask)
        track = replace(track, notes=(*track.notes, *wall_notes(track, settings, mask)))
    columns = track_columns(track, walls)
    if outputs.track:
        write_track(outputs.track, columns)
    if outputs.lumen and mask is not None:
        write_picture(outputs.lumen, mask)
    if outputs.shapes:
        known = np.flatnonzero(~np.isnan(track.shape[:, 0, 0])).tolist()
        write_shapes(
            outputs.shapes, {n: track.shape[n].astype(float).round(DECIMALS) for n in known}
        )
    if outputs.overlay:
        pictures = counted_frames(video.pictures(), len(track), "Drawing", progress)
        write_video(outputs.overlay, overlaid(pictures, track, mask, columns.get("collision")))
    return Tracked(track, columns)
