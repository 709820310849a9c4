"""The lag between two devices that watched the same movement."""

from typing import NamedTuple

import numpy as np

from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.signals.taps import load

#: Seconds. Slower changes match at any lag and hide the true one; quicker ones may be noise.
TRENDS = (0.3, 1.0)


class Lag(NamedTuple):
    """Correlation against the seconds by which the second signal starts after the first."""

    shifts: Array
    curve: Array
    shift: float
    peak: float
    rival: float  # the best correlation elsewhere
    rival_shift: float
    evidence: float  # standard errors above the best of so many lags of unrelated signals


def sample_step(stream: Stream) -> float:
    """The usual time between samples. Eight at a time, as host clocks stamp them in bursts."""
    lag = min(8, len(stream) - 1)
    return float(np.median(stream.time[lag:] - stream.time[:-lag])) / lag if lag > 0 else 0.0


def activity(stream: Stream, kind: str, step: float, blur: float) -> Array:
    """`speed`, `acceleration`, `force` or `force rate` each `step` from the start; NaN in gaps."""
    channel = "force" if kind.startswith("force") else "position"
    seen = stream.present(channel)
    time, values = stream.time[seen] - stream.time[0], stream.channels[channel][seen]
    grid = np.arange(int(stream.duration / step) + 2) * step
    if len(time) < 4:
        return np.full(len(grid), np.nan)
    if channel == "force":
        values = load(time, values)[:, None]
    columns = [_blurred(_on_grid(grid, time, column), blur / step) for column in values.T]
    signal = np.column_stack(columns)
    for _ in range({"force": 0, "acceleration": 2}.get(kind, 1)):
        signal = np.gradient(signal, step, axis=0)
    after = np.clip(time.searchsorted(grid), 1, len(time) - 1)
    lost = time[after] - time[after - 1] > max(0.15, 3 * sample_step(stream))
    lost |= (grid < time[0] + 2 * blur) | (grid > time[-1] - 2 * blur)
    return np.where(lost, np.nan, np.linalg.norm(signal, axis=1))


def correlate(
    first: Array, second: Array, step: float, trend: float, max_shift: float | None
) -> Lag | None:
    """Pearson's r at every lag that overlaps half of the shorter signal; None if one is flat."""
    first, second = _detrended(first, trend / step), _detrended(second, trend / step)
    seen_a, seen_b = np.isfinite(first), np.isfinite(second)
    a, b = np.nan_to_num(first), np.nan_to_num(second)
    if not (a.any() and b.any()):
        return None
    size = 1 << (len(a) + len(b)).bit_length()
    lags = np.arange(1 - len(b), len(a))
    ours = [np.fft.rfft(x, size) for x in (seen_a, a, a * a)]
    theirs = [np.fft.rfft(x, size).conj() for x in (seen_b, b, b * b)]

    def total(i: int, j: int) -> Array:
        return np.fft.irfft(ours[i] * theirs[j], size)[lags]

    count, sum_a, sum_b = np.maximum(total(0, 0), 1), total(1, 0), total(0, 1)
    spread_a, spread_b = total(2, 0) - sum_a**2 / count, total(0, 2) - sum_b**2 / count
    fair = (count >= max(10, min(seen_a.sum(), seen_b.sum()) / 2)) & (
        np.minimum(spread_a, spread_b) > 1e-3 * count
    )
    fair &= np.abs(lags * step) <= (max_shift or np.inf)
    if not fair.any():
        return None
    scale = np.sqrt(np.where(fair, spread_a * spread_b, np.nan))
    curve = (total(1, 1) - sum_a * sum_b / count) / scale
    best = int(np.nanargmax(curve))
    memory = np.fft.irfft(np.abs(ours[1] * theirs[1]) ** 2, size)[0] / (a @ a * (b @ b))
    evidence = np.arctanh(min(curve[best], 0.9999)) * np.sqrt(max(count[best] / memory - 3, 0))
    chance = np.sqrt(2 * np.log(max(fair.sum() / memory, 2)))
    return _summary(lags * step, curve, best, float(evidence - chance))


def _summary(shifts: Array, curve: Array, best: int, evidence: float) -> Lag | None:
    padded = np.pad(np.nan_to_num(curve, nan=-1), 1, constant_values=-1)
    left, peak, right = padded[best : best + 3]
    if min(left, right) == -1:
        return None  # still rising where the search ends
    vertex = (right - left) / max(2 * (2 * peak - left - right), 1e-12)
    away = np.abs(shifts - shifts[best])
    summit = (curve >= padded[:-2]) & (curve >= padded[2:])
    others = np.where((away > 0.5) | (summit & (away > 0.1)), padded[1:-1], -1)
    rival = int(others.argmax())
    shift = float(shifts[best] + vertex * (shifts[1] - shifts[0]))
    return Lag(shifts, curve, shift, float(peak), float(others[rival]), shifts[rival], evidence)


def _on_grid(grid: Array, time: Array, values: Array) -> Array:
    """The mean over each step, so that a fast sensor's vibration does not alias."""
    area = np.append(0, np.cumsum(np.diff(time) * (values[1:] + values[:-1]) / 2))
    half = (grid[1] - grid[0]) / 2
    low, high = (np.clip(grid + side, time[0], time[-1]) for side in (-half, half))
    if len(time) < 2 * len(grid):
        return np.interp(grid, time, values)
    mean = (np.interp(high, time, area) - np.interp(low, time, area)) / np.maximum(high - low, 1e-9)
    return np.where(high - low > half / 2, mean, np.interp(grid, time, values))


def _blurred(signal: Array, width: float) -> Array:
    reach = int(3 * width) + 1
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(signal, reach, mode="edge"), bell / bell.sum(), mode="valid")


def _detrended(signal: Array, width: float) -> Array:
    """Without its trend, in units of its spread, and with a tracker's glitches clipped."""
    seen = np.isfinite(signal)
    if not seen.any():
        return signal
    weight = np.maximum(_blurred(seen.astype(float), width), 1e-9)
    detail = signal - _blurred(np.nan_to_num(signal), width) / weight
    spread = np.nanstd(detail)
    if spread <= 1e-6 * np.nanmax(np.abs(signal)):
        return np.zeros(len(signal))
    return np.clip(detail / spread, -5, 5)
