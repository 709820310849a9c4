"""Where the tools went and how fast, in a few typical trials."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from surgeme.core.types import Array
from surgeme.pipeline.results import Results, Trace, TrialResult
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.names import bracketed, quantity, stratum, unit_name
from surgeme.report.outline import MOST_DRAWN, Task, tasks_of, undrawn
from surgeme.report.style import INK, MUTED, PALETTE, dots, legend, panels
from surgeme.report.words import short

TITLE = "Paths and speeds"
_MOST_TRIALS = 4
_TOOL_COLOURS = (PALETTE[7], PALETTE[6])  # unlike those of the groups


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    by_name = {result.trial.name: result for result in results.measured}
    tasks, pictures = tasks_of(results), []
    for task in tasks[:MOST_DRAWN]:
        chosen, how = _typical(task, by_name)
        if any(_moving(result) for result in chosen.values()):
            pictures.append(_paths(task, chosen, how, gallery))
        if channels := [c for c in ("speed", "force") if any(_with(r, c) for r in chosen.values())]:
            pictures.append(_profiles(task, chosen, how, channels, gallery))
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


def _with(result: TrialResult, channel: str) -> dict[str, Trace]:
    """The first two instruments or sensors that have the channel, cut to the task."""
    roles = {quality.tool: quality.role for quality in result.quality}
    traces = {}
    for tool, trace in result.traces.items():
        values = getattr(trace, channel)
        if values is not None and roles.get(tool) not in ("master", "reference"):
            rows = slice(*trace.time.searchsorted([result.span[0], result.span[1] + 1e-6]))
            if np.isfinite(values[rows]).any():
                traces[tool] = trace._replace(time=trace.time[rows], **{channel: values[rows]})
    return dict(list(traces.items())[:2])


def _moving(result: TrialResult) -> dict[str, Trace]:
    return _with(result, "position")


def _paths(task: Task, chosen: Mapping[str, TrialResult], how: str, gallery: Gallery) -> Picture:
    traces = [_moving(result) for result in chosen.values()]
    rows, across = max(map(len, traces)), max(len(chosen), 2)
    figure, axes = panels(
        rows * across,
        across,
        min(1.9, 6.4 / across),
        left=0.1,
        gap=(0.2, 0.35),
        top=0.3,
        bottom=0.1,
    )
    drawn = [
        (axes[row * across + i], name, result, tool, trace, row)
        for i, ((name, result), own) in enumerate(zip(chosen.items(), traces, strict=True))
        for row, (tool, trace) in enumerate(own.items())
    ]
    paths = [_flat(trace, result) for _, _, result, _, trace, _ in drawn]
    reach: dict[str, float] = {}
    for (*_, trace, _), path in zip(drawn, paths, strict=True):
        reach[trace.unit] = max(reach.get(trace.unit, 0), float(np.nanmax(np.abs(path))))
    for (panel, name, result, tool, trace, row), path in zip(drawn, paths, strict=True):
        half = 1.05 * reach[trace.unit] if reach[trace.unit] > 1e-9 else 1.0
        panel.plot(*path.T, color=_TOOL_COLOURS[row], linewidth=0.6)
        dots(panel, *path[np.isfinite(path[:, 0])][0], INK, 5)
        bar = 10 ** np.floor(np.log10(half))
        panel.plot([-half, bar - half], [-half, -half], color=MUTED, clip_on=False)
        panel.text(
            bar - 0.95 * half, -half, quantity(bar, trace.unit), size=6.5, color=MUTED, va="center"
        )
        panel.set(xlim=(-half, half), ylim=(-half, half), aspect="equal", anchor="W")
        title = f"{name}: {result.trial.name}" + (f", {tool}" if rows > 1 else "")
        panel.set_title(short(title, 120 // across))
    for panel in axes:
        panel.set_axis_off()
    caption = f"The tip's path in {how}, on one scale for each unit. A dot marks the start."
    if any(trace.position is not None and trace.position.shape[1] > 2 for *_, trace, _ in drawn):
        caption += " A 3-D path is seen face on to the plane in which it spreads most."
    return gallery.add(task.named("paths"), figure, task.named(caption))


def _flat(trace: Trace, result: TrialResult) -> Array:
    """The path in two dimensions, centred on 0."""
    path = np.asarray(trace.position, dtype=float)
    if path.shape[1] > 2:
        seen = path[np.isfinite(path).all(axis=1)]
        seen = seen - seen.mean(axis=0)
        path = path @ np.linalg.eigh(seen.T @ seen)[1][:, :0:-1]
    elif trace.unit == "px" or "motion" not in result.trial.files:
        path = path * [1, -1]  # a picture's y runs down
    return np.asarray(path - (np.nanmin(path, axis=0) + np.nanmax(path, axis=0)) / 2)


def _profiles(
    task: Task, chosen: Mapping[str, TrialResult], how: str, channels: list[str], gallery: Gallery
) -> Picture:
    across = len(channels)
    figure, axes = panels(len(chosen) * across, across, 0.75, left=0.7, gap=(0.75, 0.35))
    longest = max(result.span[1] - result.span[0] for result in chosen.values())
    key = {}
    for i, channel in enumerate(channels):
        by_unit: dict[str, list[Any]] = {}
        for panel, (name, result) in zip(axes[i::across], chosen.items(), strict=True):
            unit = ""
            for colour, (tool, trace) in zip(
                _TOOL_COLOURS, _with(result, channel).items(), strict=False
            ):
                own = f"{trace.unit}/s" if channel == "speed" else trace.force_unit
                if own == (unit := unit or own):
                    key[tool] = key.get(tool, colour)
                    values = getattr(trace, channel)
                    panel.plot(trace.time - result.span[0], values, color=key[tool], linewidth=0.6)
                    by_unit.setdefault(unit, []).append((panel, np.nanmax(values)))
            panel.set_xlim(0, longest or 1)
            panel.set_title(short(f"{name}: {result.trial.name}", 50))
            panel.set_ylabel(
                f"{channel.capitalize()}\n{bracketed(unit_name(unit)).strip()}", size=7
            )
            panel.locator_params(axis="y", nbins=2)
            panel.xaxis.set_visible(panel in axes[-across:])
            panel.set_xlabel("Time (s)")
        for peaks in by_unit.values():
            for panel, _ in peaks:
                panel.set_ylim(0, 1.05 * max(peak for _, peak in peaks) or 1)
    if len(set(key.values())) > 1:
        legend(figure, key)
    caption = f"{' and '.join(channels).capitalize()} through {how}."
    caption += " A break in a line is a gap in the recording."
    return gallery.add(task.named(f"{channels[0]} profiles"), figure, task.named(caption))
