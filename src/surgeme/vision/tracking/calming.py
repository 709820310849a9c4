"""Faint or blurred tips, placed with the help of the frames around them.

One noisy frame cannot place a faint tip to better than a few pixels. A clear tip is left alone,
and so is any movement that is larger than the noise, such as the steps between repeated frames.
"""

import numpy as np

from surgeme.core.track import transform
from surgeme.core.types import Array
from surgeme.vision.tracking.choice import Options

_VAGUE = 0.16  # wire widths of error from which a tip is helped
# Frames before and after. The last window that fits is used; the uneven ones serve beside a jump.
_WINDOWS = ((5, 1), (1, 5), (4, 2), (2, 4), (3, 3), (5, 5))


def calmed(chosen: Options, to_scene: Array) -> Array:
    """The shapes, each vague tip moved on to a parabola through its neighbours' if one fits."""
    tips, tip = chosen.outline[:, -1], chosen.tip
    shift = np.zeros_like(tips)
    around = np.clip(np.arange(len(tips))[:, None] + np.arange(-3, 4), 0, len(tips) - 1)
    noise = np.median((tip.width / tip.clarity)[around], axis=1)
    blur = 1.5 * tip.width * np.maximum(0.8 - tip.sharpness, 0)
    error = np.hypot(np.maximum(noise, 0.3), blur)  # px to be expected
    vague = np.flatnonzero((noise > _VAGUE * tip.width) | (blur > 2 * _VAGUE * tip.width))
    for before, after in _WINDOWS:
        rows = vague[(vague >= before) & (vague < len(tips) - after)]
        window = rows[:, None] + np.arange(-before, after + 1)
        lag = chosen.frame[window] - chosen.frame[rows, None]
        step, misfit = _parabola(lag, tips[window] - tips[rows, None], error[window])
        fits = (misfit < 1.2) & (lag[:, -1] - lag[:, 0] <= before + after + 3)
        fits &= np.linalg.norm(step, axis=1) < np.minimum(7 * error[rows], 3 * tip.width[rows])
        shift[rows[fits]] = step[fits]
    rows, shape = np.flatnonzero(shift.any(axis=1)), chosen.shape.copy()
    moved = transform(np.linalg.inv(to_scene[chosen.frame[rows]]), (tips + shift)[rows, None])
    shape[rows] += (moved - shape[rows, -1:]) * np.linspace(0, 1, shape.shape[1])[:, None] ** 4
    return shape


def _parabola(lag: Array, places: Array, error: Array) -> tuple[Array, Array]:
    """A robust fit to each window: its place at lag 0, and the misfit of all but the worst point."""
    basis = lag[..., None].astype(float) ** np.arange(3)
    weight = 1 / error**2
    for _ in range(4):
        weighted = (basis * weight[..., None]).swapaxes(1, 2)
        fit = np.linalg.solve(weighted @ basis + 1e-9 * np.eye(3), weighted @ places)
        miss = np.linalg.norm(places - basis @ fit, axis=2) / error
        weight = 1 / error**2 / (1 + (miss / 1.5) ** 2)
    squares = (miss**2).sum(axis=1) - (miss**2).max(axis=1)
    return fit[:, 0], np.sqrt(squares / (lag.shape[1] - 4))
