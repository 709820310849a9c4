"""95% intervals for effect sizes.

Score intervals, not bootstraps: when three experts all beat three novices, every resample agrees,
and a bootstrap claims a certainty that six people cannot give.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from surgeme.core.types import Array

Z = 1.959963984540054


class Outcome(NamedTuple):
    """A test of each column. `least_p` is the smallest p that these sizes and ties allow."""

    statistic: Array
    p: Array
    least_p: Array
    effect: Array
    effect_low: Array
    effect_high: Array


def wilson(share: Array | float, count: Array | float) -> tuple[Array, Array]:
    """Wilson's interval for a share of `count` independent cases."""
    pull = Z**2 / count
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    centre = share + pull / 2
    return np.clip((centre - half) / (1 + pull), 0, 1), np.clip((centre + half) / (1 + pull), 0, 1)


def newcombe(share: Array, m: int, n: int) -> tuple[Array, Array]:
    """Newcombe's (2006, method 5) interval for the chance that one sample's value is higher."""
    near = np.array([share, share])
    far = np.zeros_like(near) + np.array([[0.0], [1.0]])
    for _ in range(24):
        t = (near + far) / 2
        spread = 1 + ((m + n) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t))
        inside = (t - share) ** 2 <= Z**2 * t * (1 - t) * spread / (m * n)
        near, far = np.where(inside, t, near), np.where(inside, far, t)
    return far[0], far[1]


def explained(
    statistic: Array, levels: int, surgeons: int, most: int
) -> tuple[Array, Array, Array]:
    """A rank statistic as a share of `most`, its total degrees of freedom, with an interval.

    The interval inverts the noncentral F of the same ranks. That is too narrow near 0 and near 1,
    so it is widened to Wilson's for that many surgeons.
    """
    residual = most - (levels - 1)
    share = statistic / most
    # Ranks that agree perfectly leave no residual, which a few surgeons must not turn to certainty.
    f = statistic / (levels - 1) / (np.maximum(most - statistic, 0.5) / residual)
    shifts = np.zeros((2, len(statistic)))
    for shift, tail in zip(shifts, (0.975, 0.025), strict=True):
        above = special.fdtr(levels - 1, residual, f) > tail
        shift[above] = special.ncfdtrinc(levels - 1, residual, tail, f[above])
    low, high = shifts / (shifts + most + 1)
    floor, ceiling = wilson(np.clip(share, 0, 1), surgeons)
    return share, np.minimum(low, floor), np.maximum(high, ceiling)


def fisher(rho: Array, count: int) -> tuple[Array, Array]:
    """Bonett and Wright's (2000) interval for Spearman's ρ."""
    nearly_one = 1 - 6 / (count**3 - count)  # halfway to the next value that ranks can give
    centre = np.arctanh(np.clip(rho, -nearly_one, nearly_one))
    half = Z * np.sqrt((1 + rho**2 / 2) / (count - 3))
    return np.minimum(np.tanh(centre - half), rho), np.maximum(np.tanh(centre + half), rho)
