"""A tip's path and its contacts, drawn over the anatomy in the picture's own pixels."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from surgeme.core.scene import Scene
from surgeme.core.segments import Segments, rows_between
from surgeme.core.types import Array
from surgeme.pipeline.results import TrialResult
from surgeme.report.style import ACCENT, ALERT, INK, MUTED, SHADES
from surgeme.report.words import short
from surgeme.vision.lumen import distance_map, lumen_outlines

_NOWHERE = np.empty((0, 2))


def scene_shape(scene: Scene) -> tuple[int, ...] | None:
    """Rows and columns, if there is anything to draw on."""
    return next((p.shape for p in (scene.background, scene.lumen) if p is not None), None)


def draw_scene(axes: Axes, scene: Scene, target: str | None = None) -> None:
    """The picture, paled so that lines show on it, with the wall, the gates and a target."""
    picture = scene.background if scene.background is not None else 1 - np.asarray(scene.lumen)
    low, high = float(picture.min()), float(picture.max())
    axes.imshow(picture, cmap="gray", vmin=low - (high - low), vmax=high + (high - low) / 10)
    _frame(axes, scene)
    for one, other in scene.gates.values():
        axes.plot(*zip(one, other, strict=True), color=INK, linewidth=0.7, linestyle="--")
    places = {name.casefold(): point for name, point in scene.targets.items()}
    if target and (place := places.get(target.casefold())):
        axes.plot(*place, marker="s", markersize=6, color=INK, fillstyle="none")


def draw_distances(axes: Axes, scene: Scene) -> AxesImage:
    assert scene.lumen is not None
    distances = distance_map(scene.lumen) * (scene.pixel_size or 1)
    image = axes.imshow(distances, cmap=SHADES, vmin=0)
    _frame(axes, scene)
    return image


def draw_path(axes: Axes, result: TrialResult, stages: Mapping[str, str]) -> None:
    """Coloured by stage; grey outside any. A gap stays a gap."""
    time, tip = _tip(result)
    own = [s for s in result.segments.get("stage", ()) if s.label in stages]
    axes.plot(*tip[rows_between(time, *result.span)].T, color=MUTED if own else ACCENT, lw=0.9)
    for stage in own:
        rows = rows_between(time, stage.start, stage.end)
        axes.plot(*tip[rows.start : rows.stop + 1].T, color=stages[stage.label], linewidth=1.1)


def draw_contacts(axes: Axes, results: Sequence[TrialResult]) -> None:
    """Dots where the tip was at the wall, and a cross for each collision."""
    touched = np.concatenate([p for r in results for p in [_NOWHERE, *_places(r, "contact")]])
    # One dot for a few pixels: the page should not grow with the study.
    cell = max(scene_shape(results[0].scene) or [0]) / 200
    touched = touched[np.unique((touched / cell).round(), axis=0, return_index=True)[1]]
    axes.plot(*touched.T, "o", color=ACCENT, markersize=3.5, alpha=0.5, markeredgewidth=0)
    draw_collisions(axes, results)


def draw_collisions(axes: Axes, results: Sequence[TrialResult]) -> None:
    spots = [np.median(p, axis=0) for r in results for p in _places(r, "collision") if len(p)]
    axes.plot(*np.reshape(spots, (-1, 2)).T, "x", color=ALERT, markersize=4.5, markeredgewidth=1.1)


def name_panel(axes: Axes, *lines: str) -> None:
    axes.set_title("\n".join(short(line, 34) for line in lines if line), fontsize=7.5)


def _frame(axes: Axes, scene: Scene) -> None:
    axes.set_axis_off()
    axes.set_autoscale_on(False)
    axes.set_anchor("NW")
    if scene.lumen is not None:
        breaks = np.full((1, 2), np.nan)
        lines = [part for line in lumen_outlines(scene.lumen) for part in (line, breaks)]
        axes.plot(*np.concatenate(lines).T, color=INK, linewidth=0.4)


def _tip(result: TrialResult) -> tuple[Array, Array]:
    scene = result.scene
    trace = result.traces[scene.tool or ""]
    assert trace.position is not None
    return trace.time, trace.position / (scene.pixel_size or 1 if trace.unit == "mm" else 1)


def _places(result: TrialResult, kind: str) -> list[Array]:
    """Where the tip was during each event of the task. A short one takes the nearest sample."""
    (time, tip), (start, end), places = _tip(result), result.span, []
    for event in result.segments.get(kind, Segments()):
        if start <= event.start <= end:
            rows = rows_between(time, event.start, event.end)
            own = tip[rows.start : max(rows.stop, rows.start + 1)]
            places.append(own[~np.isnan(own[:, 0])])
    return places
