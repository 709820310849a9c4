"""Where to draw a trial above its nearest reference trial, on one time axis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from surgeme.report.words import short
from surgeme.skill.feedback.advice import Advice
from surgeme.skill.feedback.alignment import Alignment, Timeline
from surgeme.skill.feedback.phrases import clock
from surgeme.skill.table import in_order

_LEFT, _WIDTH = 70, 640  # of the plot, in the drawing's units
_SPEED_HEIGHT, _LETTER = 26, 5.2
_TICKS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200)
_MOST_NAMES = 12


def drawing(
    alignment: Alignment, advice: Sequence[Advice], names: Mapping[str, str]
) -> dict[str, Any]:
    own, nearest = alignment.own, alignment.nearest
    seconds = max(t.span[1] - t.span[0] for t in (own, nearest)) or 1
    fastest = max(own.speed.max(), nearest.speed.max()) or 1
    labels = in_order(part.label for timeline in (own, nearest) for part in timeline.parts)
    hues = {label: round(200 + 137.5 * i) % 360 for i, label in enumerate(labels)}

    def x(time: float, timeline: Timeline = own) -> float:
        return round(_LEFT + _WIDTH * (time - timeline.span[0]) / seconds, 1)

    def lane(timeline: Timeline) -> dict[str, Any]:
        first, last = (x(time, timeline) for time in timeline.span)
        xs, ys = np.linspace(first, last, len(timeline.speed)), timeline.speed / fastest
        points = zip([first, *xs, last], [0, *ys * _SPEED_HEIGHT, 0], strict=True)
        boxes = []
        for start, end, label, _ in timeline.parts:
            left, width = x(start, timeline), x(end, timeline) - x(start, timeline)
            text = label if _LETTER * len(label) < width else ""
            boxes.append((left, round(width, 1), hues[label], text, names.get(label, label)))
        speed = " ".join(f"{a:.1f},{b:.1f}" for a, b in points)
        return {"left": first, "width": last - first, "boxes": boxes, "speed": speed}

    step = next((tick for tick in _TICKS if seconds / tick <= 10), seconds / 10)
    times = step * np.arange(np.ceil(own.span[0] / step), (own.span[0] + seconds) / step)
    return {
        "own": lane(own),
        "nearest": lane(nearest),
        "name": short(nearest.trial, 40),
        "links": [
            (
                *map(x, link.own),
                *(x(time, nearest) for time in link.theirs),
                hues.get(link.label, 200),
            )
            for link in alignment.links
        ],
        "marks": [(x(item.start), x(item.end)) for item in advice],
        "ticks": [(x(time), clock(time)) for time in times.tolist()],
        "key": [
            (hues[label], short(label), short(names.get(label, ""), 48))
            for label in labels[:_MOST_NAMES]
        ],
    }
