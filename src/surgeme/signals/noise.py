"""How much of a trajectory is the tracker's noise."""

from functools import lru_cache
from itertools import accumulate, pairwise
from math import comb

import numpy as np

from surgeme.core.types import Array
from surgeme.signals.clock import EVEN, median

_ORDER = 6
_BLOCKS = 32


def noise_variance(runs: list[tuple[Array, Array]], grids: list[Array]) -> float:
    """White noise per sample of the even grid, summed over the axes; 0 if too few can tell.

    Differences of the samples themselves see past fast reaches and uneven clocks, but take tremor
    for noise. The spectrum's floor sees past tremor, and so sets a ceiling.
    """
    by_differences = _from_differences(runs)
    return min(by_differences, 2 * _spectral_floor(grids)) if by_differences else 0.0


def _blocks(runs: list[Array], size: int) -> Array:
    """Blocks of consecutive rows, spread over the runs."""
    ends = accumulate(map(len, runs), initial=0)
    starts = np.concatenate([np.arange(a, b - size + 1, size // 2) for a, b in pairwise(ends)])
    rows = starts[:: -(-len(starts) // _BLOCKS) or 1, None] + np.arange(size)
    return (runs[0] if len(runs) == 1 else np.concatenate(runs))[rows]


def _from_differences(runs: list[tuple[Array, Array]]) -> float:
    size = min(32, max((len(time) for time, _ in runs), default=0))
    if size < 16:
        return 0.0
    time = _blocks([time for time, _ in runs], size)
    values = _blocks([values for _, values in runs], size)
    steps = time[:, 1:] - time[:, :-1]
    if steps.max() < EVEN * steps.min():
        values = (_differences(size) @ (values - values[:, :1])).reshape(len(time), -1)
        return (
            median(np.einsum("bi,bi->b", values, values))
            / comb(2 * _ORDER, _ORDER)
            / (size - _ORDER)
        )
    time = (time - time[:, :1]) / (time[:, -1:] - time[:, :1])
    # Divided differences of unit noise, whose size the same recursion gives, are the yardstick.
    weights = np.ones((1, *time.shape))
    for order in range(1, _ORDER + 1):
        width = time[:, order:] - time[:, :-order]
        values = (values[:, 1:] - values[:, :-1]) / width[..., None]
        zero = np.zeros((1, *width.shape))
        weights = (np.r_[zero, weights[..., 1:]] - np.r_[weights[..., :-1], zero]) / width
    power = np.einsum("bij,bij->bi", values, values) / np.einsum("kbi,kbi->bi", weights, weights)
    # On an uneven clock some samples stand for more time, and their noise counts for more.
    share = time[:, 2:] - time[:, :-2]
    uneven = np.mean(share**2) / np.mean(share) ** 2
    return median(power.mean(axis=1)) * float(uneven)


@lru_cache(maxsize=8)
def _differences(size: int) -> Array:
    return np.diff(np.eye(size), _ORDER, axis=0)


def _spectral_floor(grids: list[Array]) -> float:
    size = min(64, max(map(len, grids)) - 2)
    if size < 16:
        return np.inf
    blocks = _blocks(grids, size + 2)
    spectra = np.square(_probes(size) @ (blocks - blocks[:, :1]))
    power = spectra.reshape(len(blocks), -1, 2 * blocks.shape[2]) @ np.ones(2 * blocks.shape[2])
    return float(np.sort(np.sort(power, axis=0)[len(power) // 2])[power.shape[1] // 3])


@lru_cache(maxsize=8)
def _probes(size: int) -> Array:
    """Rows that give a block's upper frequencies, cosine and sine in turn, with unit noise at 1.

    Differencing twice first keeps slow movement from leaking into them.
    """
    window = np.hanning(size + 2)[1:-1]
    bins = np.arange(round(0.12 * size), round(0.46 * size))
    waves = np.fft.rfft(np.diff(np.eye(size + 2), 2, axis=0) * window[:, None], axis=0)[bins]
    waves /= np.sqrt(window @ window) * (2 * np.sin(np.pi * bins[:, None] / size)) ** 2
    return np.stack([waves.real, waves.imag], axis=1).reshape(-1, size + 2)
