"""Bringing a second device's clock on to the first's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from surgeme.core.errors import InputError
from surgeme.core.segments import Segment, Segments
from surgeme.core.settings.sync import SyncSettings
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.signals.correlation import TRENDS, Lag, activity, correlate, sample_step
from surgeme.signals.taps import Train, find_taps

MAX_DRIFT = 0.02  # a logger that rounds its rate can be this far out
_QUARTZ = 5e-4  # the most that two sound clocks drift
_EVIDENCE = 2.5  # standard errors
_END = 10.0  # seconds from a recording's start or end, within which taps are meant for it
_REMEDY = "Give the offset (force_offset in the trials sheet), or limit it with [sync] max_shift."


class NoMatch(InputError):
    """The two recordings do not show how their clocks relate."""


class NoTaps(NoMatch):
    """One of them shows no taps at all, as opposed to taps that disagree."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """A time t of the second device is `t + offset + drift * (t - origin)` on the first.

    `origin` is the second device's first time. `taps` holds each train of taps on the first's
    clock, `residual` the worst disagreement about a tap, and `signals` what was compared.
    """

    method: str
    offset: float
    origin: float = 0.0
    drift: float | None = None
    taps: tuple[Array, ...] = ()
    residual: float | None = None
    lag: Lag | None = None
    signals: tuple[tuple[Stream, str], ...] = field(default=(), repr=False)

    def moved(self, time: Array) -> Array:
        return time + self.offset + (self.drift or 0.0) * (time - self.origin)

    def apply(self, stream: Stream) -> Stream:
        return replace(stream, time=self.moved(stream.time))

    @property
    def segments(self) -> Segments:
        """Each train, with the way down to its first tap and up from its last."""
        margins = (min(float(np.diff(times).mean()) / 2, 0.5) for times in self.taps)
        return Segments(
            Segment(float(times[0]) - margin, float(times[-1]) + margin, "tap")
            for times, margin in zip(self.taps, margins, strict=True)
        )


class _Pair(NamedTuple):
    """A train of taps as each device timed it."""

    first: Train
    second: Train

    @property
    def offset(self) -> float:
        return float(np.mean(self.first.times - self.second.times))

    @property
    def when(self) -> float:
        return float(self.second.times.mean())

    @property
    def size(self) -> float:
        return self.first.size * self.second.size


def shared_time(first: Stream, second: Stream, offset: float) -> float:
    """The share of the shorter stream that the other covers, with `offset` added to the second."""
    start = max(first.time[0], second.time[0] + offset)
    end = min(first.time[-1], second.time[-1] + offset)
    return float((end - start + 1e-9) / (min(first.duration, second.duration) + 1e-9))


def as_given(method: str, first: Stream, second: Stream, offset: float = 0.0) -> Alignment:
    """An offset that is known without a search."""
    signals = tuple((stream, kind) for stream in (first, second) for kind in _kinds(stream)[:1])
    return Alignment(method, offset, float(second.time[0]), signals=signals)


def by_taps(
    firsts: Sequence[Stream], seconds: Sequence[Stream], settings: SyncSettings | None = None
) -> Alignment:
    """Match taps that one stream of each device shows. With taps at both ends, drift too."""
    settings = settings or SyncSettings()
    theirs = [(s, trains) for s in seconds if (trains := find_taps(s, settings.tap_window))]
    ours = [(s, trains) for s in firsts if theirs and (trains := find_taps(s, settings.tap_window))]
    if not ours:
        raise NoTaps(
            f"the {'first' if theirs else 'second'} recording shows no three taps within "
            f"{settings.tap_window:g} s of its start or end. Give the offset (force_offset in the "
            "trials sheet), or choose another [sync] method."
        )
    options = [
        (anchors, (first, own), (second, other))
        for (first, own), (second, other) in product(ours, theirs)
        for anchors in _anchors(_pairs(first, own, second, other, settings), second)
    ]
    if not options:
        raise NoMatch(f"the taps in the two recordings have different rhythms. {_REMEDY}")
    options.sort(key=lambda option: _merit(option[0]), reverse=True)
    anchors, (first, own), (second, other) = options[0]
    for rival, _, _ in options[1:]:
        _refuse_rival(anchors, rival)
    if settings.drift and len(anchors) == 1:
        pair = anchors[0]
        if _taps_again(first, own, pair.first) and _taps_again(second, other, pair.second):
            raise NoMatch(
                "the taps match at one end but not at the other. Check that the files are of one "
                "trial; to rely on one end, set [sync] drift = false."
            )
    return _fitted(anchors, first, second, settings.drift)


def _pairs(
    first: Stream, own: list[Train], second: Stream, other: list[Train], settings: SyncSettings
) -> list[_Pair]:
    """Trains with the same rhythm, whose offset leaves the recordings side by side."""
    tolerance = max(0.03, 0.75 * sample_step(first), 0.75 * sample_step(second))
    return [
        pair
        for pair in map(_Pair._make, product(own, other))
        if len(pair.first.times) == len(pair.second.times)
        and (pair.first.alone or pair.second.alone)
        and np.abs(pair.first.times - pair.second.times - pair.offset).max()
        <= max(tolerance, 0.03 * np.diff(pair.first.times).min())
        and shared_time(first, second, pair.offset) >= 0.5
        and abs(second.time[0] + pair.offset - first.time[0]) <= (settings.max_shift or np.inf)
    ]


def _anchors(pairs: list[_Pair], second: Stream) -> list[tuple[_Pair, ...]]:
    """Each pair alone, and with any pair at the other end that agrees with it."""
    return [(pair,) for pair in pairs] + [
        (early, late)
        for early, late in product(pairs, pairs)
        if late.when - early.when > max(5.0, 0.25 * second.duration)
        and abs(late.offset - early.offset) <= 0.05 + MAX_DRIFT * (late.when - early.when)
    ]


def _merit(anchors: tuple[_Pair, ...]) -> tuple[bool, int, int, float]:
    early, late = anchors[0], anchors[-1]
    steady = abs(late.offset - early.offset) < 0.03 + _QUARTZ * (late.when - early.when)
    clear = sum(pair.first.alone and pair.second.alone for pair in anchors)
    return steady and len(anchors) > 1, clear, len(anchors), min(pair.size for pair in anchors)


def _refuse_rival(best: tuple[_Pair, ...], rival: tuple[_Pair, ...]) -> None:
    (*rank, size), (*rival_rank, rival_size) = _merit(best), _merit(rival)
    if rival_rank < rank or rival_size < size / 3:
        return
    for ours, theirs in zip(best, rival, strict=True):
        if abs(ours.offset - theirs.offset) > 0.1:
            raise NoMatch(
                f"the taps are ambiguous: offsets of {ours.offset:.2f} s and {theirs.offset:.2f} s "
                f"both fit. {_REMEDY}"
            )


def _taps_again(stream: Stream, trains: list[Train], matched: Train) -> bool:
    """Whether a train like the matched one stands alone at the recording's other end."""
    early = matched.times.mean() - stream.time[0] < stream.duration / 2
    end = stream.time[-1 if early else 0]
    return any(
        train.alone
        and len(train.times) == len(matched.times)
        and 0.5 < train.size / matched.size < 2
        and np.abs(train.times - end).max() < min(_END, stream.duration / 4)
        for train in trains
    )


