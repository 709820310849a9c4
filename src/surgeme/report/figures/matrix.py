"""A confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from surgeme.report.style import INK, SHADES
from surgeme.report.words import short


def draw_matrix(axes: Axes, counts: ArrayLike, rows: Sequence[str], columns: Sequence[str]) -> None:
    """Each cell shows its count, and is shaded by its share of the row."""
    cells = np.asarray(counts)
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1e-12)
    axes.pcolor(shares, cmap=SHADES, vmin=0, vmax=1, edgecolors="white", linewidth=1)
    crowded = len(columns) > 6
    for (row, column), count in np.ndenumerate(cells):
        if count or not crowded:
            axes.text(
                column + 0.5, row + 0.5, f"{count:,.0f}", ha="center", va="center_baseline",
                color="white" if shares[row, column] > 0.6 else INK, size=6 if crowded else 9,
            )  # fmt: skip
    slant: Any = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    long = sum(map(len, columns)) > 36
    names = [short(name, 14) for name in columns]
    axes.set_xticks(np.arange(len(columns)) + 0.5, names, **slant if long else {})
    axes.set_yticks(np.arange(len(rows)) + 0.5, [short(name, 14) for name in rows])
    axes.set_ylim(len(rows), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
