"""Boundaries and recurring segments, with no labels and no training."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from surgeme.api.inputs import RecordingArg, SettingsArg, as_recording, as_trial, frame
from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import BREAK, Segments
from surgeme.core.types import PathArg, Progress, silent
from surgeme.core.words import counted
from surgeme.gestures.changepoints.cost import GaussianCost
from surgeme.gestures.changepoints.frames import chosen_inputs
from surgeme.gestures.changepoints.search import choose_search
from surgeme.gestures.changepoints.segmentation import segment_recording
from surgeme.io.atomic import refuse_overwrite, replacing
from surgeme.io.export import write_labels
from surgeme.io.settings import named_files

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["change_points", "segment"]

_PICTURES = (".png", ".svg", ".pdf")
_MAX_MOMENTS = 2**29  # 4 GiB


@dataclass(frozen=True)
class Segmented:
    """Times are in seconds from the first sample. Segments of one group share a label."""

    boundaries: list[float]
    segments: Segments
    notes: tuple[str, ...]

    @property
    def table(self) -> "pd.DataFrame":
        """`start`, `end` and `label`, as in a labels file."""
        return frame(self.segments).drop(columns="confidence")


def segment(
    source: RecordingArg,
    *,
    out: PathArg | None = None,
    plot: PathArg | None = None,
    penalty: float = 1.0,
    min_duration: float = 0.7,
    search: str = "auto",
    groups: int | None = None,
    names: Sequence[str] = (),
    channels: Sequence[str] = (),
    settings: SettingsArg = None,
    progress: Progress = silent,
    **options: Any,
) -> Segmented:
    """Divide a recording where its motion or force changes, and group the segments that recur.

    `source` and `options` are those of `read`. `out` is a labels file to write, and `plot` a
    picture. `penalty` is a multiple of the default: more gives fewer boundaries. `search` is
    "exact", "fast" or "auto". `groups` fixes their number, and `names` names them in order of
    first use. `channels` are such as "force" or "left.position".
    """
    if plot is not None and Path(plot).suffix.lower() not in _PICTURES:
        raise InputError(f"a plot's name must end in one of {', '.join(_PICTURES)}.", plot)
    inputs = [settings] if isinstance(settings, str | Path) else []
    if not isinstance(source, Recording):
        source, settings, options = as_trial(source, settings, **options), None, {}
        inputs += [*source.files.values(), *named_files(source.settings).values()]
    for target in filter(None, (out, plot)):
        refuse_overwrite(target, inputs)
    recording = as_recording(source, settings, progress, **options)
    channels = [channels] if isinstance(channels, str) else channels
    boundaries, segments = segment_recording(
        recording, penalty=penalty, min_duration=min_duration, search=search, groups=groups,
        channels=channels, progress=progress,
    )  # fmt: skip
    segments = _named(segments, names)
    if out is not None:
        write_labels(out, segments)
    if plot is not None:
        _draw(Path(plot), recording, channels, segments)
    return Segmented(boundaries, segments, recording.notes)


def change_points(
    signal: ArrayLike,
    penalty: float | None = None,
    *,
    min_size: int | None = None,
    search: str = "exact",
    ridge: float = 1e-6,
) -> list[int]:
    """The rows at which new segments start, in an array with a row for each sample.

    They minimise the sum of n · log det(covariance + `ridge`) over the segments, plus `penalty`
    for each boundary. The default penalty is the BIC, which suits independent rows only: for
    motion, use `segment`. `min_size` defaults to twice the number of columns, and at least 10.
    """
    rows = np.asarray(signal, dtype=float)
    rows = rows[:, None] if rows.ndim == 1 else rows
    if rows.ndim != 2 or not rows.size or not ridge > 0:
        raise InputError("Give an array of samples × columns, and a positive ridge.")
    length, width = rows.shape
    if length * (width + 1) * (width + 2) // 2 > _MAX_MOMENTS:
        raise InputError(f"{length:,} × {width:,} needs over 4 GiB. Use fewer rows or columns.")
    cost = GaussianCost.of(rows, ridge)
    penalty = (cost.parameters[0] + 1) * np.log(length) if penalty is None else penalty
    shortest = max(2 * width, 10) if min_size is None else min_size
    return choose_search(search, length)(cost, penalty, shortest).tolist()


def _named(segments: Segments, names: Sequence[str]) -> Segments:
    if not names:
        return segments
    groups = segments.labels
    if len(names) != len(groups) or not all(name.strip() for name in names):
        raise InputError(
            f"found {counted(len(groups), 'group')}, but got {counted(len(names), 'name')}. "
            "Give each group a name that is not empty, or set the number of groups."
        )
    renamed = {BREAK: BREAK, **dict(zip(groups, map(str.strip, names), strict=True))}
    return Segments(s._replace(label=renamed[s.label]) for s in segments)


def _draw(path: Path, recording: Recording, channels: Sequence[str], segments: Segments) -> None:
    from surgeme.report.figures.segmentation import segmentation_figure
    from surgeme.report.style import house_style

    with house_style(), replacing(path) as scratch:
        figure = segmentation_figure(recording, chosen_inputs(recording, channels), segments)
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=200)
