"""Every metric, for each tool, over the whole trial and over each stage and gesture."""

import math
from collections.abc import Iterable, Iterator, Sequence

from surgeme.core.errors import InputError, Unmeasurable
from surgeme.core.measurement import Measurement
from surgeme.core.recording import Recording
from surgeme.core.settings import Settings
from surgeme.metrics.registry import Metric, built_in, catalogue
from surgeme.metrics.window import Tool, Window
from surgeme.signals.filters import default_cutoff

KINDS = ("all", "stage", "gesture")
BOTH = "both"


def measure(
    recording: Recording,
    settings: Settings | None = None,
    extra: Iterable[Metric] = (),
    kinds: Sequence[str] = KINDS,
) -> list[Measurement]:
    return measure_tools(prepare(recording, settings or Settings()), extra, kinds)


def prepare(recording: Recording, settings: Settings) -> list[Tool]:
    """The recording's tools, with one cut-off, and linked to their masters and partners."""
    tools = [Tool(name, recording, settings) for name in recording.streams]
    tools = [tool for tool in tools if tool.stream.role != "reference"]
    cutoff = _cutoff(settings, slowest_rate(tools))
    instruments = [tool for tool in tools if tool.name in recording.tools]
    masters = {
        t.name: t for t in tools if t.stream.role == "master" and "position" in t.stream.channels
    }
    for tool in tools:
        tool.cutoff = cutoff
    for tool in instruments:
        only = next(iter(masters.values())) if len(masters) == len(instruments) == 1 else None
        tool.master = masters.get(f"master_{tool.name}", only)
    pair = [tool for tool in instruments if tool.name in ("left", "right")]
    pair = pair if len(pair) == 2 else instruments
    if len(pair) == 2:
        pair[0].partner = pair[1]
    return tools


def slowest_rate(tools: Iterable[Tool]) -> float:
    """The lowest true rate of anything that is filtered; infinite if nothing is."""
    moving = [t for t in tools if t.stream.main in ("position", "orientation")]
    # A tool that was glimpsed a few times tells nothing of the device's rate.
    samples = [tool.samples(tool.stream.main) for tool in moving]
    enough = min(20, max((len(s.time) for s in samples), default=0))
    return min((s.rate for s in samples if len(s.time) >= enough and s.rate > 0), default=math.inf)


def _cutoff(settings: Settings, rate: float) -> float | None:
    if isinstance(settings.smoothing, str):
        return default_cutoff(rate) if settings.smoothing == "auto" else None
    if settings.smoothing >= rate / 2:
        raise InputError(
            f"A cut-off of {settings.smoothing:g} Hz cannot filter {rate:.3g} distinct samples a "
            f"second. Set smoothing below {0.4 * rate:.3g}, or leave it out."
        )
    return settings.smoothing


def measure_tools(
    tools: Sequence[Tool], extra: Iterable[Metric] = (), kinds: Sequence[str] = KINDS
) -> list[Measurement]:
    metrics = catalogue(extra).values()
    rows = []
    for tool in tools:
        own = [(m, _unit(m, tool)) for m in metrics if _applies(m, tool)]
        breaks = tool.recording.breaks
        # A hand controller repeats its instrument, so it is measured for the whole trial only.
        own_kinds = [kind for kind in kinds if kind == "all" or tool.stream.role != "master"]
        for kind, label, spans in occurrences(tool.recording, own_kinds):
            windows = [Window(tool, start, end, breaks) for start, end in spans]
            rows += [_row(m, unit, kind, label, windows) for m, unit in own]
    return rows


def occurrences(
    recording: Recording, kinds: Sequence[str]
) -> Iterator[tuple[str, str, list[tuple[float, float]]]]:
    """Each kind and label with its spans, cut to the task where its start or end is given."""
    first = -math.inf if recording.start is None else recording.start
    last = math.inf if recording.end is None else recording.end
    for kind in kinds:
        if kind == "all":
            yield kind, "all", [recording.span]
        elif segments := recording.segments.get(kind):
            for label in segments.labels:
                spans = [(max(s.start, first), min(s.end, last)) for s in segments.named(label)]
                if spans := [(start, end) for start, end in spans if end > start]:
                    yield kind, label, spans


def _applies(metric: Metric, tool: Tool) -> bool:
    if metric.when and not metric.when(tool):
        return False
    if not metric.needs:  # time belongs to the instruments, not to each sensor beside them
        return "position" in tool.stream.channels or not tool.recording.tools
    paired = metric.hands == 1 or tool.partner is not None
    return paired and all(channel in tool.stream.channels for channel in metric.needs)


def _unit(metric: Metric, tool: Tool) -> str:
    stream = tool.stream
    position = stream.channels.get("position")
    unit = metric.unit.replace("{power}", "³" if position is None or position.shape[1] > 2 else "²")
    for channel in stream.channels:
        unit = unit.replace(f"{{{channel}}}", stream.unit(channel))
    return unit


def _row(metric: Metric, unit: str, kind: str, label: str, windows: list[Window]) -> Measurement:
    channel = metric.needs[0] if metric.needs else windows[0].stream.main
    values, reason, seen = [], None, 0.0
    for window in windows:
        valid = window.valid(channel)
        if metric.hands == 2:
            valid = min(valid, window.partner.valid(channel))
        seen += valid * window.duration
        try:
            values.append(_value(metric, window, channel, valid))
        except Unmeasurable as why:
            reason = reason or str(why)
    return Measurement(
        BOTH if metric.hands == 2 else windows[0].tool.name,
        kind,
        label,
        metric.name,
        sum(values) / len(values) if values else None,
        unit,
        len(values) or len(windows),
        round(seen / (sum(window.duration for window in windows) or 1), 6),
        None if values else reason,
    )


def _value(metric: Metric, window: Window, channel: str, valid: float) -> float:
    if metric.needs and not window.duration:
        raise Unmeasurable("there is no time to measure, outside breaks")
    if metric.needs and not valid:
        raise Unmeasurable(f"there is no valid {channel} in this time")
    if metric.total and valid < window.settings.min_valid - 1e-9:
        raise Unmeasurable(
            f"only {math.floor(valid * 100)}% of the time has a valid {channel}, and a total "
            f"needs {window.settings.min_valid:.0%}"
        )
    try:
        value = float(metric.function(window))
    except Unmeasurable:
        raise
    except Exception as error:
        if metric in built_in():
            raise
        raise Unmeasurable(f"the added metric failed: {error!r}") from error
    if not math.isfinite(value):
        raise Unmeasurable("the result is not a finite number")
    return value
