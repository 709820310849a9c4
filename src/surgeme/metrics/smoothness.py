"""How smoothly a tool moved."""

import math

import numpy as np

from surgeme.core.errors import Unmeasurable
from surgeme.core.types import Array
from surgeme.metrics import profiles
from surgeme.metrics.path import known_time, mean_speed, travelled
from surgeme.metrics.registry import metric
from surgeme.metrics.sources import FIELD, GUIDEWIRE, SMOOTHNESS, TAVI
from surgeme.metrics.timing import idle_speed
from surgeme.metrics.window import Tool, Window
from surgeme.signals.filters import TREMOR_BAND


@metric(unit="", better="lower", total=True, source=TAVI)
def dimensionless_jerk(window: Window) -> float:
    """½ ∫ |jerk|² dt × time⁵ ÷ path². One minimum-jerk reach gives 360. Over a whole task it
    grows with about the fourth power of the duration."""
    path = travelled(window)
    return 0.5 * _squared_jerk(window) * window.observed() ** 5 / path**2


@metric(unit="", better="higher", total=True, source=SMOOTHNESS)
def log_dimensionless_jerk(window: Window) -> float:
    """−ln(∫ |jerk|² dt × time³ ÷ peak speed²). It scales by peak speed and has no ½, so it is not
    the logarithm of `dimensionless_jerk`."""
    travelled(window)
    peak = float(window.cut(window.motion.midtimes, window.motion.speed).max())
    cost = _squared_jerk(window) * window.observed() ** 3 / peak**2
    if cost < 1e-6:
        raise Unmeasurable("the motion has no jerk to take the logarithm of")
    return -math.log(cost)


def _squared_jerk(window: Window) -> float:
    _, jerk, known = window.motion.derivatives
    known_time(window, known)
    return window.sum(jerk)


@metric(
    unit="", better="higher", total=True, title="Spectral arc length (SPARC)", source=SMOOTHNESS
)
def sparc(window: Window) -> float:
    """The negative arc length of the speed's spectrum; nearer zero is smoother. The stretches
    between gaps and breaks are joined, so that a gap does not shorten the movement."""
    travelled(window)
    motion = window.motion
    speed = window.cut(motion.midtimes, motion.speed)[window.cut(motion.midtimes, motion.steps) > 0]
    if len(speed) < 5:
        raise Unmeasurable("a spectrum needs six samples")
    return profiles.spectral_arc_length(speed, 1 / motion.interval)


@metric(unit="count", better="lower", total=True, source=GUIDEWIRE)
def speed_peaks(window: Window) -> float:
    """Speeds above the five samples on each side, at 20 Hz, and above the mean speed. They come
    from the robot's hand controller where it was logged."""
    if window.tool.master:
        window = window.on(window.tool.master)
        if window.valid("position") < max(window.settings.min_valid, 1e-9):
            raise Unmeasurable(f"the master log covers {window.valid('position'):.0%} of the time")
    time, speed = window.tool.once(_peaks)
    # The margin keeps rounding from making peaks out of a constant speed.
    return int(np.sum(window.cut(time, speed) > mean_speed(window) * 1.0001))


def _step_runs(tool: Tool) -> list[slice]:
    return [slice(run.start, run.stop - 1) for run in tool.motion.runs]


def _peaks(tool: Tool) -> Array:
    motion = tool.motion
    return np.hstack(
        [profiles.local_peaks(motion.midtimes[run], motion.speed[run]) for run in _step_runs(tool)]
    )


@metric(unit="count", better="lower", total=True, title="Sub-movements", source=FIELD)
def submovements(window: Window) -> float:
    """Bursts of speed above the idle speed, parted wherever the speed falls below half of the
    peaks on both sides."""
    return window.count(window.tool.once(_submovements)[0])


@metric(unit="s", title="Mean sub-movement duration", source=FIELD)
def submovement_duration(window: Window) -> float:
    """The mean time that a sub-movement spends above the idle speed."""
    durations = window.cut(*window.tool.once(_submovements))
    if not len(durations):
        raise Unmeasurable("there is no sub-movement")
    return float(durations.mean())


def _submovements(tool: Tool) -> Array:
    motion, parts = tool.motion, []
    for run in _step_runs(tool):
        peaks, lengths = profiles.sub_movements(motion.speed[run], tool.once(idle_speed))
        parts.append((motion.midtimes[run][peaks], lengths * motion.interval))
    return np.hstack(parts)


@metric(unit="{position}", better="lower", source=FIELD)
def tremor(window: Window) -> float:
    """The RMS displacement between 6 and 12 Hz, of unsmoothed positions, less the share of white
    tracker noise. It needs 24 samples a second."""
    motion = window.motion
    if motion.samples.rate < 1.99 * TREMOR_BAND[1]:
        raise Unmeasurable(
            f"tremor needs {2 * TREMOR_BAND[1]:g} samples a second, not {motion.samples.rate:.3g}"
        )
    if window.observed() < 0.5:
        raise Unmeasurable("tremor needs half a second")
    return math.sqrt(max(0.0, window.sum(motion.tremor)) / window.observed())
