"""How long things took."""

import numpy as np

from surgeme.metrics.registry import metric
from surgeme.metrics.sources import FIELD, GUIDEWIRE, TAVI
from surgeme.metrics.window import Tool, Window
from surgeme.signals.integral import Integral


@metric(unit="s", needs=(), better="lower", source=f"{TAVI}; {GUIDEWIRE}")
def duration(window: Window) -> float:
    """Active time: from start to end, less breaks and synchronising taps."""
    return window.duration


@metric(unit="s", needs=(), better="lower", source=FIELD)
def elapsed_time(window: Window) -> float:
    """From start to end, breaks included."""
    return window.end - window.start


@metric(unit="s", better="lower", total=True, source=FIELD)
def idle_time(window: Window) -> float:
    """Time at or below the idle speed: `idle_speed`, or else a tenth of the speed at which the
    tool covers its path in this trial."""
    return window.sum(window.tool.once(_idle))


def idle_speed(tool: Tool) -> float:
    speed = tool.motion.speed
    # Weighted by distance, so that waiting longer does not lower the bar.
    return tool.settings.idle_speed or 0.1 * float(speed @ speed / max(speed.sum(), 1e-300))


def _idle(tool: Tool) -> Integral:
    motion = tool.motion
    return Integral(motion.time, np.where(motion.speed <= tool.once(idle_speed), motion.steps, 0))
