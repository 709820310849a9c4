"""Faint tips, placed with the help of the frames around them.

One noisy frame cannot place a faint tip to better than a few pixels. A clear tip is left alone,
and so is any movement that is larger than the noise, such as the steps between repeated frames.
"""

import numpy as np

from surgeme.core.track import transform
from surgeme.core.types import Array
from surgeme.vision.tracking.choice import Options

_FAINT = 6.0  # the clarity below which a tip is helped
_REACHES = (2, 3, 5)  # frames on either side; the widest that fits is used


def calmed(chosen: Options, to_scene: Array) -> Array:
    """The shapes, each faint tip moved on to a parabola through its neighbours' if one fits."""
    tips, clarity = chosen.outline[:, -1], chosen.tip.clarity
    shift = np.zeros_like(tips)
    for reach in _REACHES:
        rows = np.arange(reach, len(tips) - reach)
        window = rows[:, None] + np.arange(-reach, reach + 1)
        lag = chosen.frame[window] - chosen.frame[rows, None]
        usual = np.median(clarity[window], axis=1)
        faint = (usual < _FAINT) & (np.abs(lag).max(axis=1) <= reach + 2)
        rows, window = rows[faint], window[faint]
        noise = np.median(chosen.tip.width[window], axis=1) / usual[faint]
        step, misfit = _parabola(lag[faint], tips[window] - tips[rows, None], noise[:, None])
        fits = (misfit < 1.3 * noise) & (np.linalg.norm(step, axis=1) < 6 * noise)
        shift[rows[fits]] = step[fits]
    rows, shape = np.flatnonzero(shift.any(axis=1)), chosen.shape.copy()
    moved = transform(np.linalg.inv(to_scene[chosen.frame[rows]]), (tips + shift)[rows, None])
    shape[rows] += (moved - shape[rows, -1:]) * np.linspace(0, 1, shape.shape[1])[:, None] ** 4
    return shape


def _parabola(lag: Array, places: Array, noise: Array) -> tuple[Array, Array]:
    """A robust fit to each window: its place at lag 0, and the misfit of all but the worst point."""
    basis = lag[..., None].astype(float) ** np.arange(3)
    weight = np.ones(lag.shape)
    for _ in range(4):
        weighted = (basis * weight[..., None]).swapaxes(1, 2)
        fit = np.linalg.solve(weighted @ basis + 1e-9 * np.eye(3), weighted @ places)
        miss = np.linalg.norm(places - basis @ fit, axis=2)
        weight = 1 / (1 + (miss / (1.5 * noise)) ** 2)
    squares = (miss**2).sum(axis=1) - (miss**2).max(axis=1)
    return fit[:, 0], np.sqrt(squares / (lag.shape[1] - 4))
