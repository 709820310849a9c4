"""The look that every figure shares, and the way from a figure to SVG.

Draw inside `with house_style():`. Layout is by fixed margins in inches, because Matplotlib's
automatic layouts draw a figure twice. An Axes with ticks costs as much as thousands of points,
so prefer few panels, and collections to many small artists.
"""

import io
import math
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from surgeme.report.words import number, short

WIDTH = 7.2  # inches: the text width of the printed page
INK, MUTED, RULE, ACCENT, ALERT = "#1f2933", "#66727f", "#d5dae0", "#1f6f8b", "#b4472a"
#: The first six stay apart for colour-blind readers; the rest serve long lists of gestures.
PALETTE = (
    "#1f6f8b", "#d9822b", "#5b9e6f", "#a05195", "#c9b037", "#7fb8d8", "#b4472a", "#3d4f7c",
    "#e6a8a0", "#2f6b4f", "#8c6d4f", "#b3a5d6", "#a9cf9c", "#6b2d45", "#f0cf8e", "#7d8791",
)  # fmt: skip
#: For tools, which must not be mistaken for groups.
TOOL_COLOURS = (PALETTE[7], PALETTE[6], *PALETTE[8:])
SHADES = LinearSegmentedColormap.from_list("shades", ["#f7f9fa", "#7fb8d8", "#14506a"])

_FONTS = "'Helvetica Neue', Helvetica, Arial, 'Liberation Sans', sans-serif"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "surgeme",  # the same study gives the same bytes
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.usetex": False,
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "text.color": INK,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # a fixed place spares measuring the ticks
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # Text stays text, so the reader's fonts draw the letters that Matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def colours(labels: Sequence[str]) -> dict[str, str]:
    return {label: PALETTE[i % len(PALETTE)] for i, label in enumerate(labels)}


def panels(
    count: int = 1,
    columns: int = 1,
    height: float = 2.2,
    *,
    left: float = 0.6,
    gap: tuple[float, float] = (0.6, 0.7),
    top: float = 0.5,
    bottom: float = 0.45,
) -> tuple[Figure, list[Axes]]:
    """A page-wide figure of `count` panels, each `height` tall. All lengths are in inches."""
    rows = math.ceil(count / columns)
    total = top + rows * height + (rows - 1) * gap[1] + bottom
    width = (WIDTH - left - 0.2 - (columns - 1) * gap[0]) / columns
    figure = Figure(figsize=(WIDTH, total))
    axes = []
    for i in range(count):
        row, column = divmod(i, columns)
        x, y = left + column * (width + gap[0]), total - top - height - row * (height + gap[1])
        panel = figure.add_axes((x / WIDTH, y / total, width / WIDTH, height / total))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(lambda value, _: number(round(value, 12), 4)))
        axes.append(panel)
    return figure, axes


def dots(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, size: float, **style: Any) -> None:
    """Round points, `size` points across, with a white rim that keeps them apart."""
    rim: Any = {"markeredgecolor": "white", "markeredgewidth": 0.4 if size > 3 else 0}
    axes.plot(x, y, "o", color=colour, markersize=size, **rim, **style)


def legend(figure: Figure, key: Mapping[str, str]) -> None:
    """Labels and their colours along the top edge, in `legend_height` inches of `top`."""
    labels, across = list(key), _legend_columns(key)
    # Matplotlib fills a legend column by column, but people read it row by row.
    labels = [label for column in range(across) for label in labels[column::across]]
    marks = [Line2D([], [], color=key[k], marker="o", markersize=5, linestyle="") for k in labels]
    figure.legend(
        marks, list(map(short, labels)), loc="upper right", ncols=across, handletextpad=0,
        columnspacing=0.8, borderaxespad=0.1,
    )  # fmt: skip


def legend_height(labels: Collection[str]) -> float:
    return 0.18 * math.ceil(len(labels) / _legend_columns(labels))


def _legend_columns(labels: Collection[str]) -> int:
    letters = max((len(short(label)) for label in labels), default=0)
    return int(WIDTH // (0.35 + 0.065 * letters))


def to_svg(figure: Figure) -> str:
    text = io.StringIO()
    blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(text, format="svg", metadata=blank, dpi=130)
    svg = text.getvalue()
    return _NOT_XML.sub("", svg[svg.index("<svg") :].replace("'DejaVu Sans'", _FONTS))
