"""Continuing a run past its ends, so that a filter finds no corner there."""

from functools import lru_cache

import numpy as np

from surgeme.core.types import Array

SHORTEST_RUN = 6  # samples


def continued(
    values: Array, pad: int, size: int, period: float, noise: float
) -> tuple[Array, Array]:
    """The line between the run's ends, and the rest (axes × `size`), fading out over `pad` samples.

    `period` is the cut-off's, in samples. A point reflection carries the velocity on, and an
    added bend the acceleration.
    """
    count = len(values)
    (first, bend_in), (last, bend_out) = (
        _end_state(v, period, noise) for v in (values, values[::-1])
    )
    line = first[:, None] + np.outer(last - first, np.arange(count) / (count - 1))
    padded = np.zeros((values.shape[1], size))
    inner = np.subtract(values.T, line, out=padded[:, pad : pad + count])
    away = np.arange(1.0, pad + 1)
    fade = np.cos(np.pi / 2 * away / (pad + 1)) ** 2
    bend = away**2 * np.exp(-((away / period) ** 2))
    padded[:, :pad] = ((np.outer(bend_in, bend) - inner[:, 1 : pad + 1]) * fade)[:, ::-1]
    after = (np.outer(bend_out, bend) - inner[:, ::-1][:, 1 : pad + 1]) * fade
    padded[:, pad + count : 2 * pad + count] = after
    return line, padded


def _end_state(values: Array, period: float, noise: float) -> tuple[Array, Array]:
    """The first position and acceleration, from the longest cubic that fits within the noise."""
    count, best, misfits = min(len(values), max(SHORTEST_RUN, round(0.75 * period))), None, 0
    while best is None or (count <= min(len(values), 16 * period) and misfits < 2):
        basis, bend = _polynomials(count)
        terms = basis.T @ values[:count]
        sizes = np.einsum("ij,ij->i", terms, terms).tolist()
        fits = sum(sizes[4:]) <= 8 * noise
        if fits or best is None:
            # A curve that noise could have drawn is left out.
            degree = 4 if sizes[3] > 6 * noise else 3 if sizes[2] > 6 * noise else 2
            best = basis[0, :degree] @ terms[:degree], bend[:degree] @ terms[:degree]
        count, misfits = 2 * count, misfits + (not fits)
    return best


@lru_cache(maxsize=64)
def _polynomials(count: int) -> tuple[Array, Array]:
    """Six orthonormal polynomials, and each one's second derivative at the first sample."""
    basis, triangle = np.linalg.qr(np.vander(np.arange(count) / count, 6, increasing=True))
    return basis, 2 * np.linalg.inv(triangle)[2] / count**2
