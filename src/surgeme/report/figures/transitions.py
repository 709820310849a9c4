"""Which gesture follows which."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb

from surgeme.core.types import Array
from surgeme.report.style import INK, MUTED
from surgeme.report.words import short

_NODE = 0.14  # a gesture's radius, on a ring of radius 1


def draw_transitions(axes: Axes, rates: Array, key: Mapping[str, str], most: float) -> None:
    """The labels of `key` in a ring, and an arrow for each from × to rate, widest at `most`."""
    places = 1j * np.exp(-2j * np.pi * np.arange(len(key)) / len(key))
    along = np.linspace(0, 1, 25)
    curves, heads, widths = [], [], []
    for origin, target in np.argwhere(rates > 0):
        a, b, share = places[origin], places[target], rates[origin, target] / most
        if origin == target:
            curve = a * (1.2 + 0.12 * np.exp(1j * np.pi * (2 * along - 1)))
        else:  # bowed to one side, so that the way there and the way back stay apart
            curve = a + (b - a) * (along + 0.4j * along * (1 - along))
        curve = curve[np.minimum(abs(curve - a), abs(curve - b)) > _NODE]
        if len(curve) < 3:
            continue
        tip, size = curve[-1], 0.06 + 0.09 * share
        heading = (tip - curve[-3]) / abs(tip - curve[-3])
        heads.append(_points(tip - size * heading * np.array([0, 1 + 0.45j, 1 - 0.45j])))
        shaft = curve[abs(curve - tip) > size]
        curves.append(_points(np.append(shaft, tip - 0.8 * size * heading)))
        widths.append(0.25 + 3.2 * share)
    axes.add_collection(LineCollection(curves, colors=MUTED, linewidths=widths), autolim=False)
    axes.add_collection(PolyCollection(heads, facecolors=MUTED, linewidths=0), autolim=False)
    disc = _NODE * np.exp(2j * np.pi * along)
    discs = [_points(place + disc) for place in places]
    axes.add_collection(PolyCollection(discs, facecolors=list(key.values()), zorder=3))
    for number, (place, (label, colour)) in enumerate(zip(places, key.items(), strict=True), 1):
        name = short(label) if max(map(len, key)) <= 3 else str(number)
        ink = "white" if np.dot(to_rgb(colour), [0.3, 0.59, 0.11]) < 0.6 else INK
        axes.text(
            place.real, place.imag, name, ha="center", va="center_baseline", size=6.5, color=ink
        )
    axes.set(xlim=(-1.35, 1.35), ylim=(-1.35, 1.35), aspect="equal")
    axes.set_axis_off()


def _points(places: Array) -> Array:
    return np.column_stack([places.real, places.imag])
