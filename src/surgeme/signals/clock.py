"""From a log's rows to the device's own samples: bursts, repeats, the true rate and gaps."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from surgeme.core.stream import Stream
from surgeme.core.types import Array

BRIDGED_SAMPLES = 5  # this many missing samples in a row are never a long gap
EVEN = 1.002  # the longest step ÷ the shortest, on a clock that is perfect
_LONGEST_STALL = 0.5  # s; a logger that waits longer has lost samples rather than queued them


@dataclass(frozen=True, eq=False)
class Samples:
    """One channel's distinct, valid samples. `runs` are the stretches between long gaps."""

    time: Array
    values: Array
    interval: float  # the typical one, gaps aside; NaN with fewer than two samples
    runs: tuple[slice, ...]

    @property
    def rate(self) -> float:
        return 1 / self.interval

    @cached_property
    def steps(self) -> Array:
        """The time from each sample to the next, and 0 across a long gap."""
        steps = np.diff(self.time)
        steps[[run.start - 1 for run in self.runs[1:]]] = 0
        return steps


def regularise(stream: Stream, channel: str | None = None, max_gap: float = 0.25) -> Samples:
    """Gaps up to `max_gap` seconds, or up to five missing samples, stay inside a run."""
    channel = channel or stream.main
    time, values, valid = stream.time, stream.channels[channel], stream.present(channel)
    if not is_even(time):
        keep = np.ones(len(time), bool)
        keep[1:] = (np.diff(time) != 0) | _changes(values)
        time, values, valid = _unburst(time[keep]), values[keep], valid[keep]
    if not valid.all():
        time, values = time[valid], values[valid]
    if channel in ("position", "orientation"):
        time, values = _drop_held(time, values)
        time = _unrounded(time)
    if is_even(time):
        return Samples(time, values, (time[-1] - time[0]) / (len(time) - 1), (slice(0, len(time)),))
    interval = _typical_interval(np.diff(time))
    runs = _runs(time, max(max_gap * 1.001, (BRIDGED_SAMPLES + 1.25) * interval))
    return Samples(time, values, interval, runs)


def is_even(time: Array) -> bool:
    """Whether a clock is perfect, but for the rounding of its written times."""
    steps = time[1:] - time[:-1]
    return len(steps) > 0 and steps.max() < EVEN * steps.min()


def _runs(time: Array, longest: float) -> tuple[slice, ...]:
    cuts = [0, *(np.flatnonzero(np.diff(time) > longest) + 1).tolist(), len(time)]
    return tuple(slice(a, b) for a, b in pairwise(cuts) if b > a)


def _changes(values: Array) -> Array:
    rows = values.reshape(len(values), values[:1].size)
    return (rows[1:] != rows[:-1]) @ np.ones(rows.shape[1], dtype=bool)


def median(values: Array) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _typical_interval(steps: Array) -> float:
    steps = steps[steps > 0]
    if not len(steps):
        return np.nan
    usual = median(steps)
    # On a steady clock a double step is a dropped sample; on an unsteady one it is ordinary.
    steady = np.mean(np.abs(steps - usual) < 0.2 * usual) > 0.6
    return float(steps[steps < (1.5 if steady else 5) * usual].mean())


def _unburst(time: Array) -> Array:
    """Spread out stamps that a host gave to queued samples, or that a coarse clock made equal."""
    steps = np.diff(time)
    if len(steps) < 10:
        return time
    # Where most stamps are equal, the clock may tick as rarely as once a second.
    stall = 1.01 if np.mean(steps == 0) > 0.5 else _LONGEST_STALL
    short = steps[steps <= stall]
    if not short.any() or np.mean(short < 0.2 * short.mean()) < 0.3:
        return time
    waits = short[short > short.mean()]
    return _evened(time, max(0.25, 2.5 * median(waits)), late=True)


def _drop_held(time: Array, values: Array) -> tuple[Array, Array]:
    """Drop the copies that a logger makes when it polls faster than the device updates."""
    if len(time) < 20:
        return time, values
    if np.count_nonzero(values[1:, 0] != values[:-1, 0]) > 0.9 * len(time):
        return time, values
    first = np.flatnonzero(np.r_[True, _changes(values)])
    if len(first) > 0.9 * len(time) or len(first) < 8:
        return time, values
    lengths = np.diff(first, append=len(time))
    # Rounded positions repeat too, but only when the tool is slow, and not at a steady beat.
    jumps = np.linalg.norm(np.diff(values[first], axis=0), axis=1)
    fast = lengths[1:-1][np.minimum(jumps[1:], jumps[:-1]) >= np.quantile(jumps, 0.4)]
    if len(fast) < 4:
        return time, values
    steady = np.abs(fast - median(fast)) <= 1
    hold = float(fast[steady].mean())
    if hold < 1.1 or steady.mean() < 0.9:
        return time, values
    # A long hold is a still tool: it keeps samples at the device's rate.
    counts = np.where(lengths < hold + 0.9, 1, np.round(lengths / hold)).astype(int)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    rows = np.repeat(first, counts) + (within * np.repeat(lengths / counts, counts)).astype(int)
    time, values = time[rows], values[rows]
    if abs(hold - round(hold)) > 0.02:  # 20 Hz seen at 30 Hz: the stamps limp
        time = _evened(time, 1.9 * float(np.quantile(np.diff(time), 0.9)), late=False)
    return time, values


def _unrounded(time: Array) -> Array:
    """The steady clock behind stamps such as 0.033, 0.067, 0.100, whose rounding would be jerk."""
    steps = np.diff(time)
    if len(steps) < 10 or np.ptp(steps) < 1e-9 or not steps.all():
        return time
    slack, usual = 4 * np.spacing(np.abs(time[[0, -1]]).max()) + 1e-9, median(steps)
    for tick in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6):
        ticks = steps[:200] / tick
        if tick < 0.4 * usual and tick * np.abs(ticks - ticks.round()).max() < max(slack, 3e-7):
            counts = np.round(steps / steps[steps < 1.5 * usual].mean())  # some rows may be lost
            line = time[0] + np.r_[0, counts.cumsum()] / counts.sum() * (time[-1] - time[0])
            line[-1] = time[-1]
            return line if np.abs(line - time).max() <= tick + slack else time
    return time


def _evened(time: Array, longest: float, *, late: bool) -> Array:
    """Evenly spaced within about a second, between the same ends. `late` stamps are never early."""
    time = time.copy()
    for run in _runs(time, longest):
        own = time[run]
        span = own[-1] - own[0]
        if len(own) < 3 or span == 0:
            continue
        line = np.linspace(own[0], own[-1], len(own))
        half = int(np.clip(max(1, longest) * len(own) / span, 1, len(own) - 1))
        delay = own - line
        if late:
            starts = np.arange(0, max(1, len(own) - half + 1), half)
            lows = np.add(starts, [block.argmin() for block in np.split(delay, starts[1:])])
            delay = np.interp(np.arange(len(own)), lows, delay[lows])
        even = np.maximum.accumulate(line + moving_mean(moving_mean(delay, half), half))
        own[:] = own[0] + (even - even[0]) * span / (even[-1] - even[0])
    return time


def moving_mean(values: Array, half: int) -> Array:
    """Over 2 × half + 1 rows; the ends are mirrored."""
    padded = np.concatenate([values[: half + 1][::-1], values, values[: -half - 1 : -1]])
    total = np.cumsum(padded, axis=0, dtype=float)
    return (total[2 * half + 1 :] - total[: len(values)]) / (2 * half + 1)
