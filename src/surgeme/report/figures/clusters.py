"""Surgeons in the plane of their features, with the clusters found among them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse

from surgeme.core.types import Array
from surgeme.report.style import INK, MUTED, dots
from surgeme.report.words import short

_MOST_NAMED = 16
_NAME_SIZE = np.array([0.12, 0.06])  # as shares of the panel's width and height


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
        dots(axes, points[labels == label, 0], points[labels == label, 1], colour, size, zorder=3)
    wrong = labels != found["clusters"]
    astray = points[wrong]
    axes.plot(*astray.T, "o", markersize=size + 3, fillstyle="none", color=INK, markeredgewidth=0.5)
    low, high = _limits(clustering)
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    # Those astray are named first, and no name is written over another.
    named = np.empty((0, 2))
    for i in np.argsort(~wrong, kind="stable") if len(points) <= _MOST_NAMED else ():
        if (np.abs(named - points[i]) > _NAME_SIZE * (high - low)).any(axis=1).all():
            named = np.vstack([named, points[i]])
            name = short(clustering["surgeons"][i], 10)
            axes.annotate(
                name, points[i], (5, 3), textcoords="offset points", size=6.5, color=MUTED
            )


def _limits(clustering: Mapping[str, Any]) -> tuple[Array, Array]:
    """The same for every method, and wide enough for all their ellipses."""
    corners = [np.array(clustering["points"])]
    for found in clustering["methods"].values():
        for ellipse in found["ellipses"]:
            angle = np.radians(ellipse["angle"])
            along = np.array([np.cos(angle), np.sin(angle)])
            reach = np.hypot(ellipse["width"] * along, ellipse["height"] * along[::-1])
            corners.append(ellipse["centre"] + np.outer([-0.5, 0.5], reach))
    return np.vstack(corners).min(axis=0) - 0.4, np.vstack(corners).max(axis=0) + 0.4
