"""The picture by which a person checks that two clocks were matched rightly."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from surgeme.core.errors import InputError
from surgeme.core.stream import Stream
from surgeme.core.types import Array
from surgeme.io.atomic import replacing
from surgeme.report import style
from surgeme.signals.correlation import Lag, activity, sample_step
from surgeme.signals.sync import Alignment

_SUFFIXES = (".png", ".svg", ".pdf")
_CLOSE_UP = 6.0  # seconds

_Curve = tuple[Array, Array]


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"is no picture's name. End it in {', '.join(_SUFFIXES)}.", path)


def write_sync_plot(path: Path, alignment: Alignment, names: tuple[str, str]) -> None:
    """Both signals on the first's clock: in full, and then close up where they were matched."""
    if len(alignment.signals) < 2:
        raise InputError("cannot be drawn: both files need a position or a force.", path)
    (first, ours), (second, theirs) = alignment.signals
    origin = float(first.time[0])
    curves = [_curve(first, ours, origin), _curve(alignment.apply(second), theirs, origin)]
    taps = [times - origin for times in alignment.taps]
    windows = [(times[0] - 1, times[-1] + 1) for times in taps] or [_busiest(curves)]
    drift = "" if alignment.drift is None else f", drift {alignment.drift * 1e6:+.0f} ppm"
    with style.house_style():
        figure, axes = style.panels(1 + len(windows) + bool(alignment.lag), 1, 1.3, top=0.6)
        _draw(axes[0], curves, taps, (-np.inf, np.inf))
        axes[0].set_title(f"Offset {alignment.offset:+.3f} s{drift} ({alignment.method})")
        for panel, window in zip(axes[1:], windows, strict=False):
            _draw(panel, curves, taps, window)
            panel.set_title("Taps: the tool halts as the force peaks" if taps else "Close up")
        if alignment.lag:
            _draw_lags(axes[-1], alignment.lag)
        labels = f"1 {ours}: {names[0]}", f"2 {theirs}: {names[1]}"
        style.legend(figure, style.colours(labels))
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=130)


def _curve(stream: Stream, kind: str, origin: float) -> _Curve:
    step = max(sample_step(stream), 0.005)
    values = activity(stream, kind, step, 0.5 * step)
    return stream.time[0] - origin + step * np.arange(len(values)), values


def _busiest(curves: list[_Curve]) -> tuple[float, float]:
    (time, values), (other, _) = curves
    shared = (time >= other[0]) & (time <= other[-1])
    middle = time[np.argmax(np.nan_to_num(values) * shared)]
    return middle - _CLOSE_UP / 2, middle + _CLOSE_UP / 2


def _draw(
    panel: Axes, curves: list[_Curve], taps: list[Array], window: tuple[float, float]
) -> None:
    for time, values in curves:
        rows = (time >= window[0]) & (time <= window[1])
        seen = values[rows & np.isfinite(values)]
        top = np.percentile(seen, 99) if len(seen) else 0  # a tracker's glitch sets no scale
        panel.plot(time[rows], values[rows] / (top or 1), linewidth=0.8)
    for tap in (t for times in taps for t in times if window[0] <= t <= window[1]):
        panel.axvline(tap, color=style.MUTED, linewidth=0.6, linestyle=":")
    panel.set(xlabel="Seconds from the start of the first file", ylabel="Scaled", ylim=(0, 1.3))


def _draw_lags(panel: Axes, lag: Lag) -> None:
    panel.plot(lag.shifts, lag.curve, color=style.INK)
    panel.plot([lag.shift], [lag.peak], "o", color=style.ALERT)
    title = f"Correlation: {lag.peak:.2f} at the match, {lag.rival:.2f} at best elsewhere"
    panel.set(xlabel="Seconds by which the second file starts later", ylabel="r")
    panel.set_title(title)
