"""Where the tools went and how fast, in a few typical trials."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from surgeme.core.types import Array
from surgeme.pipeline.results import Results, TrialResult
from surgeme.report.figures.paths import Curve, draw_path, draw_profile, flattened
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.names import bracketed, stratum
from surgeme.report.outline import MOST_DRAWN, Task, tasks_of, undrawn
from surgeme.report.style import TOOL_COLOURS, legend, panels
from surgeme.report.tabulate import grouped
from surgeme.report.words import short

TITLE = "Paths and speeds"
_MOST_TRIALS = 4

#: One channel's curves, by the title of the trial and then by tool.
type Shown = Mapping[str, Mapping[str, Curve]]


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    by_name = {result.trial.name: result for result in results.measured}
    tasks, pictures = tasks_of(results), []
    for task in tasks[:MOST_DRAWN]:
        chosen, how = _typical(task, by_name)
        channels = {}
        for channel in ("position", "speed", "force"):
            trials = {f"{name}: {r.trial.name}": _curves(r, channel) for name, r in chosen.items()}
            if any(trials.values()):
                channels[channel] = trials
        if paths := channels.pop("position", None):
            pictures.append(_paths(task, paths, how, gallery))
        if channels:
            pictures.append(_profiles(task, channels, how, gallery))
    return {"pictures": pictures, "notes": undrawn(tasks)} if pictures else None


def _typical(task: Task, by_name: Mapping[str, TrialResult]) -> tuple[dict[str, TrialResult], str]:
    """Trials chosen by a rule, so that nobody picks the prettiest; and that rule."""
    cells = list(task.table.split("condition", "difficulty"))
    within, cell = max(cells, key=lambda pair: (len(pair[1].levels("group")), len(pair[1])))
    where = bracketed(stratum(within)) if len(cells) > 1 else ""

    def by_length(names: Array) -> list[TrialResult]:
        return sorted((by_name[name] for name in names), key=lambda r: r.span[1] - r.span[0])

    if len(groups := cell.levels("group")[:_MOST_TRIALS]) > 1:
        ranked = {group: by_length(cell.where(group=group).design["trial"]) for group in groups}
        chosen = {group: own[len(own) // 2] for group, own in ranked.items()}
        return chosen, f"the trial of median length in each group{where}"
    trials = by_length(cell.design["trial"])
    if len(trials) < 3:
        return {f"trial {i}": trial for i, trial in enumerate(trials, 1)}, f"each trial{where}"
    chosen = {"shortest": trials[0], "median": trials[len(trials) // 2], "longest": trials[-1]}
    return chosen, f"the shortest, the median and the longest trial{where}"


def _curves(result: TrialResult, channel: str) -> dict[str, Curve]:
    """Of the first two instruments or sensors that have the channel, during the task."""
    roles = {quality.tool: quality.role for quality in result.quality}
    start, end = result.span
    curves = {}
    for tool, trace in result.traces.items():
        values = getattr(trace, channel)
        if values is None or roles.get(tool) in ("master", "reference"):
            continue
        rows = slice(*trace.time.searchsorted([start, end + 1e-6]))
        if not np.isfinite(values := values[rows]).any():
            continue
        if channel == "position":
            pictured = trace.unit == "px" or "motion" not in result.trial.files
            values = flattened(values.astype(float)) * [1, -1 if pictured else 1]  # y runs down
        units = {"position": trace.unit, "speed": f"{trace.unit}/s", "force": trace.force_unit}
        curves[tool] = Curve(trace.time[rows] - start, values, units[channel])
    return dict(list(curves.items())[:2])


def _reach(trials: Shown) -> dict[str, float]:
    """The largest value in each unit, so that trials share a scale."""
    curves = (curve for own in trials.values() for curve in own.values())
    return {
        unit: max(float(np.nanmax(np.abs(curve.values))) for curve in own)
        for unit, own in grouped(curves, lambda curve: curve.unit).items()
    }


def _paths(task: Task, trials: Shown, how: str, gallery: Gallery) -> Picture:
    rows, across = max(map(len, trials.values())), max(len(trials), 2)
    height, reach = min(1.9, 6.4 / across), _reach(trials)
    figure, axes = panels(
        rows * across, across, height, left=0.1, gap=(0.2, 0.35), top=0.3, bottom=0.1
    )
    for i, (name, own) in enumerate(trials.items()):
        for row, (tool, path) in enumerate(own.items()):
            panel = axes[row * across + i]
            draw_path(panel, path, reach[path.unit], TOOL_COLOURS[row])
            panel.set_title(short(f"{name}, {tool}" if rows > 1 else name, 120 // across))
    for panel in axes:
        panel.set_axis_off()
    caption = (
        f"The tip's path in {how}, on one scale for each unit. A dot marks the start. A 3-D path "
        "is seen face on to the plane in which it spreads most."
    )
    return gallery.add(task.named("paths"), figure, task.named(caption))


def _profiles(task: Task, channels: Mapping[str, Shown], how: str, gallery: Gallery) -> Picture:
    every = [own for trials in channels.values() for own in trials.values()]
    across, longest = len(channels), max(c.time[-1] for own in every for c in own.values())
    key = dict(zip(dict.fromkeys(tool for own in every for tool in own), cycle(TOOL_COLOURS)))
    figure, axes = panels(len(every), across, 0.75, left=0.7, gap=(0.75, 0.35))
    for i, (channel, trials) in enumerate(channels.items()):
        for panel, (name, own) in zip(axes[i::across], trials.items(), strict=True):
            curves = {key[tool]: curve for tool, curve in own.items()}
            draw_profile(panel, channel.capitalize(), curves, _reach(trials))
            panel.set(xlim=(0, longest or 1), title=short(name, 50))
            panel.xaxis.set_visible(panel in axes[-across:])
    if any(len(own) > 1 for own in every):
        legend(figure, key)
    caption = f"{' and '.join(channels).capitalize()} through {how}."
    caption += " A break in a line is a gap in the recording."
    return gallery.add(task.named(f"{next(iter(channels))} profiles"), figure, task.named(caption))
