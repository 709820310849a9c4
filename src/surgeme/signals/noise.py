"""How much of a trajectory is the tracker's noise."""

import numpy as np

from surgeme.core.types import Array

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
    starts = [(run, i) for run in runs for i in range(0, len(run) - size + 1, size // 2)]
    return np.array([run[i : i + size] for run, i in starts[:: -(-len(starts) // _BLOCKS) or 1]])


def _from_differences(runs: list[tuple[Array, Array]]) -> float:
    size = min(32, max((len(time) for time, _ in runs), default=0))
    if size < 16:
        return 0.0
    time = _blocks([time for time, _ in runs], size)
    values = _blocks([values for _, values in runs], size)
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
    return float(np.median(power.mean(axis=1)) * uneven)


def _spectral_floor(grids: list[Array]) -> float:
    size = min(64, max(map(len, grids)) - 2)
    if size < 16:
        return np.inf
    window = np.hanning(size + 2)[1:-1]
    bins = np.arange(round(0.12 * size), round(0.46 * size))
    blocks = np.diff(_blocks(grids, size + 2), 2, axis=1)
    spectra = np.fft.rfft(blocks * window[:, None], axis=1)[:, bins]
    gain = (window @ window) * (2 * np.sin(np.pi * bins / size)) ** 4
    power = (spectra.real**2 + spectra.imag**2).sum(axis=2) / gain
    return float(np.sort(np.sort(power, axis=0)[len(power) // 2])[len(bins) // 3])
