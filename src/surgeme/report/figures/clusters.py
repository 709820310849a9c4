"""Surgeons in the plane of their features, with the clusters found among them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse

from surgeme.report.style import INK, MUTED, dots
from surgeme.report.words import short

_MOST_NAMED = 16


def draw_clusters(
    axes: Axes, clustering: Mapping[str, Any], method: str, colours: Sequence[str]
) -> None:
    """One method of an entry of `validation["clustering"]`, with a colour for each level."""
    points, labels = np.array(clustering["points"]), np.array(clustering["labels"])
    found = clustering["methods"][method]
    size = 5.5 if len(points) <= 60 else 3.2
    for label, (colour, ellipse) in enumerate(zip(colours, found["ellipses"], strict=True)):
        shape = Ellipse(
            ellipse["centre"], ellipse["width"], ellipse["height"], angle=ellipse["angle"],
            facecolor=to_rgba(colour, 0.1), edgecolor=colour, linewidth=0.7,
        )  # fmt: skip
        axes.add_artist(shape)
        axes.plot(*ellipse["centre"], marker="+", markersize=9, color=colour)
        dots(axes, *points[labels == label].T, colour, size, zorder=3)
    astray = points[labels != found["clusters"]]
    axes.plot(*astray.T, "o", markersize=size + 3, fillstyle="none", color=INK, markeredgewidth=0.5)
    if len(points) <= _MOST_NAMED:
        for name, point in zip(clustering["surgeons"], points, strict=True):
            axes.annotate(
                short(name, 10), point, (5, 3), textcoords="offset points", size=6.5, color=MUTED
            )
    # The same limits for every method, wide enough for all their ellipses.
    corners = [points]
    for ellipse in (e for each in clustering["methods"].values() for e in each["ellipses"]):
        cos, sin = np.cos(np.radians(ellipse["angle"])), np.sin(np.radians(ellipse["angle"]))
        reach = np.hypot(
            ellipse["width"] * np.array([cos, sin]), ellipse["height"] * np.array([sin, cos])
        )
        corners.append(np.array(ellipse["centre"]) + np.outer([-0.5, 0.5], reach))
    low, high = np.vstack(corners).min(axis=0) - 0.3, np.vstack(corners).max(axis=0) + 0.3
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
