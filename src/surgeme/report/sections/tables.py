"""Every whole-trial and stage comparison, and how much each metric owes to time alone."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from surgeme.pipeline.results import Results
from surgeme.report.figures.correlations import draw_correlations
from surgeme.report.gallery import Gallery, Picture
from surgeme.report.names import Names
from surgeme.report.outline import MOST_DRAWN, Task, names_of, tasks_of
from surgeme.report.style import MUTED, TOOL_COLOURS, legend, panels
from surgeme.report.tabulate import (
    MOST_ROWS,
    QUESTIONS,
    Table,
    Test,
    affordable,
    comparison_table,
    exploratory_tables,
    grouped,
    tests_of,
)
from surgeme.skill.comparisons import (
    EXPLORATORY,
    FOLLOW_UP,
    PRIMARY,
    PSEUDO_REPLICATED,
    with_duration,
)

TITLE = "Comparisons"
_MOSTLY_TIME = 0.8
_CLOCKS = ("duration", "elapsed_time")
_FAMILIES = {
    PRIMARY: "Primary metrics",
    FOLLOW_UP: "Primary metrics, pair by pair",
    PSEUDO_REPLICATED: "Pseudo-replicated t-tests of trials",
}


def context(results: Results, gallery: Gallery) -> dict[str, Any] | None:
    names, settings = names_of(results), results.study.settings.analysis
    families = [*_FAMILIES, EXPLORATORY["all"], EXPLORATORY["stage"]]
    tests = grouped(tests_of(results.findings, families), lambda test: test.task)
    tasks = [task for task in tasks_of(results) if task.table.columns]
    parts = []
    for i, task in enumerate(tasks):
        own = tests.get(task.name, [])
        tables, cut = affordable(
            _tables(task, own, settings.summary, names), MOST_ROWS // len(tasks)
        )
        picture, timed = _against_time(task, names, gallery) if i < MOST_DRAWN else (None, [])
        parts.append(
            {"title": task.title, "tables": tables, "cut": cut, "picture": picture, "timed": timed}
        )
    if not parts:
        return None
    return {"tasks": parts, "compared": bool(tests), "settings": settings, "mostly": _MOSTLY_TIME}


def _tables(task: Task, tests: Sequence[Test], summary: str, names: Names) -> Iterator[Table]:
    for family, title in _FAMILIES.items():
        trials = family == PSEUDO_REPLICATED
        own = [t for t in tests if t.family == family and (t.kind == "all" or not trials)]
        for compare, rows in grouped(own, lambda test: test.compare).items():
            table = comparison_table(f"{title} · {QUESTIONS[compare].lower()}", rows, names)
            yield table._replace(folded=family != PRIMARY and len(rows) > 12)
    # One long table is shown, where it stands for the whole study; a stratum's would be arbitrary.
    lone = not task.title and not any(test.where for test in tests)
    for kind in ("all", "stage"):
        for i, table in enumerate(exploratory_tables(task.table, tests, kind, summary, names)):
            yield table._replace(folded=not (kind == "all" and i == 0 and (lone or not tests)))


def _against_time(task: Task, names: Names, gallery: Gallery) -> tuple[Picture | None, list[str]]:
    """A dot for each metric and tool, and the names of those that mostly measure time."""
    table = task.table.keep(column for column in task.table.columns if column.kind == "all")
    pairs = zip(table.columns, with_duration(table).tolist(), strict=True)
    known = [(c, rho) for c, rho in pairs if np.isfinite(rho) and c.metric not in _CLOCKS]
    if not known:
        return None, []
    by_metric = grouped(known, lambda pair: pair[0].metric)
    means = {metric: np.mean([rho for _, rho in own]) for metric, own in by_metric.items()}
    order = sorted(means, key=lambda metric: -abs(means[metric]))
    figure, (axes,) = panels(1, 1, 0.145 * len(order) + 0.1, left=2.0, top=0.3)
    tools = dict.fromkeys(filter(None, (names.tool(column) for column, _ in known)))
    key = dict(zip(tools, TOOL_COLOURS, strict=False))
    marks: dict[str, list[tuple[float, int]]] = {}
    for column, rho in known:
        colour = key.get(names.tool(column), MUTED)
        marks.setdefault(colour, []).append((rho, order.index(column.metric)))
    draw_correlations(axes, [names.metric(metric) for metric in order], marks, _MOSTLY_TIME)
    axes.set_xlabel("Spearman's ρ with duration")
    if key:
        legend(figure, key)
    caption = (
        f"Each metric's rank correlation with duration, over the {len(table):,} finished trials. "
        "In the shaded bands a metric says little that a stopwatch would not."
    )
    picture = gallery.add(task.named("correlation with duration"), figure, task.named(caption))
    return picture, [names.metric(m) for m in order if abs(means[m]) >= _MOSTLY_TIME]
