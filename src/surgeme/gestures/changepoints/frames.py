"""A recording's channels on one even clock, free of units, signs and spikes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.recording import Recording
from surgeme.core.segments import rows_between
from surgeme.core.types import Array
from surgeme.gestures.inputs import Input, Series, shared_inputs
from surgeme.signals.clock import regularise
from surgeme.signals.rotations import continuous

POSE = ("position", "orientation")
_USUAL = (*POSE, "force", "torque", "gripper")
_TOP_RATE = 64.0  # Hz; faster recordings are averaged down
_SLOW_RATE = 10.0  # Hz; a slower channel does not hold back the others
_LONGEST_GAP = 50  # frames; a longer gap is shortened to this, so that it costs nothing


class Channel(NamedTuple):
    """Up to three uncorrelated columns with a mean variance of 1, drawn straight across gaps."""

    values: Array
    seen: Array  # which frames hold a sample
    is_pose: bool


class Frames(NamedTuple):
    time: Array
    rate: float
    channels: list[Channel]  # without those that never change


def to_frames(recording: Recording, wanted: Sequence[str] = ()) -> Frames:
    """The `wanted` channels; or else the pose, force and gripper of the instruments."""
    inputs = shared_inputs([recording], wanted)
    read = [_read(recording, source) for source in (inputs if wanted else _usual(inputs))]
    read = [entry for entry in read if entry[1] > 0 and len(entry[0].time) > 1]
    if not read:
        raise InputError("has under two valid samples in the task, so there is nothing to divide.")
    rates = [rate for _, rate, _ in read]
    native = min([rate for rate in rates if rate > 0.99 * _SLOW_RATE] or [max(rates)])
    rate = native / np.ceil(native / _TOP_RATE)
    # Frames start half a sample early, so that no sample of an even clock sits on an edge.
    origin = min(series.time[0] for series, _, _ in read)
    slots = [np.floor((s.time - origin + 0.5 / native) * rate).astype(int) for s, _, _ in read]
    used = np.unique(np.concatenate(slots))
    places = np.r_[0, np.minimum(np.diff(used), _LONGEST_GAP).cumsum()]
    time = origin + np.interp(np.arange(places[-1] + 1), places, used) / rate
    channels = []
    for (series, _, source), slot in zip(read, slots, strict=True):
        values, seen = _average(series, places[used.searchsorted(slot)], time)
        if (axes := _principal_axes(values, seen)).size:
            channels.append(Channel(axes, seen, source.channel in POSE))
    return Frames(time, float(rate), channels)


def _usual(inputs: list[Input]) -> list[Input]:
    usual = [source for source in inputs if source.channel in _USUAL]
    return [source for source in usual if source.role == "tool"] or usual or inputs


def _read(recording: Recording, source: Input) -> tuple[Series, float, Input]:
    """A channel's samples within the task and outside breaks, and their rate."""
    samples = regularise(recording.streams[source.stream], source.channel)
    kept = np.ones(len(samples.time), dtype=bool)
    outside = [(-np.inf, recording.start), (recording.end, np.inf)]
    for start, end in outside + [pause[:2] for pause in recording.breaks]:
        if start is not None and end is not None:
            kept[rows_between(samples.time, start, end)] = False
    values = samples.values[kept].reshape(-1, source.width).astype(float)
    if source.channel == "orientation":
        values = continuous(values)
    series = Series(samples.time[kept], values)
    return _despike(series, samples.interval), samples.rate, source


def _despike(series: Series, interval: float) -> Series:
    """Pull in a lone sample that stands far out from both neighbours: a glitch is no action."""
    time, values = series
    if len(time) < 3:
        return series
    before, after = values[:-2], values[2:]
    reach = 2.5 * np.median(np.abs(np.diff(values, axis=0)), axis=0)
    reach = np.where((time[2:] - time[:-2] < 2.9 * interval)[:, None], reach, np.inf)
    low, high = np.minimum(before, after) - reach, np.maximum(before, after) + reach
    return Series(time, np.vstack([values[0], np.clip(values[1:-1], low, high), values[-1]]))


def _average(series: Series, frames: Array, time: Array) -> tuple[Array, Array]:
    """The mean of each frame's samples, moved from their mean time to the frame's own."""
    counts = np.bincount(frames, minlength=len(time))
    seen = counts > 0
    when, *means = (
        np.bincount(frames, column, len(time))[seen] / counts[seen]
        for column in (series.time - time[0], *series.values.T)
    )
    at = time - time[0]
    at = at + np.median(when - at[seen])
    return np.column_stack([np.interp(at, when, mean) for mean in means]), seen


def _principal_axes(values: Array, seen: Array) -> Array:
    """Without the directions in which nothing moves, as in a constant or a repeated column."""
    centred = values - values[seen].mean(axis=0)
    variances, axes = np.linalg.eigh(centred[seen].T @ centred[seen] / seen.sum())
    rounding = max(1e-8 * variances[-1], (1e-11 * np.abs(values).max()) ** 2)
    kept = np.flatnonzero(variances > rounding)[::-1][:3]
    return centred @ axes[:, kept] / np.sqrt(variances[kept].sum() / max(len(kept), 1))
