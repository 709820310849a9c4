"""Samples on an even grid, with short gaps bridged."""

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.types import Array

_MOST_BRIDGED = 5_000_000


def without_near_twins(time: Array, values: Array, interval: float) -> tuple[Array, Array]:
    """Average samples that come so close together that their difference is no slope."""
    apart = np.diff(time) > 0.15 * interval
    if apart.all():
        return time, values
    starts = np.flatnonzero(np.r_[True, apart])
    counts = np.diff(starts, append=len(time))
    merged = np.add.reduceat(time - time[0], starts) / counts + time[0]
    merged[[0, -1]] = time[[0, -1]]
    return merged, np.add.reduceat(values, starts) / counts[:, None]


def on_grid(time: Array, values: Array, interval: float, every: int = 1) -> tuple[Array, Array]:
    """A run at about `interval`, between its own ends; then the mean of each `every` samples."""
    steps = max(1, round((time[-1] - time[0]) / interval))
    if steps > _MOST_BRIDGED + 10 * len(time):
        raise InputError(
            f"Bridging the gaps would add over {_MOST_BRIDGED:,} samples. Set a smaller max_gap."
        )
    grid = np.linspace(time[0], time[-1], steps + 1)
    if len(grid) != len(time) or np.abs(grid - time).max() > 0.02 * interval:
        values = _cubic(grid, time, values, interval)
    if every == 1:
        return grid, values
    half, width = every // 2, every // 2 * 2 + 1
    total = np.pad(
        values - values[0], ((half + 1, half + 1), (0, 0)), "reflect", reflect_type="odd"
    )
    np.cumsum(total, axis=0, out=total)
    places = np.linspace(0, steps, max(1, round(steps / every)) + 1)
    rows = places.astype(int)
    before, after = (total[rows + i + width] - total[rows + i] for i in (0, 1))
    means = (before + (places - rows)[:, None] * (after - before)) / width
    return np.linspace(time[0], time[-1], len(places)), values[0] + means


def _cubic(grid: Array, time: Array, values: Array, interval: float) -> Array:
    """Hermite interpolation: a straight bridge would put a corner, and so jerk, at each end."""
    widths = np.diff(time)
    secants = np.diff(values, axis=0) / widths[:, None]
    # A parabola's slope, but with less trust in secants over very short, and so noisy, steps.
    trust = np.minimum(1, widths / interval) ** 2
    before, after = widths[1:] * trust[:-1], widths[:-1] * trust[1:]
    share = (before / (before + after))[:, None]
    slopes = np.vstack([secants[0], share * secants[:-1] + (1 - share) * secants[1:], secants[-1]])
    i = np.clip(time.searchsorted(grid, "right") - 1, 0, len(time) - 2)
    width, u = widths[i, None], ((grid - time[i]) / widths[i])[:, None]
    bend = (1 - u) * (slopes[i] - secants[i]) - u * (slopes[i + 1] - secants[i])
    return values[i] + width * u * (secants[i] + (1 - u) * bend)
