"""Correlations as dots on a line from −1 to 1, a line for each name."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from surgeme.report.style import RULE, dots
from surgeme.report.words import short


def draw_correlations(
    axes: Axes, names: Sequence[str], marks: Mapping[str, list[tuple[float, int]]], strong: float
) -> None:
    """`marks` are by colour, each a correlation and its line. Beyond ±`strong` is shaded."""
    for edge in (-1, 1):
        axes.axvspan(edge * strong, edge, color="#fbeee6", linewidth=0)
    axes.hlines(range(len(names)), -1, 1, color=RULE, linewidth=0.4)
    axes.axvline(0, color=RULE, linewidth=0.8)
    for colour, own in marks.items():
        dots(axes, [rho for rho, _ in own], [line for _, line in own], colour, 5.5, clip_on=False)
    for line, name in enumerate(names):
        axes.text(-1.04, line, short(name, 36), ha="right", va="center_baseline", size=7.5)
    axes.set(xlim=(-1, 1), ylim=(len(names) - 0.3, -0.7))
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
