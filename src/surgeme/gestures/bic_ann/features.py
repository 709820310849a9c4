"""The paper's Table 1: 63 statistics of pose, force and torque over a sliding window.

A feature is named `<statistic>_<signal>_<axis>`, as in `max_force_z`. Where two tools have the
same channel, the tool's name follows: `mean_speed_x.left`.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.types import Array
from surgeme.gestures.frames import sample
from surgeme.gestures.inputs import Input, Series, read_inputs, shared_inputs
from surgeme.signals.rotations import continuous

RATE = 50.0  # Hz; every recording is brought to the paper's rate
MAX_HOURS = 12

_USUAL = ("mean", "variance", "max")
#: For each channel, the signals that come from it and their statistics.
_TABLE: dict[str, dict[str, tuple[str, ...]]] = {
    "force": {"force": (*_USUAL, "frequency")},
    "torque": {"torque": _USUAL},
    "position": {
        "position": _USUAL, "speed": _USUAL, "acceleration": _USUAL, "displacement": ("mean",),
    },
    "orientation": {"orientation": _USUAL},
}  # fmt: skip
_BLOCK = 2**18  # values in the windows that are copied at once


class Feature(NamedTuple):
    name: str
    statistic: str
    signal: str
    source: int  # the input that it comes from
    column: int


class Extractor(NamedTuple):
    """What is needed to compute the same features from any recording."""

    inputs: list[Input]
    postures: Array  # for each input, the quaternion whose sign an orientation takes
    window: float

    @classmethod
    def of(
        cls, recordings: Sequence[Recording], channels: Sequence[str], window: float
    ) -> Extractor:
        inputs = [i for i in shared_inputs(recordings, channels) if i.channel in _TABLE]
        if not channels:
            inputs = [i for i in inputs if i.role == "tool"] or inputs
        if not inputs:
            raise InputError("bic-ann needs a pose, force or torque. Use the default method.")
        scatter = np.zeros((len(inputs), 4, 4))
        for recording in recordings:
            for n, (_, values) in enumerate(read_inputs(inputs, recording)):
                if inputs[n].channel == "orientation":
                    scatter[n] += values.T @ values
        postures = [continuous(axes[None, :, -1])[0] for axes in np.linalg.eigh(scatter)[1]]
        return cls(inputs, np.array(postures), window)

    @property
    def features(self) -> dict[str, Feature]:
        """All that these inputs allow, by name."""
        return {feature.name: feature for feature in self._features()}

    def __call__(self, recording: Recording, times: Array, names: Sequence[str]) -> Array:
        """A row for the window centred on each time; NaN where it touches a long gap."""
        grid = window_times(recording, 1 / RATE)
        size = round(self.window * RATE)
        firsts = np.rint((times - grid[0]) * RATE).astype(int) - size // 2
        firsts = np.clip(firsts, 0, max(len(grid) - size, 0))
        wanted = list(map(self.features.__getitem__, names))
        result = np.empty((len(times), len(wanted)))
        for source, series in enumerate(read_inputs(self.inputs, recording)):
            signals = self._signals(source, series, grid)
            for place, feature in enumerate(wanted):
                if feature.source == source:
                    signal = np.ascontiguousarray(signals[feature.signal][:, feature.column])
                    result[:, place] = _slide(_STATISTICS[feature.statistic], signal, firsts, size)
        return result

    def _features(self) -> Iterator[Feature]:
        for source, i in enumerate(self.inputs):
            shared = sum(other.channel == i.channel for other in self.inputs) > 1
            tool = f".{i.stream}" if shared else ""
            axes = ("qw", "qx", "qy", "qz") if i.channel == "orientation" else "xyz"[: i.width]
            for signal, statistics in _TABLE[i.channel].items():
                for statistic in statistics:
                    for column, axis in enumerate(axes):
                        name = f"{statistic}_{signal}_{axis}{tool}"
                        yield Feature(name, statistic, signal, source, column)

    def _signals(self, source: int, series: Series, grid: Array) -> dict[str, Array]:
        channel = self.inputs[source].channel
        values = sample(series, grid, quaternions=channel == "orientation")
        if channel == "orientation":
            values = continuous(values)
            values = -values if np.nansum(values @ self.postures[source]) < 0 else values
        if channel != "position":
            return {channel: values}
        step = np.gradient(values, axis=0)
        return {
            "position": values,
            "speed": np.abs(step) * RATE,
            "acceleration": np.gradient(step, axis=0) * RATE**2,
            "displacement": step,
        }


def window_times(recording: Recording, hop: float) -> Array:
    """The centre of each window, from the first sample to the last."""
    first, last = recording.extent
    if last - first > MAX_HOURS * 3600:
        raise InputError(
            f"the recording lasts {(last - first) / 3600:,.0f} hours, and bic-ann takes at most "
            f"{MAX_HOURS}. Check the unit of its clock, or cut it into parts."
        )
    return first + hop * np.arange(max(int((last - first) / hop + 1e-6) + 1, 2))


def _slide(statistic: Callable[[Array], Array], signal: Array, firsts: Array, size: int) -> Array:
    windows = sliding_window_view(signal, min(size, len(signal)))
    blocks = np.array_split(firsts, 1 + len(firsts) * size // _BLOCK)
    return np.concatenate([statistic(windows[block]) for block in blocks])


def _from_first(windows: Array) -> Array:
    """Without its offset a constant window is exactly zero, so rounding cannot pass for signal."""
    return windows - windows[:, :1]


def _mean_frequency(windows: Array) -> Array:
    """The centre of the power spectrum, leaving out the steady load."""
    power = np.abs(np.fft.rfft(_from_first(windows))[:, 1:]) ** 2
    frequencies = np.fft.rfftfreq(windows.shape[1], 1 / RATE)[1:]
    return power @ frequencies / np.maximum(power.sum(axis=1), np.finfo(float).tiny)


_STATISTICS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda windows: windows.mean(axis=1),
    "variance": lambda windows: _from_first(windows).var(axis=1),
    "max": lambda windows: windows.max(axis=1),
    "frequency": _mean_frequency,
}
