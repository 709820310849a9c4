"""Running path and speed: the batch filter, on the last few seconds of a tool's poses."""

import math
from collections.abc import Sequence

import numpy as np

from surgeme.core.settings import Settings
from surgeme.core.stream import Stream
from surgeme.live.igtl.contents import Reading
from surgeme.signals.clock import regularise
from surgeme.signals.filters import default_cutoff
from surgeme.signals.integral import Integral
from surgeme.signals.motion import Motion

_FROZEN = 1.5  # seconds of one exact pose, after which it no longer counts as seen
_LAG = 2.5  # seconds for which a stretch may still be judged anew, as more poses come
_HISTORY = 4.0  # seconds before that, which the filter needs
_LEAST = 32  # samples; fewer cannot tell noise from movement
_SPEED_OVER = 0.5  # seconds
_NO_TURN = (math.nan,) * 4


def pose_stream(batch: Sequence[Reading]) -> Stream:
    channels = {"position": np.array([reading.channels["position"] for reading in batch])}
    if "orientation" in batch[0].channels:
        channels["orientation"] = np.array([r.channels.get("orientation", _NO_TURN) for r in batch])
    return Stream(np.array([reading.time for reading in batch]), channels, batch[0].units)


class RunningMotion:
    def __init__(self, first: Reading) -> None:
        self.latest = self._fresh = first  # `_fresh` is the last pose that was no repeat
        self.seen: Reading | None = None
        self.robot = False  # its encoders rest exactly, which a tracked marker never does
        self.refreshed = first.time
        self.figures: dict[str, float | None] = dict.fromkeys(
            ("path_length", "mean_speed", "speed")
        )
        self._kept = pose_stream([first]).take(slice(0))
        self._new: list[Reading] = []
        self._settled = first.time
        self._totals = np.zeros(2)  # path and observed time, up to `_settled`

    @property
    def frozen(self) -> bool:
        return not self.robot and self.latest.time - self._fresh.time > _FROZEN

    def add(self, reading: Reading) -> None:
        was_frozen, self.latest = self.frozen, reading
        valid = all(abs(value) < 1e15 for value in reading.channels["position"])
        if not valid or reading.channels != self._fresh.channels:
            self._fresh = reading
        if valid:
            self.seen = reading
        else:
            reading.lose()
        if not self.frozen:
            self._new.append(reading)
        elif not was_frozen:  # `drop_frozen` needs a freeze's end, which may be hours away
            poses = self.poses()
            self._kept = poses.take(poses.time <= self._fresh.time)

    def poses(self) -> Stream:
        """The recent poses, as they came."""
        if self._new:
            old, new = self._kept, pose_stream(self._new)
            channels = {
                name: np.concatenate([values, new.channels.get(name, [_NO_TURN] * len(new))])
                for name, values in old.channels.items()
            }
            self._kept = Stream(np.concatenate([old.time, new.time]), channels, old.units)
            self._new = []
        return self._kept

    def refresh(self, tip: Stream | None, settings: Settings) -> None:
        """`tip` is `poses()` without freezes and placed at the tip, or None if that failed."""
        self.refreshed = now = self.latest.time
        settled = max(self._settled, now - _LAG)
        if tip is not None and tip.valid.sum() >= _LEAST and tip.duration > _SPEED_OVER:
            self._measure(tip, settings, settled, now)
        elif tip is not None and tip.valid.any() and len(tip) < 100 * _LEAST:
            return  # too early to tell: these samples will count once there are more
        self._settled, time = settled, self.poses().time
        first = min(time.searchsorted(settled - _HISTORY), time.searchsorted(settled) - 2 * _LEAST)
        self._kept = self._kept.take(slice(max(0, first), None))

    def _measure(self, tip: Stream, settings: Settings, settled: float, now: float) -> None:
        samples = regularise(tip, "position", settings.max_gap)
        if not samples.rate > 0:
            return
        cutoff = None if settings.smoothing == "none" else default_cutoff(samples.rate)
        if not isinstance(settings.smoothing, str):
            cutoff = min(settings.smoothing, 0.49 * samples.rate)
        motion = Motion(samples, cutoff, derivatives=False)
        if not motion.runs:
            return
        integrals = (motion.path, Integral(samples.time, samples.steps))
        spans = ((self._settled, settled), (settled, now), (now - _SPEED_OVER, now))
        done, open_, last = (np.array([i.over(np.array([s])) for i in integrals]) for s in spans)
        self._totals += done
        path, observed = (self._totals + open_).tolist()
        self.figures = {
            "path_length": path,
            "mean_speed": path / observed if observed else None,
            "speed": float(last[0] / last[1]) if last[1] else None,
        }
