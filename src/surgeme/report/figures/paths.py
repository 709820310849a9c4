"""A tool's path, and a signal along time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from surgeme.core.types import Array
from surgeme.report.names import bracketed, quantity, unit_name
from surgeme.report.style import INK, MUTED, dots


class Curve(NamedTuple):
    """One channel of one tool, with NaN in its gaps."""

    time: Array
    values: Array
    unit: str


def flattened(path: Array) -> Array:
    """Centred on 0, and if it is 3-D, seen face on to the plane in which it spreads most."""
    if path.shape[1] > 2:
        seen = path[np.isfinite(path).all(axis=1)]
        seen = seen - seen.mean(axis=0)
        path = path @ np.linalg.eigh(seen.T @ seen)[1][:, :0:-1]
    return np.asarray(path - (np.nanmin(path, axis=0) + np.nanmax(path, axis=0)) / 2)


def draw_path(axes: Axes, path: Curve, reach: float, colour: str) -> None:
    """A flattened path within ±`reach`, with a dot at its start and a scale bar."""
    half = 1.12 * reach if reach > 1e-9 else 1.0
    axes.plot(*path.values.T, color=colour, linewidth=0.6)
    x, y = path.values[np.isfinite(path.values[:, 0])][0]
    dots(axes, x, y, INK, 5)
    bar = 10 ** np.floor(np.log10(half))
    axes.plot([-half, bar - half], [-half, -half], color=MUTED, clip_on=False)
    length = quantity(bar, path.unit)
    axes.text(bar - 0.95 * half, -half, length, size=6.5, color=MUTED, va="center")
    axes.set(xlim=(-half, half), ylim=(-half, half), aspect="equal", anchor="W")


def draw_profile(
    axes: Axes, name: str, curves: Mapping[str, Curve], reach: Mapping[str, float]
) -> None:
    """Curves by colour, from 0 up to their unit's `reach`. Only the first's unit is drawn."""
    unit = next((curve.unit for curve in curves.values()), "")
    for colour, curve in curves.items():
        if curve.unit == unit:
            axes.plot(curve.time, curve.values, color=colour, linewidth=0.6)
    top = reach.get(unit) or 1
    axes.set_ylim(-0.03 * top, 1.05 * top)
    axes.set_ylabel(f"{name}\n{bracketed(unit_name(unit)).strip()}", size=7)
    axes.set_xlabel("Time (s)")
    axes.locator_params(axis="y", nbins=2)
