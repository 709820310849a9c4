"""One tool's samples, whatever recorded them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from surgeme.core.types import Array
from surgeme.core.units import UNKNOWN

_WIDTHS = {"position": (2, 3), "orientation": (4,), "force": (1, 2, 3), "torque": (1, 2, 3)}


@dataclass(frozen=True, eq=False)
class Stream:
    """Times in seconds, never decreasing, and channels with a row per time.

    Channels with a fixed meaning are `position` (n × 2 or 3), `orientation` (n × 4, a unit
    quaternion, scalar first), `force` and `torque` (n × 1 to 3), `gripper` (n) and `shape`
    (n × points × 2, from entry to tip). Any other name is carried along. NaN marks a missing
    sample. A `master` is a robot's hand controller and a `reference` a marker on the anatomy.
    """

    time: Array
    channels: Mapping[str, Array]
    units: Mapping[str, str] = field(default_factory=dict)
    role: Literal["tool", "master", "reference"] = "tool"

    def __post_init__(self) -> None:
        for name, values in self.channels.items():
            if len(values) != len(self.time):
                raise ValueError(f"{name} has {len(values)} rows for {len(self.time)} times")
            if name in _WIDTHS and (values.ndim != 2 or values.shape[1] not in _WIDTHS[name]):
                raise ValueError(f"{name} needs {_WIDTHS[name]} columns, not {values.shape[1:]}")

    def __len__(self) -> int:
        return len(self.time)

    @property
    def main(self) -> str:
        """The channel that decides whether a sample is valid."""
        return next((c for c in _WIDTHS if c in self.channels), next(iter(self.channels)))

    @property
    def valid(self) -> Array:
        return self.present(self.main)

    @property
    def duration(self) -> float:
        return float(self.time[-1] - self.time[0]) if len(self) else 0.0

    def present(self, channel: str) -> Array:
        """Which samples of a channel hold a value."""
        values = self.channels[channel]
        finite = np.isfinite(values)
        if finite.all():
            return np.ones(len(self), dtype=bool)
        return np.asarray(finite.all(axis=tuple(range(1, values.ndim))))

    def unit(self, channel: str) -> str:
        return self.units.get(channel, UNKNOWN)

    def take(self, rows: Array | slice) -> Self:
        channels = {name: values[rows] for name, values in self.channels.items()}
        return replace(self, time=self.time[rows], channels=channels)

    def shifted(self, seconds: float) -> Self:
        return replace(self, time=self.time + seconds)

    def with_channel(self, name: str, values: Array, unit: str | None = None) -> Self:
        units = self.units if unit is None else {**self.units, name: unit}
        return replace(self, channels={**self.channels, name: values}, units=units)
