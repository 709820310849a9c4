"""Faint or blurred tips, placed with the help of the frames around them.

One noisy frame cannot place a faint tip to better than a few pixels. A clear tip is left alone,
and so is any movement that is larger than the noise, such as the steps between repeated frames.
"""

import numpy as np

from surgeme.core.track import transform
from surgeme.core.types import Array
from surgeme.vision.tracking.choice import Options

_FAINT = 7.5  # the clarity below which a tip is helped
_SOFT = 0.7  # and the sharpness: compression smears a moving tip along the wire
# Frames before and after, and the polynomial's terms. The last that fits is used; the uneven
# ones serve beside a jump.
_WINDOWS = (
    (5, 1, 3),
    (1, 5, 3),
    (4, 2, 3),
    (2, 4, 3),
    (3, 3, 4),
    (4, 4, 5),
    (5, 5, 5),
    (4, 4, 4),
    (5, 5, 4),
)


def calmed(chosen: Options, to_scene: Array) -> Array:
    """The shapes, each vague tip moved on to a smooth path through its neighbours' if one fits."""
    tips, tip = chosen.outline[:, -1], chosen.tip
    shift = np.zeros_like(tips)
    around = np.clip(np.arange(len(tips))[:, None] + np.arange(-3, 4), 0, len(tips) - 1)
    clarity = np.median(tip.clarity[around], axis=1)
    error = np.maximum(0.85 * np.median(tip.width[around], axis=1) / clarity, 0.3)  # px
    soft = tip.sharpness < _SOFT
    vague = np.flatnonzero((clarity < _FAINT) | soft)
    for before, after, terms in _WINDOWS:
        rows = vague[(vague >= before) & (vague < len(tips) - after)]
        window = rows[:, None] + np.arange(-before, after + 1)
        lag = chosen.frame[window] - chosen.frame[rows, None]
        places = (tips[window] - tips[rows, None]) / error[rows, None, None]
        step, fits = _smooth_path(lag, places, soft[window], terms)
        far = np.linalg.norm(step, axis=1)
        fits &= (lag[:, -1] - lag[:, 0] <= before + after + 3) & (
            far < 3 * tip.width[rows] / error[rows]
        )
        fits &= (far < 1.5) | ((soft[rows] | (far < 7)) & ~_accounted_for(tips, rows))
        shift[rows[fits]] = step[fits] * error[rows[fits], None]
    rows, shape = np.flatnonzero(shift.any(axis=1)), chosen.shape.copy()
    moved = transform(np.linalg.inv(to_scene[chosen.frame[rows]]), (tips + shift)[rows, None])
    shape[rows] += (moved - shape[rows, -1:]) * np.linspace(0, 1, shape.shape[1])[:, None] ** 4
    return shape


def _accounted_for(tips: Array, rows: Array) -> Array:
    """Whether a tip is midway between its neighbours, or rests with two of them: no accident."""
    near = tips[np.clip(rows + np.array([[-2], [-1], [1], [2]]), 0, len(tips) - 1)] - tips[rows]
    same = np.linalg.norm(near, axis=2) < 0.6
    midway = np.linalg.norm(near[1] + near[2], axis=1) < 1.2
    return midway | (same[0] & same[1]) | (same[2] & same[3])


def _smooth_path(lag: Array, places: Array, soft: Array, terms: int) -> tuple[Array, Array]:
    """A robust polynomial through each window: its place at lag 0, and whether it fits.

    `places` are in units of their noise. It fits if all but one place or a few soft ones do.
    """
    basis = (lag[..., None] / 4) ** np.arange(terms)
    weight = np.where(soft, 0.05, 1.0)
    for _ in range(5):
        weighted = (basis * weight[..., None]).swapaxes(1, 2)
        fit = np.linalg.solve(weighted @ basis + 1e-9 * np.eye(terms), weighted @ places)
        squares = ((places - basis @ fit) ** 2).sum(axis=2)
        weight = 1 / (1 + squares / np.where(soft, 1.5, 4))
    outlying = (squares > 9) & (soft | (lag == 0))
    freedom = lag.shape[1] - terms - outlying.sum(axis=1)
    return fit[:, 0], (freedom >= 2) & ((squares * ~outlying).sum(axis=1) < 2 * freedom)
