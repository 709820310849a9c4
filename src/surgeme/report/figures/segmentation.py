"""A recording's channels under the segments that were found in them."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from surgeme.core.recording import Recording
from surgeme.core.segments import BREAK, Segments
from surgeme.core.units import UNKNOWN
from surgeme.gestures.inputs import Input
from surgeme.report.figures.ribbons import draw_ribbons
from surgeme.report.style import ALERT, INK, colours, legend, panels
from surgeme.report.words import short
from surgeme.signals.rotations import continuous

_PANELS = 7
_LINES = (INK, "#55616e", "#8591a0", "#b0b9c4")  # colour is kept for the groups
_POINTS = 6000  # for each line


def segmentation_figure(
    recording: Recording, inputs: Sequence[Input], segments: Segments
) -> Figure:
    shown, key = inputs[:_PANELS], colours(segments.labels)
    figure, (*axes, ribbon) = panels(len(shown) + 1, height=0.7, gap=(0, 0.25), top=0.65)
    breaks = segments.named(BREAK)
    actions = [segment for segment in segments if segment.label != BREAK]
    span = actions[0].start, actions[-1].end
    for panel, source in zip(axes, shown, strict=True):
        stream = recording.streams[source.stream]
        stream = stream.take(slice(None, None, 1 + len(stream) // _POINTS))
        values = stream.channels[source.channel]
        if source.channel == "orientation":
            values = continuous(values)
        panel.set_prop_cycle(color=_LINES)
        panel.plot(stream.time, values, linewidth=0.6)
        starts = [segment.start for segment in actions[1:]]
        panel.vlines(starts, 0, 1, ALERT, linewidth=0.4, transform=panel.get_xaxis_transform())
        unit = "" if source.unit in ("", UNKNOWN) else f" ({source.unit})"
        panel.set(title=f"{short(str(source), 60)}{unit}", xlim=span, xticks=[])
    draw_ribbons(ribbon, [("", Segments(actions))], key)
    for pause in breaks:
        ribbon.axvspan(pause.start, pause.end, color="white")
    ribbon.set_xlim(span)
    legend(figure, dict(list(key.items())[:16]))
    return figure