def _fitted(anchors: tuple[_Pair, ...], first: Stream, second: Stream, drifts: bool) -> Alignment:
    early, late, origin = anchors[0], anchors[-1], float(second.time[0])
    drift = None
    if drifts and len(anchors) > 1:
        drift = (late.offset - early.offset) / (late.when - early.when)
    alignment = Alignment(
        "taps",
        early.offset - (drift or 0.0) * (early.when - origin),
        origin,
        drift,
        tuple(pair.first.times for pair in anchors),
        signals=tuple((s, _kinds(s)[0]) for s in (first, second)),
    )
    misses = [np.abs(alignment.moved(p.second.times) - p.first.times).max() for p in anchors]
    return replace(alignment, residual=float(max(misses)))


def by_correlation(
    firsts: Sequence[Stream], seconds: Sequence[Stream], settings: SyncSettings | None = None
) -> Alignment:
    """Match speed with speed, force with force, or else movement with force."""
    max_shift = (settings or SyncSettings()).max_shift
    matches = []
    for first, second in product(firsts, seconds):
        steps = sample_step(first), sample_step(second)
        step, blur = max(min(steps), 0.01), max(0.7 * max(steps), 0.03)
        for ours, theirs in _comparable(first, second):
            signals = activity(first, ours, step, blur), activity(second, theirs, step, blur)
            lags = (correlate(*signals, step, trend, max_shift) for trend in TRENDS)
            matches += [(lag, (first, ours), (second, theirs)) for lag in lags if lag]
    if not matches:
        raise NoMatch(f"the two recordings have no changing movement to compare. {_REMEDY}")
    lag, one, other = max(matches, key=lambda m: (m[0].peak >= 0.5, m[0].evidence))
    if 1 - lag.rival < 1.5 * (1 - lag.peak) + 0.03 and lag.peak >= 0.5:
        raise NoMatch(
            f"the match is ambiguous: shifts of {lag.shift:.2f} s (r = {lag.peak:.2f}) and "
            f"{lag.rival_shift:.2f} s (r = {lag.rival:.2f}) both fit. {_REMEDY}"
        )
    # Movement and force are alike only in part, and need not peak together.
    if lag.peak < (0.5 if one[1] == other[1] else 0.65) or lag.evidence < _EVIDENCE:
        raise NoMatch(
            f"the best match (r = {lag.peak:.2f}) could be chance. Check that the files are of "
            f"one trial. {_REMEDY}"
        )
    origin = float(other[0].time[0])
    offset = float(one[0].time[0]) + lag.shift - origin
    return Alignment("correlation", offset, origin, lag=lag, signals=(one, other))


def _kinds(stream: Stream) -> list[str]:
    """What a stream can be compared by; taps are sought in the first."""
    names = {"force": "force", "position": "speed"}
    return [kind for channel, kind in names.items() if channel in stream.channels]


def _comparable(first: Stream, second: Stream) -> list[tuple[str, str]]:
    ours, theirs = _kinds(first), _kinds(second)
    if alike := [(kind, kind) for kind in ours if kind in theirs]:
        return alike
    if not (ours and theirs):
        return []
    mixed = [("speed", "force"), ("speed", "force rate"), ("acceleration", "force")]
    return mixed if ours == ["speed"] else [(b, a) for a, b in mixed]
