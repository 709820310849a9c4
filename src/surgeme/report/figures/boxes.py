"""Box plots and scatter plots with a point for every surgeon."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba

from surgeme.core.types import Array
from surgeme.report.style import MUTED, dots
from surgeme.report.words import number, power_of_ten

_MOST_TRIALS = 250  # beyond which their dots only hide the surgeons'
_GOLDEN = (5**0.5 - 1) / 2


class Box(NamedTuple):
    place: float
    colour: str
    surgeons: Array
    trials: Array


def draw_boxes(axes: Axes, boxes: Sequence[Box], width: float) -> None:
    """Quartiles and range of the surgeons' values, with their trials faintly behind."""
    with_trials = sum(len(box.trials) for box in boxes) <= _MOST_TRIALS
    shown = [box.trials if with_trials else box.surgeons for box in boxes]
    logged = scale_y(axes, np.concatenate(shown))
    crowded = max(len(box.surgeons) for box in boxes) > 25
    outlines, lines, colours = [], [], []
    for place, colour, *samples in boxes:
        surgeons, trials = (sample[np.isfinite(sample)] for sample in samples)
        if not len(surgeons):
            continue
        marks = np.quantile(surgeons, [0, 0.25, 0.5, 0.75, 1])
        if logged:
            marks, surgeons, trials = np.log10(marks), np.log10(surgeons), np.log10(trials)
        low, q1, median, q3, high = marks
        left, right = place - width / 2, place + width / 2
        outlines.append([(left, q1), (right, q1), (right, q3), (left, q3)])
        lines += [[(place, low), (place, q1)], [(place, q3), (place, high)]]
        lines.append([(left, median), (right, median)])
        colours.append(colour)
        if with_trials and len(trials) > len(surgeons):
            dots(axes, place + width * _spread(len(trials)), trials, colour, 2.2, alpha=0.35)
        across = place + (0.8 if crowded else 0.6) * width * _spread(len(surgeons))
        dots(axes, across, surgeons, colour, 2.6 if crowded else 4.6, zorder=3)
    fills = [to_rgba(colour, 0.14) for colour in colours]
    axes.add_collection(
        PolyCollection(outlines, facecolors=fills, edgecolors=colours, linewidths=0.6),
        autolim=False,
    )
    strokes = [colour for colour in colours for _ in range(3)]
    axes.add_collection(
        LineCollection(lines, colors=strokes, linewidths=[0.6, 0.6, 1.6]), autolim=False
    )


def scale_y(axes: Axes, values: Array) -> bool:
    """Fit the axis to the values. If it returns true they span decades: draw their log10."""
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if logged := bool(low > 0 and high > 100 * low):
        low, high = np.log10([low, high])
        powers = np.arange(np.ceil(low), high, (high - low) // 5 + 1)
        plain = low > -3 and high < 5
        axes.set_yticks(powers, [number(10**p) if plain else power_of_ten(int(p)) for p in powers])
        axes.text(1, 1, "log scale", transform=axes.transAxes, ha="right", va="top", size=6.5,
                  color=MUTED)  # fmt: skip
    flat = high - low <= 1e-9 * abs(high)
    margin = (0.1 * abs(high) or 1) if flat else 0.08 * (high - low)
    axes.set_ylim(low - margin, high + margin)
    return logged


def _spread(count: int) -> Array:
    """Sideways offsets within ±½ that keep neighbours apart, the same every time."""
    return (np.arange(count) * _GOLDEN + 0.5) % 1 - 0.5
