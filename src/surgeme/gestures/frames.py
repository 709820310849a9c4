"""Short stretches of each channel, resampled so that the device's rate does not matter."""

import numpy as np

from surgeme.core.types import Array
from surgeme.gestures.inputs import Series
from surgeme.signals.rotations import normalise

#: The longest silence of a channel, in seconds, that is bridged.
MAX_GAP = 1.05
ROUNDING = 1e-6
_POINTS = 7


def sample(series: Series, at: Array, quaternions: bool = False) -> Array:
    """Values at other times, on straight lines; NaN within a gap or well beyond either end."""
    time, values = series
    if not len(time):
        return np.full((*at.shape, values.shape[1]), np.nan)
    reached = time.searchsorted(at + ROUNDING, "right")
    before, after = np.maximum(reached - 1, 0), np.minimum(reached, len(time) - 1)
    since, apart = at - time[before], time[after] - time[before]
    share = np.where(since > ROUNDING, since, 0) / np.where(apart > 0, apart, np.inf)
    first, second = values[before].astype(float), values[after].astype(float)
    if quaternions:
        second *= np.where((first * second).sum(-1, keepdims=True) < 0, -1, 1)
    result = first + (second - first) * share[..., None]
    result[(np.abs(since) > MAX_GAP) | ((apart > MAX_GAP) & (share > 0))] = np.nan
    return normalise(result) if quaternions else result


def stretches(
    series: Series, ticks: Array, width: float, causal: bool, quaternions: bool = False
) -> Array:
    """For each tick, seven even points over `width` seconds: ticks × points × columns.

    They are centred on the tick. Causal ones end at the last sample before the tick,
    which needs neither a later sample nor a guess at the motion since.
    """
    ends = ticks + width / 2
    if causal and len(series.time):
        arrived = series.time.searchsorted(ticks - ROUNDING)
        ends = series.time[np.maximum(arrived - 1, 0)]
        ends = np.where((arrived > 0) & (ticks - ends <= MAX_GAP), ends, -1e18)
    return sample(series, ends[:, None] + np.linspace(-width, 0, _POINTS), quaternions)
