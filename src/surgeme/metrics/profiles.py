"""Reading a speed profile: its spectrum, its peaks and its sub-movements."""

import numpy as np

from surgeme.core.types import Array

PEAK_RATE = 20.0  # Hz, the guidewire paper's camera
PEAK_REACH = 5  # samples on each side
_LONGEST_TRANSFORM = 2**22


def spectral_arc_length(speed: Array, rate: float) -> float:
    """SPARC with its authors' defaults: padding level 4, up to 10 Hz, threshold 0.05."""
    fitting = 1 << (len(speed) - 1).bit_length()
    size = max(fitting, min(16 * fitting, _LONGEST_TRANSFORM))
    shares = (speed / speed.sum()).astype(np.float32)  # so that the spectrum starts at 1
    magnitude = np.abs(
        np.fft.rfft(shares, size, norm="forward")[: int(10 * size / rate + 1e-6) + 1]
    )
    magnitude *= size
    last = int(np.flatnonzero(magnitude >= 0.05)[-1])
    return -float(np.hypot(1 / max(last, 1), np.diff(magnitude[: last + 1])).sum())


def local_peaks(time: Array, speed: Array) -> tuple[Array, Array]:
    """The times and speeds that top the five samples on each side, at 20 Hz."""
    grid = time[0] + np.arange(int((time[-1] - time[0]) * PEAK_RATE + 1e-3) + 1) / PEAK_RATE
    speed = np.interp(grid, time, speed)
    rows = np.arange(PEAK_REACH, len(speed) - PEAK_REACH)
    for away in range(1, PEAK_REACH + 1):
        # Of two equal samples at the top of a symmetric reach, the first counts.
        rows = rows[(speed[rows] > speed[rows - away]) & (speed[rows] >= speed[rows + away])]
    return grid[rows], speed[rows]


def sub_movements(speed: Array, idle: float) -> tuple[Array, Array]:
    """Each sub-movement's peak (an index), and how many samples it spends above `idle`."""
    rising = speed[1:] > speed[:-1]
    turns = np.concatenate([[0], np.flatnonzero(rising[1:] != rising[:-1]) + 1, [len(rising)]])
    starts, peaks = [0], []
    top, top_at, low, low_at = 0.0, 0, np.inf, 0
    for at, value in zip(turns.tolist(), speed[turns].tolist(), strict=True):
        if value > idle and top > idle and 2 * low < value and 2 * low < top:
            starts.append(low_at)
            peaks.append(top_at)
            top, top_at, low = value, at, np.inf
        elif value > top:
            top, top_at, low = value, at, np.inf
        elif value < low:
            low, low_at = value, at
    if top <= idle:
        return np.empty(0, int), np.empty(0, int)
    return np.array([*peaks, top_at]), np.add.reduceat(speed > idle, starts, dtype=int)
