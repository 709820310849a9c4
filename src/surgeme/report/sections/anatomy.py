"""The tip's path over the anatomy, the distance to the wall, and where the wall was touched."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from surgeme.core.words import counted
from surgeme.pipeline.results import Results, TrialResult
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.style import ACCENT, ALERT, PALETTE, WIDTH, legend, panels
from surgeme.report.words import MISSING, number, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TITLE = "Anatomy"
_MOST_PATHS, _MOST_GROUPS = 6, 5
_STAGE_COLOURS = [colour for colour in PALETTE if colour != ALERT][:7]
_SAME_VESSEL = 0.9  # the overlap (Dice) from which two lumens are one phantom in one place


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    drawn = [result for result in results.measured if _drawable(result)]
    targets = _targets(results)
    if not drawn and not targets:
        return None
    walled = _commonest_vessel([r for r in drawn if r.scene.lumen is not None])
    return {
        "paths": _paths(drawn, gallery) if drawn else None,
        "walls": _walls(walled, len(drawn), gallery) if walled else None,
        "targets": targets,
        "reasons": sorted({f"No lumen: {why}." for r in drawn if (why := r.scene.why_no_lumen)}),
    }


def _drawable(result: TrialResult) -> bool:
    scene, trace = result.scene, result.traces.get(result.scene.tool or "")
    pictured = scene.background is not None or scene.lumen is not None
    return pictured and trace is not None and trace.position is not None


def _cell(result: TrialResult) -> str:
    return ", ".join(filter(None, (result.trial.group, result.trial.condition)))


def _duration(result: TrialResult) -> float:
    return result.span[1] - result.span[0]


def _typical(drawn: list[TrialResult]) -> tuple[list[TrialResult], str]:
    """The trials to show, and how they were chosen. Like is set beside like: at one target."""
    if len(drawn) <= _MOST_PATHS:
        return drawn, "in each trial"
    cells = sorted({_cell(result) for result in drawn})
    if len(cells) == 1:
        ranked = sorted(drawn, key=_duration)
        picks = np.linspace(0, len(ranked) - 1, _MOST_PATHS).round().astype(int)
        return [ranked[i] for i in picks], "in trials from the quickest to the slowest"
    target = max(drawn, key=lambda result: result.scene.difficulty or 0).trial.target
    chosen = []
    for cell in cells[:_MOST_PATHS]:
        own = [result for result in drawn if _cell(result) == cell]
        own = sorted([r for r in own if r.trial.target == target] or own, key=_duration)
        chosen.append(own[len(own) // 2])
    return chosen, "in the trial of median duration of each kind"


def _grid(count: int, shape: tuple[int, ...], bottom: float) -> tuple[Figure, list[Axes]]:
    columns = 2 if count in (1, 2, 4) else 3
    height = min(WIDTH / columns * 0.95 * shape[0] / shape[1], 3.2)
    return panels(count, columns, height, left=0.05, gap=(0.1, 0.4), top=0.6, bottom=bottom)


def _paths(drawn: list[TrialResult], gallery: Gallery) -> Picture:
    from surgeme.report.figures import scene

    chosen, how = _typical(drawn)
    labels = [
        label for r in chosen if "stage" in r.segments for label in r.segments["stage"].labels
    ]
    stages = dict(zip(dict.fromkeys(labels), _STAGE_COLOURS, strict=False))
    figure, axes = _grid(len(chosen), scene.scene_shape(chosen[0].scene) or (1, 1), 0.05)
    for panel, result in zip(axes, chosen, strict=True):
        scene.draw_scene(panel, result.scene, result.trial.target)
        scene.draw_path(panel, result, stages)
        scene.draw_collisions(panel, [result])
        scene.name_panel(panel, _cell(result), result.trial.name)
    if stages:
        legend(figure, {short(label, 18): colour for label, colour in stages.items()})
    first = chosen[0]
    marks = {
        "a cross is a collision": "collision" in first.segments,
        "a dashed line is a gate": first.scene.gates,
        "a square is the target": first.scene.targets,
    }
    key = "; ".join(words for words, shown in marks.items() if shown)
    caption = f"The tip's path {how}{', by stage' if stages else ''}. {key.capitalize()}"
    return gallery.add("anatomy-paths", figure, caption.rstrip(". ") + ".")


def _commonest_vessel(walled: list[TrialResult]) -> list[TrialResult]:
    """Contacts can be pooled only over trials in which the phantom lay in the same place."""
    vessels: list[list[TrialResult]] = []
    for result in walled:
        own = next((v for v in vessels[:20] if _same_vessel(v[0], result)), None)
        if own is None:
            vessels.append([result])
        else:
            own.append(result)
    return max(vessels, key=len, default=[])


def _same_vessel(one: TrialResult, other: TrialResult) -> bool:
    a, b = (np.asarray(result.scene.lumen)[::4, ::4] for result in (one, other))
    return a.shape == b.shape and 2 * (a & b).sum() >= _SAME_VESSEL * (a.sum() + b.sum())


def _walls(walled: Sequence[TrialResult], drawn: int, gallery: Gallery) -> Picture:
    from surgeme.report.figures import scene

    vessel, groups = walled[0].scene, sorted({result.trial.group or "" for result in walled})
    by_group = {group: [r for r in walled if (r.trial.group or "") == group] for group in groups}
    by_group = by_group if len(groups) <= _MOST_GROUPS else {"": list(walled)}
    figure, (first, *others) = _grid(1 + len(by_group), scene.scene_shape(vessel) or (1, 1), 0.35)
    image = scene.draw_distances(first, vessel)
    scene.name_panel(first, f"Distance to the wall ({'mm' if vessel.pixel_size else 'px'})")
    figure.colorbar(image, first.inset_axes((0, -0.06, 0.6, 0.035)), orientation="horizontal")
    for panel, (group, own) in zip(others, by_group.items(), strict=True):
        scene.draw_scene(panel, vessel)
        scene.draw_contacts(panel, own)
        scene.name_panel(panel, ", ".join(filter(None, (group, counted(len(own), "trial")))))
    legend(figure, {"contact": ACCENT, "collision": ALERT})
    caption = "The distance map, and the spots where the tip touched the wall or collided with it."
    if len(walled) < drawn:
        caption += f" They are of the {counted(len(walled), 'trial')} of {drawn} with this lumen."
    return gallery.add("anatomy-contacts", figure, caption)


def _targets(results: Results) -> list[list[str]]:
    anatomy = results.study.settings.anatomy
    return [
        [
            name,
            anatomy.level(name) or MISSING,
            *map(number, (t.diameter, t.distance, t.angle, t.vascular_difficulty)),
        ]
        for name, t in anatomy.targets.items()
        if t.vascular_difficulty is not None or t.level
    ]
