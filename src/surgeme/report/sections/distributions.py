"""Every surgeon's values: as boxes by group, and against their ratings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from surgeme.pipeline.results import Results
from surgeme.report.figures.boxes import Box, draw_boxes, scale_y
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.names import Names, bracketed, level_name, stratum, unit_name
from surgeme.report.outline import (
    MOST_DRAWN,
    Task,
    group_colours,
    group_name,
    names_of,
    tasks_of,
    undrawn,
)
from surgeme.report.style import dots, legend, panels
from surgeme.report.words import short
from surgeme.skill.features import named_columns
from surgeme.skill.table import Column, MetricTable

TITLE = "The surgeons' results"
#: Drawn after the primary metrics, while there is room.
_USUAL = (
    "duration", "path_length", "mean_speed", "dimensionless_jerk", "speed_peaks",
    "tip_wall_distance", "mean_force", "mean_acceleration", "max_force", "sparc",
)  # fmt: skip
_MOST_CELLS, _MOST_GROUPS = 4, 8


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    tasks = [task for task in tasks_of(results) if task.table.columns]
    if not tasks:
        return None
    pictures: list[Picture] = []
    for task in tasks[:MOST_DRAWN]:
        pictures += _Plots(results, task, gallery).all(brief=len(tasks) > 2)
    return {"pictures": pictures, "notes": undrawn(tasks)}


class _Plots:
    def __init__(self, results: Results, task: Task, gallery: Gallery) -> None:
        self.task, self.gallery, self.table = task, gallery, task.table
        self.names: Names = names_of(results)
        self.summary = results.study.settings.analysis.summary
        self.primary = [c for c in results.findings.primary if c in task.table.columns]
        self.groups = [within["group"] for within, _ in task.table.split("group")][:_MOST_GROUPS]
        self.colours: Mapping[str, str] = group_colours(results)

    def all(self, brief: bool) -> Iterator[Picture]:
        table = self.table
        whole = [column for column in table.columns if column.kind == "all"]
        chosen = list(dict.fromkeys([*self.primary, *named_columns(table, _USUAL)])) or whole
        yield self.boxes("box plots", chosen[: 6 if brief else 9], "The main metrics.")
        stages = list(dict.fromkeys(c.stage for c in table.columns if c.kind == "stage"))[:3]
        metrics = list(dict.fromkeys(column.metric for column in chosen))
        staged = [named_columns(table, metrics, [stage])[:2] for stage in stages]
        if columns := [column for own in staged for column in own if not brief]:
            yield self.boxes("box plots by stage", columns, "Stage by stage.")
        rated = table.rows(np.isfinite(table.design["rating"]))
        if len(set(rated.design["surgeon"])) > 2:
            yield self.ratings(rated, chosen[:3])

    def boxes(self, name: str, columns: Sequence[Column], caption: str) -> Picture:
        table = self.table.keep(columns)
        cells = list(table.split("condition", "difficulty"))
        if len(cells) > _MOST_CELLS and len(table.levels("difficulty")) > 1:
            cells = list(table.split("condition"))
            caption += " Targets are taken together here, but not in the tests."
        if len(cells) > _MOST_CELLS or len(table.levels("group")) > _MOST_GROUPS:
            caption += " There is no room for every group and condition; the tables have the rest."
        cells = cells[:_MOST_CELLS]
        across = 3 if len(cells) * len(self.groups) <= 4 else 2
        columns = columns[:8] if across == 2 else columns
        figure, axes = panels(len(columns), across, 1.35, top=0.55, gap=(0.62, 0.68))
        step = 0.8 / len(self.groups)
        samples = [
            (
                i - 0.4 + (j + 0.5) * step,
                group,
                part.by_surgeon(self.summary).to_numpy(),
                part.values,
            )
            for i, (_, cell) in enumerate(cells)
            for j, group in enumerate(self.groups)
            if len(part := cell.where(group=group))
        ]
        places, labels = self._ticks([within for within, _ in cells], samples, across)
        for k, (panel, column) in enumerate(zip(axes, columns, strict=True)):
            boxes = [Box(x, self.colours[g], own[:, k], each[:, k]) for x, g, own, each in samples]
            draw_boxes(panel, boxes, min(0.7 * step, 0.3 * len(cells)))
            panel.set_xlim(-0.45, len(cells) - 0.55)
            panel.set_xticks(places, labels, size=7)
            panel.tick_params(axis="x", length=0)
            panel.set_title(self._title(column, across))
        self._legend(figure)
        caption += (
            f" A solid point is a surgeon (the {self.summary} of their trials). Repeated trials "
            "are faint points, if there is room. Boxes show the surgeons' median and quartiles, "
            "and whiskers their range."
        )
        return self.gallery.add(self.task.named(name), figure, self.task.named(caption))

    def _ticks(
        self, cells: list[dict[str, str]], samples: list[Any], across: int
    ) -> tuple[list[float], list[str]]:
        letters = 126 // across
        if len(cells) > 1:
            lines = [[level_name(*pair) for pair in cell.items() if pair[1]] for cell in cells]
            labels = ["\n".join(short(t, letters // len(cells)) for t in own) for own in lines]
            return list(range(len(cells))), labels
        names = [short(group_name(s[1], self.table), letters // len(samples)) for s in samples]
        return [sample[0] for sample in samples], names

    def ratings(self, rated: MetricTable, columns: Sequence[Column]) -> Picture:
        cells = list(rated.keep(columns).split("condition", "difficulty"))
        within, table = max(cells, key=lambda cell: len(cell[1]))
        table = replace(table, values=np.column_stack([table.values, table.design["rating"]]))
        parts = {g: table.where(group=g).by_surgeon(self.summary).to_numpy() for g in self.groups}
        figure, axes = panels(len(columns), 3, 1.6, top=0.55, gap=(0.62, 0))
        for k, (panel, column) in enumerate(zip(axes, columns, strict=True)):
            logged = scale_y(panel, np.concatenate([part[:, k] for part in parts.values()]))
            for group, part in parts.items():
                values = np.log10(part[:, k]) if logged else part[:, k]
                dots(
                    panel, part[:, -1], values, self.colours[group], 5.5 if len(part) < 20 else 3.2
                )
            panel.margins(x=0.1)
            panel.set_title(self._title(column, 3))
            panel.set_xlabel("Rating")
        self._legend(figure)
        where = bracketed(stratum(within)) if len(cells) > 1 else ""
        caption = f"Metrics against the rating{where}. Each point is one surgeon."
        return self.gallery.add(self.task.named("ratings"), figure, self.task.named(caption))

    def _title(self, column: Column, across: int) -> str:
        unit = bracketed(unit_name(column.unit))
        return short(self.names.column(column), 120 // across - len(unit)) + unit

    def _legend(self, figure: Any) -> None:
        if len(self.groups) > 1:
            legend(figure, {group_name(g, self.table): self.colours[g] for g in self.groups})
