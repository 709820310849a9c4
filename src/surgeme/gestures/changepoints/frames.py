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
_RARE = 9.0  # a square this many times the 97th percentile
_LONGEST_GAP = 50  # frames; a longer gap is shortened to this, so that it costs nothing


class Channel(NamedTuple):
    """Up to three uncorrelated columns with a spread of about 1, drawn straight across gaps."""

    values: Array
    seen: Array  # which frames hold a sample
    is_pose: bool


class Frames(NamedTuple):
    time: Array
    rate: float
    channels: list[Channel]  # without those that never change


def to_frames(recording: Recording, wanted: Sequence[str] = ()) -> Frames:
    read = [_read(recording, source) for source in chosen_inputs(recording, wanted)]
    read = [entry for entry in read if entry[1] > 0 and len(entry[0].time) > 1]
    if not read:
        raise InputError("there are under two valid samples to divide. Check the file and breaks.")
    rates = [rate for _, rate, _ in read]
    native = min([rate for rate in rates if rate > 0.99 * _SLOW_RATE] or [max(rates)])
    rate = native / np.ceil(native / _TOP_RATE)
    # Frames start half a sample early, so that no sample of an even clock sits on an edge.
    origin = min(series.time[0] for series, _, _ in read)
    slots = [np.floor((s.time - origin + 0.5 / native) * rate).astype(int) for s, _, _ in read]
    used = np.sort(np.concatenate(slots), kind="stable")  # merges runs; `unique` is far slower
    used = used[np.r_[True, np.diff(used) > 0]]
    places = np.r_[0, np.minimum(np.diff(used), _LONGEST_GAP).cumsum()]
    time = origin + np.interp(np.arange(places[-1] + 1), places, used) / rate
    channels = []
    for (series, _, source), slot in zip(read, slots, strict=True):
        values, seen = _average(series, places[used.searchsorted(slot)], time)
        if (axes := _principal_axes(values, seen)).size:
            channels.append(Channel(axes, seen, source.channel in POSE))
    return Frames(time, float(rate), channels)


def chosen_inputs(recording: Recording, wanted: Sequence[str] = ()) -> list[Input]:
    """The `wanted` channels; or else the pose, force and gripper of the instruments."""
    inputs = shared_inputs([recording], wanted)
    if wanted:
        return inputs
    usual = [source for source in inputs if source.channel in _USUAL]
    return [source for source in usual if source.role == "tool"] or usual or inputs


def _read(recording: Recording, source: Input) -> tuple[Series, float, Input]:
    """A channel's samples within the task and outside breaks, and their rate."""
    stream = recording.streams[source.stream]
    values = stream.channels[source.channel].reshape(-1, source.width).astype(float, order="F")
    values = _dither(continuous(values) if source.channel == "orientation" else values)
    samples = regularise(stream.with_channel(source.channel, values), source.channel)
    kept = np.ones(len(samples.time), dtype=bool)
    outside = [(-np.inf, recording.start), (recording.end, np.inf)]
    for start, end in outside + [pause[:2] for pause in recording.breaks]:
        if start is not None and end is not None:
            kept[rows_between(samples.time, start, end)] = False
    series = Series(samples.time[kept], np.asfortranarray(samples.values[kept]))
    return _despike(series, samples.interval), samples.rate, source


def _dither(values: Array) -> Array:
    """Blur each column that flickers by one count, or a quiet spell would have no variance."""
    steps = np.diff(values, axis=0)
    sizes = np.abs(steps)
    count = sizes.min(axis=0, where=sizes > 0, initial=np.inf)
    flickers = (steps[:-1] == -steps[1:]) & (sizes[1:] > 0) & (sizes[1:] < 1.5 * count)
    width = np.where(flickers.sum(axis=0) >= 3, count, 0)
    if not width.any():
        return values
    return values + width * np.random.default_rng(0).triangular(-1, 0, 1, values.shape)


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
    centred = values - seen @ values / seen.sum()
    variances, axes = np.linalg.eigh((centred.T * seen) @ centred / seen.sum())
    rounding = max(1e-8 * variances[-1], (1e-10 * np.abs(values).max()) ** 2)
    kept = np.flatnonzero(variances > rounding)[::-1][:3]
    turned = centred @ axes[:, kept]
    return turned / np.sqrt(mean_square(turned[seen] - np.median(turned[seen], axis=0)) or 1.0)


def mean_square(rows: Array) -> float:
    """With rare, huge rows capped, so that a glitch or an excursion cannot dwarf all the rest."""
    if not rows.size:
        return 0.0
    squares = np.einsum("ij,ij->i", rows, rows) / rows.shape[1]
    cap = max(_RARE * np.quantile(squares, 0.97), 1e-3 * squares.mean())
    return float(np.minimum(squares, cap).mean())
