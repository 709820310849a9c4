"""Labels along time, a ribbon for each trial."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from surgeme.core.segments import Segments
from surgeme.report.style import MUTED, RULE
from surgeme.report.words import short


def draw_ribbons(
    axes: Axes, ribbons: Sequence[tuple[str, Segments]], key: Mapping[str, str]
) -> None:
    """From the top down. A ribbon wants 0.16 inch of height, and its name 1.7 inches at the left.

    Unlabelled time stays blank, and a label that `key` gives no colour is grey.
    """
    boxes, fills = [], []
    for row, (name, segments) in enumerate(ribbons):
        top, bottom = row - 0.4, row + 0.4
        for start, end, label, _ in segments:
            boxes.append([(start, top), (end, top), (end, bottom), (start, bottom)])
            fills.append(key.get(label, RULE))
        axes.text(
            -0.01, row, short(name, 34), transform=axes.get_yaxis_transform(), ha="right",
            va="center_baseline", color=MUTED, size=7,
        )  # fmt: skip
    axes.add_collection(PolyCollection(boxes, facecolors=fills, linewidths=0), autolim=False)
    axes.set_xlim(0, max((box[1][0] for box in boxes), default=0) or 1)
    axes.set_ylim(len(ribbons) - 0.3, -0.5)
    axes.set_xlabel("Time (s)")
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
