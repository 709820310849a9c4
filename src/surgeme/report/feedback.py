"""A score as a one-page feedback sheet.

Its drawings are SVG from the template, since importing Matplotlib would take longer than scoring.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from surgeme.core.units import UNKNOWN
from surgeme.metrics.registry import catalogue
from surgeme.report.feedback_alignment import drawing
from surgeme.report.page import render
from surgeme.report.words import number, short
from surgeme.skill.model.score import Score, Standing
from surgeme.skill.table import ANY_TOOL


class Bar(NamedTuple):
    """Places along a bar, from 0 to 100."""

    low: float
    high: float
    mark: float


class Cell(NamedTuple):
    value: str
    band: str
    bar: Bar | None
    standing: str


class Grid(NamedTuple):
    """A row for each metric. With several tools it has a cell for each, or None."""

    tools: list[str]
    rows: dict[str, list[Cell | None]]


def metric_title(metric: str, tool: str = ANY_TOOL) -> str:
    known = catalogue().get(metric)
    title = known.title if known else metric.capitalize()
    return title if tool == ANY_TOOL else f"{title}, {short(tool, 12)}"


def feedback_sheet(score: Score) -> str:
    names, parts = score.model.label_names, defaultdict(list)
    for m in score.measurements:
        name = f"{m.stage}: {names[m.stage]}" if m.stage in names else m.stage
        parts[None if m.kind == "all" else name].append(m)
    whole = [m for m in parts.pop(None, []) if m.metric != "vascular_difficulty"]
    if len({m.value for m in whole if m.metric in ("duration", "elapsed_time")}) == 1:
        whole = [m for m in whole if m.metric != "elapsed_time"]
    return render(
        "feedback.html",
        title=f"Feedback on {score.trial}",
        score=score,
        validation=score.judge.validation,
        scale=_scale(score),
        drawing=score.alignment and drawing(score.alignment, score.feedback, names),
        whole=_grid(whole),
        parts={name: _grid(own) for name, own in parts.items()},
    )


def _grid(measurements: Sequence[Standing]) -> Grid:
    tools = sorted({m.tool for m in measurements} - {ANY_TOOL})
    tools = tools if len(tools) == 2 else []  # any more would not fit side by side
    order = {name: i for i, name in enumerate(catalogue())}
    rows: dict[str, list[Cell | None]] = {}
    for m in sorted(measurements, key=lambda m: order.get(m.metric, -1)):
        if m.tool in tools:
            rows.setdefault(metric_title(m.metric), [None, None])[tools.index(m.tool)] = _cell(m)
        else:
            rows[metric_title(m.metric, m.tool)] = [_cell(m)]
    return Grid(tools, rows)


def _bar(low: float, high: float, mark: float, ends: tuple[float, float], log: bool = False) -> Bar:
    points = np.array([low, high, mark, *ends])
    if log and points.min() > 0:
        points = np.log(points)
    places = 3 + 94 * (points - points.min()) / (np.ptp(points) or 1)
    return Bar(*places[:3].round(1).tolist())


def _cell(m: Standing) -> Cell:
    value = f"{number(m.value)} {'' if m.unit == 'count' or UNKNOWN in m.unit else m.unit}"
    if not (m.reference and m.study):
        return Cell(value, "no reference", None, "")
    band = " to ".join(dict.fromkeys(number(edge, 2) for edge in m.reference))
    return Cell(value, band, _bar(*m.reference, m.value, m.study, log=True), m.standing or "")


def _scale(score: Score) -> dict[str, Any] | None:
    """The rating's bar runs over the scale, or where that is not known over the ratings seen."""
    if score.rating is None or not score.rating_interval or not (rater := score.judge.rating):
        return None
    known = bool(np.isfinite(rater.scale).all())
    shown = rater.scale if known else (*rater.seen, *score.rating_interval)
    ends = min(shown), max(shown)
    return {"bar": _bar(*score.rating_interval, score.rating, ends), "ends": ends, "known": known}
